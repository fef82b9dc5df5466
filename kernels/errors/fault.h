/* How a kernel reports bad data without killing the CUDA context. Host and device both read this
 * file.
 *
 * A check has one of CG_CHECK_SLOTS slots, and the kernel gets a *ticket* for it: the address of a
 * page plus the slot's number, or 0 to report nothing. The first thread to set the slot's flag in
 * the page, which later kernels read, also fills the slot's report, which the host reads. */
#ifndef CG_KERNELS_FAULT_H
#define CG_KERNELS_FAULT_H

enum { CG_CHECK_SLOTS = 64 };

/* In mapped host memory. */
typedef struct cg_report {
    unsigned long long element;   /* The first bytes of the element at fault. */
    unsigned long long complaint; /* 0 if there is none. */
} cg_report;

/* In device memory, at a multiple of its size. */
typedef struct cg_flag_page {
    unsigned long long flags; /* A bit for each slot. */
    cg_report *reports;       /* One for each slot. */
    char padding[CG_CHECK_SLOTS - 16];
} cg_flag_page;

#endif
