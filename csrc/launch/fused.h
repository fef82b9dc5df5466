/* What every launch of a template does: settle the axes, pick the kernel, pack its parameters. */
#ifndef CG_LAUNCH_FUSED_H
#define CG_LAUNCH_FUSED_H

#include "launch/launch.h"
#include "templates/plans.h"

/* Merges the program's axes inside its two groups, the first `outer` and the rest. The group that
 * lanes run along keeps at least one axis. Sets the variant's ndim, outer and lane_axis. */
void cg_settle_axes(cg_program *program, int outer, bool lanes_outer, cg_variant *variant);

/* How the ports that most positions use move along the lane axis. */
typedef struct cg_traffic {
    int narrowest, widest; /* Item sizes, of the ports that move. */
    int loads, load_bytes; /* For each position. */
    bool scattered;        /* One moves by more than an item, gathers, or has a guard. */
} cg_traffic;

cg_traffic cg_traffic_of(const cg_program *program, const cg_variant *variant);

/* Lanes for 16-byte accesses to the narrowest port, or fewer if that would take too much code or
 * too many registers. */
int cg_choose_lanes(const cg_program *program, const cg_traffic *traffic);

/* The one along which a range is tested. */
int cg_axis_of(const cg_port *range);

/* What a range is at nearly every position, if its axis has at least the length `least`. */
cg_habit cg_habit_of(const cg_program *program, const cg_port *range, int64_t least);

/* Whether indices need 64 bits. */
bool cg_is_wide(const cg_program *program);

cg_divisor cg_divisor_of(int64_t length, bool wide);

/* Says that a pointer in the template's plan counts from the address of a slot. */
void cg_point_at(cg_launch *launch, size_t field, int slot);

/* Completes a launch of the template that `variant` names, whose plan is at `plan`. */
cg_status cg_pack(cg_launch *launch, const cg_program *program, const cg_variant *variant,
                  cg_grid grid, const void *plan, size_t plan_bytes);

/* Marks the stores of adjacent elements that each position makes. False if there are none. */
bool cg_find_bundles(cg_program *program);

#endif
