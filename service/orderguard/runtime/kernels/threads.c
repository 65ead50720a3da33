// Threads that help with a kernel's tasks on the cores that no batch is using. All sessions share them.
//
// ONNX Runtime fixes a session's threads as it loads, which is too few for a lone request or too many under
// load. These come and go with the work, so nothing needs closing.

#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "kernels.h"

#define MOST_LOOPS 32
#define START_NANOSECONDS 30000       // A shorter loop is over before a new thread could help.
#define PATIENCE_NANOSECONDS 1000000  // A helper stays long enough to see a decoder's next step.

typedef struct {
    _Alignas(CACHE_LINE) atomic_bool is_taken, is_open;
    atomic_int visitors;
    _Atomic int64_t next;
    int64_t count;
    Task *task;
    void *state;
} Loop;

static Loop loops[MOST_LOOPS];
static atomic_int spare_cores, helpers;

EXPORTED void set_spare_cores(int count) { spare_cores = count; }

// Runs the next few tasks, if any are left. Neighbours read neighbouring memory, and the last few even out.
static int advance(Loop *loop) {
    const int64_t share = larger(1, (loop->count - loop->next) / (2 * helpers + 2));
    const int64_t first = atomic_fetch_add(&loop->next, share), end = smaller(first + share, loop->count);
    for (int64_t index = first; index < end; index++) loop->task(loop->state, index);
    if (end == loop->count) loop->is_open = 0;
    return first < end;
}

static int visit(Loop *loop) {
    if (!loop->is_open) return 0;
    loop->visitors++;  // Its owner waits for visitors, so a loop that is still open now stays the same one.
    const int helped = loop->is_open && advance(loop);
    loop->visitors--;
    return helped;
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void *help(void *);

static void add_helper(void) {
    pthread_t thread;
    int count = helpers;
    if (count >= spare_cores || !atomic_compare_exchange_strong(&helpers, &count, count + 1)) return;
    if (pthread_create(&thread, NULL, help, NULL)) helpers--;
    else pthread_detach(thread);
}

static void *help(void *_) {
    add_helper();
    for (int64_t last_helped = nanoseconds();;) {
        int helped = 0, count = helpers;
        const int must_leave = count > spare_cores || nanoseconds() - last_helped > PATIENCE_NANOSECONDS;
        if (must_leave && atomic_compare_exchange_strong(&helpers, &count, count - 1)) return NULL;
        for (int at = 0; at < MOST_LOOPS; at++) helped |= visit(&loops[at]);
        if (helped) last_helped = nanoseconds();
        else sched_yield();
    }
}

int run_with_helpers(Task *task, void *state, int64_t count) {
    for (Loop *loop = loops; count > 1 && spare_cores > 0 && loop < loops + MOST_LOOPS; loop++) {
        if (atomic_exchange(&loop->is_taken, 1)) continue;
        loop->task = task, loop->state = state, loop->count = count, loop->next = 0, loop->is_open = 1;
        for (const int64_t began = nanoseconds(); advance(loop);)
            if (nanoseconds() - began > START_NANOSECONDS) add_helper();
        while (loop->visitors) sched_yield();
        loop->is_taken = 0;
        return 1;
    }
    return 0;
}
