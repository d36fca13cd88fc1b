/* Sets of CPUs, the kernel's two ways of writing them, and threads' affinity. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

#define CPU_ROOT "/sys/devices/system/cpu"
#define MAX_CPUS 8192 /* the kernel's own limit; cpu_set_t stops at 1,024 */

/* A plain value, laid out as the kernel's masks are: `Cpus cpus = {0}` is empty, and assignment copies. A function that
 * returns a pointer to one has allocated it. A number outside 0 to MAX_CPUS - 1 is in no set. */
typedef struct {
    uint64_t words[MAX_CPUS / 64];
} Cpus;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cpus, g_free)

/* for (EACH_CPU(cpu, cpus)) ... */
#define EACH_CPU(cpu, cpus)     \
    int cpu = cpus_first(cpus); \
    (cpu) >= 0;                 \
    (cpu) = cpus_next(cpus, cpu)

Cpus *cpus_new(void);
Cpus *cpus_only(int cpu);
Cpus *cpus_copy(const Cpus *cpus);
Cpus *cpus_without(const Cpus *cpus, const Cpus *others);
Cpus *cpus_online(void);

void cpus_add(Cpus *cpus, int cpu);
void cpus_add_range(Cpus *cpus, int first, int last);
void cpus_remove(Cpus *cpus, int cpu);

/* Union, difference and intersection, each left in the first set. */
void cpus_add_all(Cpus *cpus, const Cpus *others);
void cpus_remove_all(Cpus *cpus, const Cpus *others);
void cpus_keep(Cpus *cpus, const Cpus *others);

bool cpus_has(const Cpus *cpus, int cpu);
bool cpus_is_empty(const Cpus *cpus);
bool cpus_equal(const Cpus *a, const Cpus *b);
bool cpus_overlap(const Cpus *a, const Cpus *b);
bool cpus_within(const Cpus *part, const Cpus *whole);
int cpus_count(const Cpus *cpus);

/* -1 when there is none. */
int cpus_first(const Cpus *cpus);
int cpus_next(const Cpus *cpus, int after);
int cpus_last(const Cpus *cpus);

/* From "0-3,8" and from "1,0000010f". Empty when the text is NULL or damaged. The caller frees the texts. */
Cpus *cpus_from_list(const char *text);
Cpus *cpus_from_mask(const char *text);
char *cpus_to_list(const Cpus *cpus);
char *cpus_to_mask(const Cpus *cpus);

/* The CPUs that a thread may run on; 0 is the calling one. False, with errno set, when it has gone or may not be
 * changed, or may use none of them. */
bool affinity_get(pid_t thread, Cpus *cpus);
bool affinity_set(pid_t thread, const Cpus *cpus);
