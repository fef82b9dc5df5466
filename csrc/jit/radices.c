#include "jit/radices.h"

#include "base/integers.h"
#include "templates/plans.h"

/* Each stage holds the whole team for as long as its busiest thread takes. The roots of a butterfly
 * cost as much as two items. */
static int
cost_of(int points, const cg_radices *plan)
{
    int64_t work = 0;

    for (int s = 0; s < plan->count; s++)
        work += cg_ceil_div(points / plan->radices[s], plan->team) * (plan->radices[s] + 2);
    return plan->team * (int)work;
}

/* Tries each way to go on from `begun`, with radices up to `most`. They fall, as yet. */
static void
search(int points, int rest, int most, cg_radices begun, cg_radices *best)
{
    if (rest == 1 && (best->count == 0 || cost_of(points, &begun) < cost_of(points, best)))
        *best = begun;
    for (int radix = most; radix > 1 && begun.count < CG_MOST_RADICES; radix--) {
        cg_radices longer = begun;

        if (rest % radix != 0)
            continue;
        longer.team = (int)cg_max(begun.team, cg_ceil_div(points / radix, CG_FOURIER_HELD / radix));
        longer.radices[longer.count++] = radix;
        search(points, rest / radix, radix, longer, best);
    }
}

cg_radices
cg_radices_of(int points)
{
    cg_radices best = {0}, rising;

    search(points, points, CG_FOURIER_HELD, best, &best);
    rising = best;
    for (int s = 0; s < best.count; s++)
        rising.radices[s] = best.radices[best.count - 1 - s];
    return rising;
}
