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

/* Why perf_event_open gave this errno for an event in user space, and what would change that. The caller frees it. */
char *perf_refusal(int cause);

/* The capability that overrides this machine's perf_event_paranoid. */
const char *perf_capability(void);

/* Lifts the soft limit on open files to the hard one: events take a descriptor for each CPU or thread. Call it after
 * child_prepare, so that the program keeps its own limit. */
void perf_allow_many_events(void);
