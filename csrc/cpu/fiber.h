/* Switching between stacks on one host thread. */
#ifndef CG_CPU_FIBER_H
#define CG_CPU_FIBER_H

#include <stddef.h>

#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(CG_FIBER_UCONTEXT)
typedef void *cg_fiber_context; /* The stack pointer. */
#else
#undef CG_FIBER_UCONTEXT
#define CG_FIBER_UCONTEXT 1
#include <ucontext.h>
typedef ucontext_t cg_fiber_context;
#endif

typedef struct cg_fiber {
    cg_fiber_context context;
#ifdef __SANITIZE_ADDRESS__
    const void *stack;
    size_t bytes;
    void (*run)(void *), *argument;
#endif
} cg_fiber;

/* Prepares `fiber` to call run(argument), which must never return, at the first switch to it.
 * Borrows the stack, whose two ends are aligned to 16 bytes. The fiber must not move. */
void cg_fiber_init(cg_fiber *fiber, char *stack, size_t bytes, void (*run)(void *), void *argument);

/* Saves the running code in `from`, and goes on with `to`, which is another fiber. */
void cg_fiber_switch(cg_fiber *from, cg_fiber *to);

#endif
