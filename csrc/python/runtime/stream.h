/* Streams, events and devices as Python sees them. Any of these may run Python code. */
#ifndef CG_PYTHON_RUNTIME_STREAM_H
#define CG_PYTHON_RUNTIME_STREAM_H

#include "python/module.h"

#include "runtime/device.h"
#include "runtime/stream.h"

/* A Device, a label such as "cuda:0", or a number. NULL and None leave *device alone. */
int cg_py_parse_device(PyObject *object, cg_device **device);

/* The one Device object of `device`. */
PyObject *cg_py_device(cg_device *device);

/* A Stream for a `stream=` argument: the object itself, or one that borrows the handle of anything
 * with __cuda_stream__. NULL and None give this thread's stream on `device`. A NULL `device` is
 * this thread's; a stream of another device is refused. *stream is good while the result lives,
 * and is not destroyed at the moment of return. */
PyObject *cg_py_stream_from(PyObject *object, cg_device *device, cg_stream **stream);

/* Between these two, the stream of a `stream=` argument is this thread's on `device`, so that the
 * core's operations go to it. Nothing is launched or ordered. `end` follows a successful `begin`,
 * and keeps any exception that is set. */
typedef struct cg_py_detour {
    PyObject *object;
    cg_stream *stream, *previous;
} cg_py_detour;

int cg_py_detour_begin(PyObject *object, cg_device *device, cg_py_detour *detour);
void cg_py_detour_end(cg_py_detour *detour);

/* The handle that `object.__cuda_stream__()` gives. TypeError if it has no such method. */
int cg_py_foreign_handle(PyObject *object, void **handle);

/* The rest is shared by the files that implement these types. */

typedef struct cg_py_stream {
    PyObject_HEAD
    cg_stream *stream; /* Owned. NULL stands for the null stream of whichever device is in use. */
    PyObject *lender;  /* The foreign object whose handle this borrows, or NULL. */
    PyObject *weak_references;
    int suspended; /* How many `with` blocks will make it current again. */
    bool external, destroyed;
} cg_py_stream;

extern PyTypeObject *cg_py_device_type, *cg_py_stream_type;
extern PyObject *cg_py_null_stream;

/* The core's stream behind a Stream; borrowed. NULL, with ValueError, once it is destroyed. */
cg_stream *cg_py_stream_core(PyObject *object, cg_device *device);

/* A Stream that borrows the handle of an object with __cuda_stream__. */
PyObject *cg_py_borrow_stream(PyObject *object, cg_device *device);

#endif
