/* A *placed* array stands for one of NumPy's in a program under the runner.
 *
 * It wraps a device array, which gives its geometry. Its memory may also have a *mirror* on the
 * host, which all its views share. NumPy's views of the mirror are ordinary arrays, and while one
 * lives the memory is *lent*: it stays on the host, so that writes from either side are seen. */
#ifndef CG_PYTHON_RUNNER_PLACED_H
#define CG_PYTHON_RUNNER_PLACED_H

#include "python/array/convert.h"

#include "base/integers.h"

/* A wait for the device takes about as long as copying this much. */
enum { CG_BYTES_PER_WAIT = 64 << 10 };

/* An enum that the package needs too, and makes from the text of its names. */
#define CG_PY_ENUM(type, ...)               \
    typedef enum type { __VA_ARGS__ } type; \
    static const char type##_names[] = #__VA_ARGS__

typedef struct cg_placed {
    PyObject_HEAD
    PyObject *device, *weak_references;
    struct cg_placed *root; /* The one that keeps the rest of these: itself, or else owned. */
    PyArrayObject *mirror;  /* The bytes of the whole storage, or NULL. */
    PyArrayObject *promise; /* What it stands in for (watch.h), or NULL. A scalar is the base. */
    bool promise_is_kept;   /* It came from the host, and cannot have been written since. */
    bool mirror_is_newer;
    bool is_pinned;     /* Something has the mirror's bare address, so it is lent for good. */
    int64_t small_uses; /* Since the last large one. Each was a wait or a launch. */
    Py_ssize_t views;
    struct cg_placed *previous, *next; /* All roots. */
} cg_placed;

/* What the package has set. */
typedef struct cg_py_runner_state {
    int64_t large; /* The elements from which an array is placed; INT64_MAX while none is. */
    PyObject *route, *note, *is_user, *before_import, *after_import;
    PyObject *may_watch, *list_instructions, *use_of;
    PyObject *watched_globals; /* Of the frame that is watched, or NULL. Borrowed. */
} cg_py_runner_state;

extern cg_py_runner_state cg_py_runner;

/* Set while NumPy is given a call that was turned down, so that it is not offered again. */
extern _Thread_local bool cg_py_declined;

/* Set during an operation whose small results may stay on the device, as promises (watch.h). */
extern _Thread_local bool cg_py_promising;

extern PyTypeObject *cg_py_placed_type, *cg_py_router_type;
extern const PyType_Slot cg_py_placed_index_slots[], cg_py_placed_operator_slots[];
extern const PyType_Slot cg_py_placed_attribute_slots[];

static inline bool
cg_py_is_placed(PyObject *object)
{
    return Py_IS_TYPE(object, cg_py_placed_type);
}

static inline const cg_layout *
cg_py_placed_layout(PyObject *placed)
{
    return cg_py_layout(((cg_placed *)placed)->device);
}

static inline int64_t
cg_py_host_size(PyObject *array)
{
    int64_t size = 1;

    for (int d = 0; d < PyArray_NDIM((PyArrayObject *)array); d++)
        size *= PyArray_DIM((PyArrayObject *)array, d);
    return size;
}

static inline bool
cg_py_is_number(PyObject *object)
{
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
           PyComplex_CheckExact(object) || PyArray_IsScalar(object, Number) ||
           PyArray_IsScalar(object, Bool);
}

/* Whether `object` is exactly NumPy's array, of a dtype that a device has. */
bool cg_py_is_host_numbers(PyObject *object);

/* The array that owns the memory of a host array, or NULL if anything else might. Borrowed. */
PyArrayObject *cg_py_owner(PyArrayObject *array);

/* A device array with the values of a host array of numbers, to be read and not kept. The caller
 * holds the lock. */
PyObject *cg_py_upload_operand(PyArrayObject *array);

/* One that has the dense elements of `layout` as they are in `owner`, if they were uploaded lately.
 * Otherwise NULL, with no error set. */
PyObject *cg_py_find_upload(PyArrayObject *owner, const cg_layout *layout);

/* Whether these are the globals of the user's code, or the running code is that. Never fail. */
bool cg_py_is_user(PyObject *globals);
bool cg_py_in_user_code(void);

/* Whether work may go to the device now. It must not while the program listens for floating-point
 * errors, which only NumPy reports at their line. Never fails. */
bool cg_py_may_place(void);

/* Clears the error of something that the runner can do without. Ctrl-C is raised again later. */
void cg_py_postpone_error(void);

/* One thread at a time uses placed arrays on the device, or moves their memory. It may nest. */
void cg_py_lock_placement(void);
void cg_py_unlock_placement(void);

static inline bool
cg_py_is_view_of(PyObject *device, PyObject *placed)
{
    return ((cg_ndarray *)device)->array.storage ==
           ((cg_ndarray *)((cg_placed *)placed)->device)->array.storage;
}

/* Steals `device`, which may be NULL. `parent` is a placed array over the same storage, or NULL. */
PyObject *cg_py_place(PyObject *device, PyObject *parent);

/* A new reference to the array or scalar that this stands in for. */
static inline PyObject *
cg_py_promised_object(const cg_placed *stand_in)
{
    return Py_NewRef(cg_py_is_scalar(stand_in->device) ? PyArray_BASE(stand_in->promise)
                                                       : (PyObject *)stand_in->promise);
}

/* Call this after anything that may have written to a placed array on the device.
 * It raises now what a check on the device would raise late, of a device array or of what a placed
 * one wraps. It waits only if there is such a check. Takes any other object too. If memory or the
 * device fails, the check is left for later: NumPy repeats a call that fails, and this one may have
 * written. */
int cg_py_vouch(PyObject *array);

/* The same for a new result, which also raises if memory or the device fails. */
int cg_py_check_now(PyObject *array);

/* Steals a new `result` of the device, which may be NULL: placed if large, and else NumPy's own or
 * the stand-in for a promise. */
PyObject *cg_py_bring(PyObject *result);

/* The same for an element, whose loop is better off on the host than watched. */
PyObject *cg_py_bring_small(PyObject *result);

/* The same for a call with `keepdims`. Such a result exists to be broadcast back, so it is
 * placed even if it is small. It is then *kept*, until it is used with nothing large. */
PyObject *cg_py_keep(PyObject *result);

static inline bool
cg_py_has_small_root(PyObject *placed)
{
    return cg_layout_size(cg_py_layout(((cg_placed *)placed)->root->device)) < cg_py_runner.large;
}

/* Steals a `result` of NumPy, which may be NULL, and places the large arrays in it that nothing
 * else can reach. Their memory becomes the mirror. */
PyObject *cg_py_adopt(PyObject *result);

/* Makes the device's memory the only one: 1, or 0 if it is lent. The caller holds the lock. */
int cg_py_to_device_memory(PyObject *placed);

/* For the arguments of a call whose result is about to be brought. The caller holds its temporaries
 * until after that wait, and the device would store them as it does variables. */
void cg_py_dismiss_temporaries(PyObject *const *args, Py_ssize_t count);

/* Gives a root its mirror, unless it has one. `why` is for the report. */
int cg_py_make_mirror(cg_placed *root, const char *why);

/* Counts a small use, and makes the mirror once those have cost about as much. 1 if there is a
 * mirror now, and 0 if the use should go to the device. */
int cg_py_small_use(PyObject *placed);

/* NumPy's view of the mirror, which is made if need be; `why` is for the report. */
PyObject *cg_py_host_view(PyObject *placed, bool may_write, const char *why);

/* That view, whose memory then stays on the host as long as any view of it lives. */
PyObject *cg_py_pinned_view(PyObject *placed, const char *why);

/* That view for a library, which may write to it. */
PyObject *cg_py_lend(PyObject *placed);

/* The values of any operand for NumPy to read and not keep. A small view is copied by itself. */
PyObject *cg_py_host_values(PyObject *operand);

/* function(*operands), with the first written if `in_place`. `twin` does the same on the device. */
PyObject *cg_py_operate(PyObject *function, PyObject *twin, PyObject *const *operands, int count,
                        bool in_place);

/* The user's call of `function`, which is large or has a placed argument, by its twin. NULL with no
 * error set if the package must route it. */
PyObject *cg_py_call_twin(PyObject *function, PyObject *const *args, Py_ssize_t nargs,
                          PyObject *kwnames);

/* The number of dimensions, or -1 if `operand` is more than numbers. */
int cg_py_operand_shape(PyObject *operand, const int64_t **shape);

/* `object`, with `change` applied to it if it is placed, or to those in its lists and tuples. */
PyObject *cg_py_replace_placed(PyObject *object, PyObject *(*change)(PyObject *));

/* The size of the result of an elementwise call, or -1 if an operand is more than numbers. */
int64_t cg_py_broadcast_size(PyObject *const *operands, int count);

/* Whether `a` and `b` are matrices on the host whose product is large. */
static inline bool
cg_py_have_large_product(PyObject *a, PyObject *b)
{
    PyArrayObject *left = (PyArrayObject *)a, *right = (PyArrayObject *)b;

    return PyArray_CheckExact(a) && PyArray_CheckExact(b) && PyArray_NDIM(left) == 2 &&
           PyArray_NDIM(right) == 2 &&
           (double)PyArray_DIM(left, 0) * (double)PyArray_DIM(right, 1) >=
               (double)cg_py_runner.large;
}

/* Whether a call that has no placed operand comes straight from the user's code. */
bool cg_py_user_calls_directly(void);

/* Hook NumPy's own type. */
void cg_py_hook_host_indexing(void);
void cg_py_hook_host_operators(void);

#endif
