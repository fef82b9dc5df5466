/* Workspace from the pool for a library call. Callers hold the GIL. */
#ifndef CG_OPS_WORKSPACE_H
#define CG_OPS_WORKSPACE_H

#include "runtime/buffer.h"

typedef struct cg_loan {
    cg_lender lender;
    cg_stream *stream;
    cg_buffer *buffer;
} cg_loan;

static inline cg_status
cg_loan_lend(cg_lender *lender, size_t bytes, void **memory)
{
    cg_loan *loan = (cg_loan *)lender;

    CG_TRY(cg_buffer_new(loan->stream, bytes, &loan->buffer));
    *memory = loan->buffer->data;
    return cg_buffer_use(loan->buffer, loan->stream, true);
}

static inline cg_loan
cg_loan_open(cg_stream *stream)
{
    return (cg_loan){{cg_loan_lend}, stream, NULL};
}

/* Call once the work is queued. The loan may then be used again. */
static inline void
cg_loan_repay(cg_loan *loan)
{
    cg_buffer_release(loan->buffer);
    loan->buffer = NULL;
}

#endif
