/* The collection that a full device asks for, while a finalizer might read a promise. Nothing could
 * screen that, so it leaves out whatever would run code. */
#include "python/runner/watch.h"

static PyObject *spared; /* A list, or NULL. */

/* The object whose end would run the finalizer or the callback of `object`, or NULL. Borrowed. */
static PyObject *
trigger_of(PyObject *object)
{
    const PyWeakReference *reference = (PyWeakReference *)object;

    if (PyWeakref_Check(object) && reference->wr_callback && Py_REFCNT(reference->wr_object) > 0)
        return reference->wr_object;
    return Py_TYPE(object)->tp_finalize || Py_TYPE(object)->tp_del ? object : NULL;
}

static int
spare_triggers(PyObject *gc)
{
    PyObject *all = PyObject_CallMethod(gc, "get_objects", NULL);
    int result = all != NULL && (spared != NULL || (spared = PyList_New(0)) != NULL) ? 0 : -1;

    for (Py_ssize_t i = 0; result == 0 && i < PyList_GET_SIZE(all); i++) {
        PyObject *trigger = trigger_of(PyList_GET_ITEM(all, i));

        result = trigger ? PyList_Append(spared, trigger) : 0;
    }
    Py_XDECREF(all);
    return result;
}

void
cg_py_collect_quietly(void (*collect)(void))
{
    PyObject *gc = PyImport_ImportModule("gc");
    PyObject *callbacks = gc ? PyObject_GetAttrString(gc, "callbacks") : NULL;
    PyObject *saved = callbacks ? PyList_GetSlice(callbacks, 0, PY_SSIZE_T_MAX) : NULL;

    if (saved && spare_triggers(gc) == 0 &&
        PyList_SetSlice(callbacks, 0, PY_SSIZE_T_MAX, NULL) == 0) {
        collect();
        PyList_SetSlice(callbacks, 0, 0, saved);
    }
    cg_py_postpone_error();
    Py_XDECREF(saved);
    Py_XDECREF(callbacks);
    Py_XDECREF(gc);
}

void
cg_py_release_spared(void)
{
    Py_CLEAR(spared);
}
