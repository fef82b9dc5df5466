/* How every function in the core reports failure: a status, and a message kept per thread. */
#ifndef CG_BASE_STATUS_H
#define CG_BASE_STATUS_H

typedef enum cg_status {
    CG_OK,
    /* The GIL was released, so what the caller planned may be stale: plan again. No error, and
     * never seen above csrc/exec/. */
    CG_RETRY,
    CG_ERR_VALUE,       /* ValueError */
    CG_ERR_TYPE,        /* TypeError */
    CG_ERR_INDEX,       /* IndexError */
    CG_ERR_OVERFLOW,    /* OverflowError */
    CG_ERR_FLOATING,    /* FloatingPointError */
    CG_ERR_MEMORY,      /* MemoryError */
    CG_ERR_UNSUPPORTED, /* NotImplementedError */
    CG_ERR_DEVICE,      /* RuntimeError: a driver, compiler or library failed or is missing */
    CG_ERR_RAISED,      /* A hook has already set the Python exception. */
} cg_status;

/* Sets this thread's message and returns `status`. The old message may be an argument. */
cg_status cg_fail(cg_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The failure for a malloc that returned NULL. */
cg_status cg_fail_host_memory(void);

/* This thread's last message. Borrowed until its next cg_fail. */
const char *cg_message(void);

/* Returns from the calling function unless `call` succeeds. For code with nothing to undo. */
#define CG_TRY(call)                     \
    do {                                 \
        const cg_status tried_ = (call); \
        if (tried_ != CG_OK)             \
            return tried_;               \
    } while (0)

#endif
