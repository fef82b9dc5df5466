/* Helper threads for large copies, started at first need and kept. Any thread. */
#ifndef CG_RUNTIME_THREAD_POOL_H
#define CG_RUNTIME_THREAD_POOL_H

enum { CG_THREAD_POOL_MOST = 12 };

/* How many threads, the caller among them, are worth using on this machine. */
int cg_thread_pool_size(void);

/* Calls work(job, 0) here, and work(job, lane) on helpers for lanes below `lanes`. A helper that
 * is busy or late is left out, so the lanes must take their tasks from a common supply. Returns
 * when every call has. */
void cg_thread_pool_run(void (*work)(void *job, int lane), void *job, int lanes);

/* One turn of a loop that waits for another lane. `turns` starts at 0. */
void cg_thread_pool_idle(unsigned *turns);

#endif
