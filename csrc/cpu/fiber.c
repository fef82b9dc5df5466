/* swapcontext makes a system call for the signal mask at every switch, which costs ten times the
 * switch itself. So the two common processors push their callee-saved registers by hand. */
#include "cpu/fiber.h"

#include <stdint.h>
#include <string.h>

#ifdef CG_FIBER_UCONTEXT

static void
prepare(cg_fiber *fiber, char *stack, size_t bytes, void (*run)(void *), void *argument)
{
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    fiber->context.uc_link = NULL;
    /* glibc passes each argument as a whole register. */
    makecontext(&fiber->context, (void (*)(void))run, 1, argument);
}

static void
cg_fiber_swap(cg_fiber_context *from, cg_fiber_context *to)
{
    swapcontext(from, to);
}

#else

#define FUNCTION(name) \
    ".p2align 4\n.globl " #name "\n.hidden " #name "\n.type " #name ", %function\n" #name ":\n"

/* The words that a switch leaves on the stack, and those among them that start a new fiber. */
#ifdef __x86_64__
enum { SAVED_ARGUMENT = 0, SAVED_RUN = 1, SAVED_RETURN = 6, SAVED_WORDS = 7 };

/* A `ret` would be predicted to go where this fiber waits, but the next still stands one wait
 * behind. A jump is predicted to go where the last one went. */
/* clang-format off */
__asm__(".pushsection .text\n"
        FUNCTION(cg_fiber_swap)
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "pop %rax; jmp *%rax\n"
        FUNCTION(cg_fiber_start)
        "mov %r15, %rdi\n"
        "call *%r14\n"
        "ud2\n"
        ".popsection\n");
/* clang-format on */
#else
enum { SAVED_ARGUMENT = 0, SAVED_RUN = 1, SAVED_RETURN = 11, SAVED_WORDS = 20 };

/* clang-format off */
__asm__(".pushsection .text\n"
        FUNCTION(cg_fiber_swap)
        "stp x19, x20, [sp, #-160]!\n"
        "stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]; stp x25, x26, [sp, #48]\n"
        "stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]; stp d8, d9, [sp, #96]\n"
        "stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]\n"
        "mov x2, sp; str x2, [x0]\n"
        "ldr x2, [x1]; mov sp, x2\n"
        "ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]; ldp x25, x26, [sp, #48]\n"
        "ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]; ldp d8, d9, [sp, #96]\n"
        "ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]\n"
        "ldp x19, x20, [sp], #160\n"
        "ret\n"
        FUNCTION(cg_fiber_start)
        "mov x0, x19\n"
        "blr x20\n"
        "brk #0\n"
        ".popsection\n");
/* clang-format on */
#endif

void cg_fiber_swap(cg_fiber_context *from, cg_fiber_context *to);
void cg_fiber_start(void);

static void
prepare(cg_fiber *fiber, char *stack, size_t bytes, void (*run)(void *), void *argument)
{
    const uintptr_t saved[SAVED_WORDS] = {
        [SAVED_ARGUMENT] = (uintptr_t)argument,
        [SAVED_RUN] = (uintptr_t)run,
        [SAVED_RETURN] = (uintptr_t)cg_fiber_start,
    };

    fiber->context = memcpy(stack + bytes - sizeof saved, saved, sizeof saved);
}

#endif

#ifdef __SANITIZE_ADDRESS__

/* The sanitizer is told of each change of stack, and itself tells where a thread's own lies. */
#include <sanitizer/common_interface_defs.h>

static _Thread_local cg_fiber *left;

static void
begin(void *argument)
{
    const cg_fiber *fiber = argument;

    __sanitizer_finish_switch_fiber(NULL, &left->stack, &left->bytes);
    fiber->run(fiber->argument);
}

void
cg_fiber_init(cg_fiber *fiber, char *stack, size_t bytes, void (*run)(void *), void *argument)
{
    *fiber = (cg_fiber){.stack = stack, .bytes = bytes, .run = run, .argument = argument};
    prepare(fiber, stack, bytes, begin, fiber);
}

void
cg_fiber_switch(cg_fiber *from, cg_fiber *to)
{
    void *frames;

    left = from;
    __sanitizer_start_switch_fiber(&frames, to->stack, to->bytes);
    cg_fiber_swap(&from->context, &to->context);
    __sanitizer_finish_switch_fiber(frames, &left->stack, &left->bytes);
}

#else

void
cg_fiber_init(cg_fiber *fiber, char *stack, size_t bytes, void (*run)(void *), void *argument)
{
    prepare(fiber, stack, bytes, run, argument);
}

void
cg_fiber_switch(cg_fiber *from, cg_fiber *to)
{
    cg_fiber_swap(&from->context, &to->context);
}

#endif
