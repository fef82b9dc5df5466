#include "cpu/workers.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/integers.h"

enum {
    MAX_WORKERS = 63,
    SHARE_NANOSECONDS = 100 * 1000, /* Less work than this does not repay waking a worker. */
    CLAIM_NANOSECONDS = 20 * 1000,  /* The work that a thread takes at a time. */
};

typedef struct job {
    const cg_cpu_launch *launch;
    int64_t claim, end;
    _Atomic int64_t next;
} job;

/* Held for a whole launch, and across fork. Guards `pool`. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static struct {
    cg_runner *own, *runners[MAX_WORKERS];
    pthread_t threads[MAX_WORKERS];
    int count;
} pool;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake, done;
    job *job;
    int64_t wanted, busy; /* Workers that may still join the job, and that are in it. */
    bool stopping;
} board = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .wake = PTHREAD_COND_INITIALIZER,
           .done = PTHREAD_COND_INITIALIZER};

static void
work(cg_runner *runner, job *shared)
{
    const int64_t end = shared->end;

    for (int64_t first; (first = atomic_fetch_add(&shared->next, shared->claim)) < end;)
        for (int64_t block = first; block < cg_min(first + shared->claim, end); block++)
            cg_runner_run(runner, shared->launch, (uint32_t)block);
}

static void *
serve(void *runner)
{
    pthread_mutex_lock(&board.lock);
    while (!board.stopping) {
        if (board.wanted == 0) {
            pthread_cond_wait(&board.wake, &board.lock);
            continue;
        }
        job *shared = board.job;
        board.wanted--;
        board.busy++;
        pthread_mutex_unlock(&board.lock);
        work(runner, shared);
        pthread_mutex_lock(&board.lock);
        if (--board.busy == 0)
            pthread_cond_signal(&board.done);
    }
    pthread_mutex_unlock(&board.lock);
    return NULL;
}

/* A child inherits no threads, but would inherit any lock that one held. Both sides hire anew. */
static void
before_fork(void)
{
    pthread_mutex_lock(&turn);
    pthread_mutex_lock(&board.lock);
    board.stopping = true;
    pthread_cond_broadcast(&board.wake);
    pthread_mutex_unlock(&board.lock);
    while (pool.count > 0)
        pthread_join(pool.threads[--pool.count], NULL);
    board.stopping = false;
}

static void
after_fork(void)
{
    pthread_mutex_unlock(&turn);
}

static void
watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

/* Starts as many of the missing workers as the system allows. They block every signal, since
 * Python expects its own threads to take them. */
static void
hire(int64_t wanted)
{
    sigset_t all, old;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    for (; pool.count < wanted; pool.count++) {
        cg_runner **runner = &pool.runners[pool.count];
        if (*runner == NULL)
            *runner = cg_runner_new();
        if (*runner == NULL || pthread_create(&pool.threads[pool.count], NULL, serve, *runner) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static void
work_with(int64_t workers, job *shared)
{
    if (pool.count < workers)
        hire(workers);
    pthread_mutex_lock(&board.lock);
    board.job = shared;
    board.wanted = workers;
    for (int64_t i = 0; i < workers; i++)
        pthread_cond_signal(&board.wake);
    pthread_mutex_unlock(&board.lock);

    work(pool.own, shared);

    pthread_mutex_lock(&board.lock);
    board.wanted = 0;
    board.job = NULL;
    while (board.busy > 0)
        pthread_cond_wait(&board.done, &board.lock);
    pthread_mutex_unlock(&board.lock);
}

/* The size of a grid says little about its work, so the first block is timed. */
static void
run_blocks(const cg_cpu_launch *launch, int64_t first, int64_t end, int cores)
{
    const int64_t start = cg_now();
    cg_runner_run(pool.own, launch, (uint32_t)first);
    const int64_t each = cg_clamp(cg_now() - start, 1, SHARE_NANOSECONDS);

    const int64_t left = end - first - 1;
    const int64_t threads = cg_min(cores, left * each / SHARE_NANOSECONDS);
    job shared = {launch, cg_ceil_div(CLAIM_NANOSECONDS, each), end, first + 1};
    if (threads > 1)
        work_with(cg_min(threads - 1, MAX_WORKERS), &shared);
    else
        work(pool.own, &shared);
}

cg_status
cg_workers_run(const cg_cpu_launch *launch, int64_t first, int64_t end, int cores)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    cg_status status = CG_OK;

    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&turn);
    if (pool.own == NULL)
        pool.own = cg_runner_new();
    if (pool.own == NULL)
        status = cg_fail_host_memory();
    else
        run_blocks(launch, first, end, cores);
    pthread_mutex_unlock(&turn);
    return status;
}
