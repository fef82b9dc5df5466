/* Tells that two values have the same elements, because they were computed alike from the same
 * data, even after one has been stored and has lost its expression. Callers hold the GIL. */
#ifndef CG_EXPR_LIKENESS_H
#define CG_EXPR_LIKENESS_H

#include "expr/value.h"

/* A number that only values with the same elements share. A short pending formula gets that of one
 * of the last few that were asked about, if it is the same formula. */
uint64_t cg_likeness_of(cg_value *value);

#endif
