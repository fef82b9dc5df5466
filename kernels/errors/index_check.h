/* How an index is checked on the device. Host and device both read this file. */
#ifndef CG_KERNELS_ERRORS_INDEX_CHECK_H
#define CG_KERNELS_ERRORS_INDEX_CHECK_H

/* The operations that an error can name. Columns: id, name. */
#define CG_INDEXERS(X)                        \
    X(GETITEM, "indexing")                    \
    X(SETITEM, "indexed assignment")          \
    X(AT, "ufunc.at")                         \
    X(TAKE, "take")                           \
    X(PUT, "put")                             \
    X(TAKE_ALONG_AXIS, "take_along_axis")     \
    X(PUT_ALONG_AXIS, "put_along_axis")       \
    X(FLAT, "flat")                           \
    X(INSERT, "insert")                       \
    X(DELETE, "delete")                       \
    X(CHOOSE, "choose")                       \
    X(RAVEL_MULTI_INDEX, "ravel_multi_index") \
    X(UNRAVEL_INDEX, "unravel_index")         \
    X(REDUCEAT, "reduceat")                   \
    X(CROSS_ENTROPY, "cross_entropy")

#define CG_AS_INDEXER(id, name) CG_INDEXER_##id,
typedef enum cg_indexer { CG_INDEXERS(CG_AS_INDEXER) CG_INDEXER_COUNT } cg_indexer;

/* A check is one word: from its lowest bit the indexer, the axis, flags, and the axis's length. */
enum {
    CG_CHECK_FIELD = 31,
    CG_CHECK_AXIS_SHIFT = 5,
    CG_CHECK_FORWARD = 1 << 10,  /* A negative index is a fault too. */
    CG_CHECK_OF_VALUE = 1 << 11, /* The error is a ValueError. */
    CG_CHECK_STRICT = CG_CHECK_FORWARD | CG_CHECK_OF_VALUE,
    CG_CHECK_UNSIGNED = 1 << 12, /* For an error: the index has an unsigned dtype. */
    CG_CHECK_LENGTH_SHIFT = 13,
};

#define CG_CHECK_MOST_LENGTH ((1LL << (63 - CG_CHECK_LENGTH_SHIFT)) - 1)

/* A slot that a scatter drops. It stays negative when an offset for each axis is added to it. */
#define CG_NOWHERE (-(1LL << 56))

#endif
