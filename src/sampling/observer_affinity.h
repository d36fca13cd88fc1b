/* Where cpuwhy itself runs. On the program's CPU it would take time from it, and would see it mostly where it gives
 * way: in system calls. */
#pragma once

#include "linux/cpu_set.h"
#include "process/process_table.h"

typedef struct {
    Cpus allowed, chosen;
    int niceness;
    bool hurried;
    pid_t helper; /* a process that goes wherever cpuwhy does, or 0 */
} ObserverAffinity;

/* Also asks for short time slices, with which the scheduler lets cpuwhy run as soon as it wakes. Any program must have
 * been forked by now, or it would inherit all this. */
void observer_init(ObserverAffinity *observer, pid_t helper);
void observer_deinit(ObserverAffinity *observer);

/* Keeps off the CPUs of the threads that are running, if any other is allowed. */
void observer_avoid(ObserverAffinity *observer, const Program *program);

/* Moves to just this one, if it is allowed. */
void observer_join(ObserverAffinity *observer, int cpu);

/* Moves to the CPU of a thread that the last scan found to have run, chosen at random. */
void observer_join_any(ObserverAffinity *observer, const Program *program);

/* Among hundreds of busy threads cpuwhy's fair share of a CPU is too little to keep up. This asks for more, which only
 * a privileged user is given. */
void observer_hurry(ObserverAffinity *observer);
