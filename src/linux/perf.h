/* The one door to the kernel's perf events. Tests put their own behind it. */
#pragma once

#include "base/base.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* Each fails as its system call does: with -1 and errno, or NULL from `map`. */
typedef struct {
    int (*open)(struct perf_event_attr *attr, pid_t pid, int cpu, int group, unsigned long flags);
    ssize_t (*read)(int event, void *buffer, size_t bytes);
    int (*control)(int event, unsigned long request, unsigned long argument);
    void *(*map)(int event, size_t bytes);
    int (*unmap)(void *ring, size_t bytes);
    int (*close)(int event);
} PerfKernel;

/* Descriptors from the real one are closed on exec. */
extern const PerfKernel *perf_kernel;

/* Whether the caller may open an event on itself. */
bool perf_is_allowed(void);

/* When no event is open on the machine, the kernel makes the first wait for every CPU to see the scheduler's hooks,
 * which takes some 15 ms. This starts that wait in a thread, to be joined before any other use; or returns NULL. */
GThread *perf_warm_up(void);

/* Why perf_event_open gave this errno for an event in user space, and what would change that. The caller frees it. */
char *perf_refusal(int cause);

/* The capability that overrides this machine's perf_event_paranoid. */
const char *perf_capability(void);

/* Lifts the soft limit on open files to the hard one: events take a descriptor for each CPU or thread. Call it after
 * child_prepare, so that the program keeps its own limit. */
void perf_allow_many_events(void);
