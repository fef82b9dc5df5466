/* The attributes of a placed array, and its buffer. */
#include "python/runner/placed.h"

#include "python/interop/callers.h"

/* Given __array__ in its place, NumPy says whether it wants a copy. Where it insists on a buffer,
 * as in `ndarray(buffer=x)`, it keeps the address and releases the view at once. */
static int
get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    const char *why = "its bytes were asked for";
    PyObject *host = !cg_py_numpy_asks() ? cg_py_host_view(self, true, why)
                     : flags != PyBUF_FULL_RO
                         ? cg_py_pinned_view(self, why)
                         : PyErr_Format(PyExc_BufferError, "give NumPy x.view(np.ndarray)");

    view->obj = NULL;
    const int result = host ? PyObject_GetBuffer(host, view, flags) : -1;
    Py_XDECREF(host);
    return result;
}

/* Never called. Consumers take its absence to mean that the memory lasts as long as the array. */
static void
release_buffer(PyObject *self CG_PY_UNUSED, Py_buffer *view CG_PY_UNUSED)
{
}

static PyObject *
get_interface(PyObject *self, void *closure CG_PY_UNUSED)
{
    if (cg_py_numpy_asks())
        return PyErr_Format(PyExc_AttributeError, "__array_interface__");

    /* A program may keep the bare address. Libraries are taken to keep the dictionary. */
    const char *why = "its address was asked for";
    PyObject *host =
        cg_py_in_user_code() ? cg_py_pinned_view(self, why) : cg_py_host_view(self, true, why);
    PyObject *interface = host ? PyObject_GetAttrString(host, "__array_interface__") : NULL;
    if (interface != NULL && PyDict_SetItemString(interface, "__ref", host) < 0)
        Py_CLEAR(interface);
    Py_XDECREF(host);
    return interface;
}

static PyObject *
get_ctypes(PyObject *self, void *closure CG_PY_UNUSED)
{
    PyObject *result = cg_py_pinned_view(self, "ctypes");

    if (result != NULL)
        Py_SETREF(result, PyObject_GetAttrString(result, "ctypes"));
    return result;
}

/* isinstance() falls back on this. Libraries take any other sequence for a list of rows. */
static PyObject *
get_class(PyObject *self CG_PY_UNUSED, void *closure CG_PY_UNUSED)
{
    return Py_NewRef(&PyArray_Type);
}

static PyObject *
get_base(PyObject *self, void *closure CG_PY_UNUSED)
{
    PyObject *root = (PyObject *)((cg_placed *)self)->root;

    return Py_NewRef(root == self ? Py_None : root);
}

/* The closure of an attribute that the device array has too. Loops read these. */
typedef struct attribute {
    const char *text;
    PyObject *name;
} attribute;

static PyObject *
get_geometry(PyObject *self, void *closure)
{
    attribute *which = closure;

    if (which->name == NULL && (which->name = PyUnicode_InternFromString(which->text)) == NULL)
        return NULL;
    return PyObject_GetAttr(((cg_placed *)self)->device, which->name);
}

static int
set_geometry(PyObject *self, PyObject *value, void *closure)
{
    return PyObject_SetAttrString(((cg_placed *)self)->device, ((attribute *)closure)->text, value);
}

/* A library gets NumPy's own view, as it does by indexing. */
static PyObject *
get_view(PyObject *self, void *closure)
{
    PyObject *device = ((cg_placed *)self)->device, *view;

    if (!cg_py_in_user_code()) {
        if ((view = cg_py_host_view(self, true, "a library took it")) != NULL)
            Py_SETREF(view, PyObject_GetAttrString(view, ((attribute *)closure)->text));
        return view;
    }
    if ((view = get_geometry(self, closure)) == device) {
        Py_DECREF(view);
        return Py_NewRef(self);
    }
    if (view != NULL && cg_py_is_view_of(view, self))
        return cg_py_place(view, self);
    return cg_py_bring(view);
}

static int
set_part(PyObject *self, PyObject *value, void *closure)
{
    const bool is_view = value != NULL && cg_dtypes[cg_py_placed_layout(self)->dtype].kind == 'c';
    PyObject *target = is_view ? get_view(self, closure) : cg_py_host_view(self, true, "setattr");
    int result = -1;

    if (target != NULL)
        result = is_view ? PyObject_SetItem(target, Py_Ellipsis, value)
                         : PyObject_SetAttrString(target, ((attribute *)closure)->text, value);
    Py_XDECREF(target);
    return result;
}

static int
set_dtype(PyObject *object, PyObject *value, void *closure)
{
    cg_placed *self = (cg_placed *)object;
    PyArray_Descr *descr = NULL;
    PyObject *view = NULL;

    if (value == NULL)
        return set_geometry(object, value, closure);
    if (!PyArray_DescrConverter(value, &descr))
        return -1;
    if (PyDataType_ISNUMBER(descr) && PyDataType_ISNOTSWAPPED(descr))
        view = PyObject_CallMethod(self->device, "view", "(O)", descr);
    else
        PyErr_Format(PyExc_TypeError, "an array on the device cannot become %R; use x.view(dtype)",
                     descr);
    Py_DECREF(descr);
    if (view != NULL)
        Py_SETREF(self->device, view);
    return view ? 0 : -1;
}

#define ATTRIBUTE(name, get, set)          \
    {                                      \
        name, get, set, NULL, &(attribute) \
        {                                  \
            name, NULL                     \
        }                                  \
    }
#define GEOMETRY(name) ATTRIBUTE(name, get_geometry, set_geometry)
static PyGetSetDef properties[] = {
    GEOMETRY("shape"),
    GEOMETRY("strides"),
    ATTRIBUTE("dtype", get_geometry, set_dtype),
    GEOMETRY("ndim"),
    GEOMETRY("size"),
    GEOMETRY("itemsize"),
    GEOMETRY("nbytes"),
    GEOMETRY("flags"),
    ATTRIBUTE("T", get_view, NULL),
    ATTRIBUTE("mT", get_view, NULL),
    ATTRIBUTE("real", get_view, set_part),
    ATTRIBUTE("imag", get_view, set_part),
    {"base", get_base, NULL, NULL, NULL},
    {"ctypes", get_ctypes, NULL, NULL, NULL},
    {"__class__", get_class, NULL, NULL, NULL},
    {"__array_interface__", get_interface, NULL, NULL, NULL},
    {0},
};

const PyType_Slot cg_py_placed_attribute_slots[] = {
    {Py_tp_getset, properties},
    {Py_bf_getbuffer, get_buffer},
    {Py_bf_releasebuffer, release_buffer},
    {0},
};
