/* The words of the stages that stencil.cu runs. A tile has CG_THREADS * CG_LANES cells, in C order,
 * and is CG_CHUNKS wide. A thread's own lie CG_PITCH apart, along the first axis. */
enum {
    CG_CELLS = CG_THREADS * CG_LANES,
    CG_PITCH = CG_AXES == 2 ? CG_CHUNKS : CG_THREADS,
    CG_HOP = CG_AXES == 1 ? CG_THREADS : 1,
};

/* `usual` is a constant wherever this is inlined. */
#define CG_STAGE(name)                                                                          \
    CG_FN void name(const cg_expr *e, const bool usual, cg_place at, cg_kept *kept, char *tile, \
                    int cell, int lane)

#define CG_SHARED_AT(type, place, distance) \
    ((type *)(tile + (place)*CG_CELLS))[cell + lane * CG_PITCH + (distance)]

#define CG_IS_OWN(distance)                                                      \
    (usual && (distance) % CG_PITCH == 0 && lane + (distance) / CG_PITCH >= 0 && \
     lane + (distance) / CG_PITCH < CG_LANES)

#define CG_NEAR(type, field, place, distance)                        \
    (CG_IS_OWN(distance) ? kept->field[lane + (distance) / CG_PITCH] \
                         : CG_SHARED_AT(type, place, distance))

/* Both take the first and the last corner of a tile. */
#define CG_COVERS(range, corners) (CG_HOLDS(range, corners[0]) & CG_HOLDS(range, corners[1]))
#define CG_TOUCHES(range, corners)                               \
    ((cg_index)e->port##range + CG_AT##range(corners[1]) >= 0 && \
     (cg_index)e->port##range + CG_AT##range(corners[0]) < (cg_index)e->port##range##_limit)
