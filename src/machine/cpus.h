/* Choosing among this machine's CPUs. The caller frees every set. */
#pragma once

#include "linux/cpu_set.h"
#include "model/machine.h"

/* A list that the user typed. NULL unless it is well formed and names only online CPUs. */
Cpus *cpus_parse(const char *list, const Cpus *online, GError **error);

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

/* Calls a function in a thread that is pinned to one CPU, and waits for it. False when the CPU may not be used. */
bool cpus_call_on(int cpu, void (*function)(void *), void *context);

/* "/proc/PID", or "/proc/self" for 0 and in a snapshot. The caller frees it. */
char *process_directory(pid_t process);
