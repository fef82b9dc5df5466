/* How the host runs one block of a kernel. Kernels and csrc/cpu/ both read this file. */
#ifndef CG_KERNELS_PORTABLE_CPU_BLOCK_H
#define CG_KERNELS_PORTABLE_CPU_BLOCK_H

/* A kernel's entry runs the threads from `next` up to `limit`, one after another. When a thread
 * must wait for others, the host calls the entry again on another stack, and moves `limit`. */
typedef struct cg_cpu_block {
    unsigned index, blocks, threads;
    unsigned next, limit;

    /* Returns once every thread of the block has called it or ended. */
    void (*barrier)(struct cg_cpu_block *block, unsigned thread);

    /* Likewise for a warp, and gives the word of each lane: 0 for one that has ended. The words
     * are borrowed until this thread next waits. The lanes resume in order, from the lowest. */
    const unsigned *(*exchange)(struct cg_cpu_block *block, unsigned thread, unsigned word);
} cg_cpu_block;

typedef void cg_cpu_entry(const void *params, cg_cpu_block *block);

#endif
