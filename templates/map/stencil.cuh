/* The words of the stages that stencil.cu runs. A tile has CG_THREADS * CG_LANES cells, in C order,
 * and is CG_CHUNKS wide. A thread's own lie CG_PITCH apart, along the first axis. */
enum {
    CG_CELLS = CG_THREADS * CG_LANES,
    CG_PITCH = CG_AXES == 2 ? CG_CHUNKS : CG_THREADS,
    CG_HOP = CG_AXES == 1 ? CG_THREADS : 1,
};

#define CG_STAGE(name) \
    CG_FN void name(const cg_expr *e, cg_place at, cg_kept *kept, char *tile, int cell, int lane)

#define CG_SHARED_AT(type, place, distance) \
    ((type *)(tile + (place)*CG_CELLS))[cell + lane * CG_PITCH + (distance)]

#define CG_IS_OWN(distance)                                                         \
    (at.usual && (distance) % CG_PITCH == 0 && lane + (distance) / CG_PITCH >= 0 && \
     lane + (distance) / CG_PITCH < CG_LANES)

#define CG_NEAR(type, field, place, distance)                        \
    (CG_IS_OWN(distance) ? kept->field[lane + (distance) / CG_PITCH] \
                         : CG_SHARED_AT(type, place, distance))
