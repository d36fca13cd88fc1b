/* Sets of CPUs, and the kernel's two ways of writing them. */
#pragma once

#include "model/machine.h"

#include <hwloc/bitmap.h>
#include <sys/types.h>

#define CPU_ROOT "/sys/devices/system/cpu"
#define MAX_CPUS 8192 /* the kernel's own limit */

typedef struct hwloc_bitmap_s Cpus;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cpus, hwloc_bitmap_free)

/* for (EACH_CPU(cpu, cpus)) ... */
#define EACH_CPU(cpu, cpus)             \
    int cpu = hwloc_bitmap_first(cpus); \
    (cpu) >= 0;                         \
    (cpu) = hwloc_bitmap_next(cpus, cpu)

/* From "0-3,8" and from "1,0000010f". Empty when the text is NULL or damaged. The caller frees every result here. */
Cpus *cpus_from_list(const char *text);
Cpus *cpus_from_mask(const char *text);
char *cpus_to_list(const Cpus *cpus);
char *cpus_to_mask(const Cpus *cpus);

/* A list that the user typed. NULL unless it is well formed and names only online CPUs. */
Cpus *cpus_parse(const char *list, const Cpus *online, GError **error);

Cpus *cpus_online(void);

/* The online CPUs that a process may run on; 0 is this one. */
Cpus *cpus_allowed(pid_t process, const Cpus *online);

/* The CPUs in one of a CPU's topology files, such as thread_siblings; empty when it cannot be read. */
Cpus *cpus_grouped_with(int cpu, const char *group);

/* The CPUs, and those that share a core with one of them. */
Cpus *cpus_with_siblings(const Cpus *cpus);

/* Empty when all cores are alike. */
Cpus *cpus_of_fastest_kind(const Machine *machine);

/* Leaves only the `wanted` ones, unless that would leave none. */
void cpus_prefer(Cpus *cpus, const Cpus *wanted);

/* Confines the calling thread, or another. False, with errno set, when it may use none of them. */
bool cpus_pin(const Cpus *cpus);
bool cpus_pin_other(pid_t thread, const Cpus *cpus);

/* Calls a function in a thread that is pinned to one CPU, and waits for it. False when the CPU may not be used. */
bool cpus_call_on(int cpu, void (*function)(void *), void *context);

/* "/proc/PID", or "/proc/self" for 0 and in a snapshot. The caller frees it. */
char *process_directory(pid_t process);
