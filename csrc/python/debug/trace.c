/* What cg.profile() and cg.forbid_transfers() are made of. */
#include "python/module.h"

#include "base/hooks.h"
#include "exec/fuse.h"
#include "ops/host.h"
#include "python/sites.h"
#include "runtime/trace.h"
#include "runtime/wait.h"

static cg_status
warn_of_speed(const char *message)
{
    cg_callback_scope callback;

    cg_callback_begin(&callback);
    PyObject *category = cg_py_import("cgpuarray", "PerformanceWarning");
    const int result = category ? cg_py_warn(category, message) : -1;

    Py_XDECREF(category);
    cg_callback_end(&callback);
    return result < 0 ? CG_ERR_RAISED : CG_OK;
}

static PyObject *
warn(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    const char *message;
    PyObject *category;

    if (!PyArg_ParseTuple(args, "sO:_warn", &message, &category) ||
        cg_py_warn(category, message) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *
flush(PyObject *self CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    return cg_py_none(cg_fuse_flush_all());
}

static PyObject *
trace_start(PyObject *self CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    return cg_py_check(cg_trace_start()) < 0 ? NULL : PyLong_FromLongLong(cg_now());
}

static PyObject *
describe(const cg_span *span)
{
    static const char *const kinds[] = {"launch", "compile", "load", "upload", "download", "wait"};
    const cg_device *device = span->device;

    return Py_BuildValue("ssziiLkzdKLLLL", kinds[span->kind], span->name, span->cause.why,
                         span->cause.origin ? span->cause.origin : span->site, span->site,
                         (long long)span->cause.bytes, span->thread, device ? device->label : NULL,
                         device ? device->bandwidth : 0.0,
                         (unsigned long long)(uintptr_t)span->queue, (long long)span->start,
                         (long long)span->end, (long long)span->device_start,
                         (long long)span->device_end);
}

static PyObject *
trace_stop(PyObject *self CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    cg_span *spans;
    PyObject *list = cg_py_check(cg_trace_stop(&spans)) < 0 ? NULL : PyList_New(0);
    const long long end = cg_now();

    for (const cg_span *span = spans; list != NULL && span != NULL; span = span->next) {
        PyObject *item = describe(span);

        if (item == NULL || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    cg_spans_free(spans);
    return list ? Py_BuildValue("LNN", end, list, cg_py_sites()) : NULL;
}

static PyObject *
forbid_downloads(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    const int forbidden = PyObject_IsTrue(object);

    return forbidden < 0 ? NULL : PyBool_FromLong(cg_forbid_downloads(forbidden));
}

static PyMethodDef functions[] = {
    {"_warn", warn, METH_VARARGS, "Issue a warning at the user's line."},
    {"_flush", flush, METH_NOARGS, "Launch all that synchronize would, and do not wait."},
    {"_trace_start", trace_start, METH_NOARGS, "Open the log of a profile, and return the time."},
    {"_trace_stop", trace_stop, METH_NOARGS, "Close it, and return the time, spans and sites."},
    {"_forbid_downloads", forbid_downloads, METH_O,
     "Choose whether this thread's copies to the host raise, and return the old choice."},
    {0},
};

int
cg_py_init_trace(PyObject *module)
{
    cg_hooks.warn_of_speed = warn_of_speed;
    return PyModule_AddFunctions(module, functions);
}
