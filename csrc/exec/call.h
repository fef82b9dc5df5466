/* The steps that recording and writing share. */
#ifndef CG_EXEC_CALL_H
#define CG_EXEC_CALL_H

#include "expr/value.h"

/* Finds this thread's stream on the device of the call's operands and of `to`, which may be NULL,
 * and begins an operation there. *stream is borrowed. May release the GIL. */
cg_status cg_call_begin(const cg_call *call, const cg_storage *to, cg_stream **stream);

/* cg_value_record, in the window of `stream`. Keeps the GIL. */
cg_status cg_call_record(const cg_call *call, const cg_form *form, cg_stream *stream,
                         cg_value **value);

/* Why it cannot wait, for a profile; or NULL. */
const char *cg_call_urgency(const cg_call *call);

/* Lists the layout's axes that are longer than 1 from the slowest, and returns their number. */
int cg_long_axes(const cg_layout *layout, int *axes);

#endif
