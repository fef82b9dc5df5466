/* One fiber runs thread after thread as plain calls. Only a thread that waits keeps its fiber, and
 * the next thread then starts on another.
 *
 * Warps take turns. A warp runs in rounds, each of which takes every lane to its next shuffle,
 * until all have ended or stand at a barrier. So when the turn comes back to a warp, every other
 * has reached the barrier too, and no arrivals need counting. */
#include "cpu/runner.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cpu/fiber.h"

enum {
    /* Not a power of two, or the tops of all the stacks would share a few sets of the cache. */
    STACK_BYTES = 256 * 1024 + 320,
    MAX_WARPS = CG_CPU_MAX_THREADS / CG_CPU_WARP,
};

struct cg_runner {
    cg_cpu_block block; /* First, since kernels hand its address back. */
    const cg_cpu_launch *launch;

    unsigned warp;                  /* Whose turn it is. */
    uint32_t ready, at_shuffle;     /* Its lanes that wait for this round, and for the next. */
    uint32_t at_barrier[MAX_WARPS]; /* The lanes of each warp. */
    uint32_t warps_at_barrier;
    unsigned round; /* Lanes fill words[round] while slower lanes still read the other half. */
    unsigned words[2][CG_CPU_WARP];

    cg_fiber home, *running;
    cg_fiber *waiting[CG_CPU_MAX_THREADS]; /* By thread. */
    cg_fiber *idle[CG_CPU_MAX_THREADS];
    cg_fiber fibers[CG_CPU_MAX_THREADS];
    size_t idle_count, fiber_count;
    char *stacks;
};

static void run_threads(void *argument);

static cg_fiber *
idle_fiber(cg_runner *runner)
{
    if (runner->idle_count > 0)
        return runner->idle[--runner->idle_count];

    /* From the top down, so that a kernel which never waits has the room of all the stacks. */
    char *stack = runner->stacks + (CG_CPU_MAX_THREADS - 1 - runner->fiber_count) * STACK_BYTES;
    cg_fiber *fiber = &runner->fibers[runner->fiber_count++];
    cg_fiber_init(fiber, stack, STACK_BYTES, run_threads, runner);
    return fiber;
}

static cg_fiber *
next_fiber(cg_runner *runner)
{
    cg_cpu_block *block = &runner->block;

    while (runner->ready == 0) {
        if (block->next < block->limit)
            return idle_fiber(runner);
        if (runner->at_shuffle != 0) {
            runner->ready = runner->at_shuffle;
            runner->at_shuffle = 0;
            runner->round ^= 1;
            memset(runner->words[runner->round], 0, sizeof runner->words[0]);
        } else if (block->next < block->threads) {
            block->limit = block->next + CG_CPU_WARP;
        } else if (runner->warps_at_barrier != 0) {
            if (++runner->warp == block->threads / CG_CPU_WARP)
                runner->warp = 0;
            runner->ready = runner->at_barrier[runner->warp];
            runner->at_barrier[runner->warp] = 0;
            runner->warps_at_barrier &= ~(1U << runner->warp);
        } else {
            return &runner->home;
        }
    }
    const unsigned lane = (unsigned)__builtin_ctz(runner->ready);
    runner->ready &= runner->ready - 1;
    return runner->waiting[runner->warp * CG_CPU_WARP + lane];
}

static void
yield(cg_runner *runner)
{
    cg_fiber *from = runner->running;

    runner->running = next_fiber(runner);
    if (runner->running != from)
        cg_fiber_switch(from, runner->running);
}

static void
run_threads(void *argument)
{
    cg_runner *runner = argument;

    for (;;) {
        runner->launch->entry(runner->launch->params, &runner->block);
        runner->idle[runner->idle_count++] = runner->running;
        yield(runner);
    }
}

static void
suspend(cg_runner *runner, unsigned thread)
{
    const unsigned warp_end = (thread / CG_CPU_WARP + 1) * CG_CPU_WARP;

    runner->waiting[thread] = runner->running;
    runner->warp = thread / CG_CPU_WARP;
    if (runner->block.limit > warp_end)
        runner->block.limit = warp_end;
    yield(runner);
}

static void
barrier(cg_cpu_block *block, unsigned thread)
{
    cg_runner *runner = (cg_runner *)block;

    runner->at_barrier[thread / CG_CPU_WARP] |= 1U << thread % CG_CPU_WARP;
    runner->warps_at_barrier |= 1U << thread / CG_CPU_WARP;
    suspend(runner, thread);
}

static const unsigned *
exchange(cg_cpu_block *block, unsigned thread, unsigned word)
{
    cg_runner *runner = (cg_runner *)block;
    unsigned *words = runner->words[runner->round];

    words[thread % CG_CPU_WARP] = word;
    runner->at_shuffle |= 1U << thread % CG_CPU_WARP;
    suspend(runner, thread);
    return words;
}

cg_runner *
cg_runner_new(void)
{
    const size_t bytes = (size_t)CG_CPU_MAX_THREADS * STACK_BYTES;
    cg_runner *runner = calloc(1, sizeof *runner);

    if (runner == NULL)
        return NULL;
    /* One mapping: a guard page for each stack would use up the process's count of mappings. */
    runner->stacks = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (runner->stacks == MAP_FAILED) {
        free(runner);
        return NULL;
    }
    madvise(runner->stacks, bytes, MADV_NOHUGEPAGE);
    runner->block.barrier = barrier;
    runner->block.exchange = exchange;
    runner->running = &runner->home;
    return runner;
}

void
cg_runner_run(cg_runner *runner, const cg_cpu_launch *launch, uint32_t block)
{
    runner->launch = launch;
    runner->block.index = block;
    runner->block.blocks = launch->grid.blocks;
    runner->block.threads = runner->block.limit = launch->grid.threads;
    runner->block.next = 0;
    yield(runner);
}
