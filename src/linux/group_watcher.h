/* A small process beside the program, in its process group, that notices what cpuwhy cannot: whether a signal went to
 * the whole group, the moment at which the program ends, and its being continued while cpuwhy is stopped. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

void group_watcher_start(pid_t program);
void group_watcher_stop(void);

/* Its process id, or 0. It is the sender of the SIGCONT that follows group_watcher_wake_with. */
pid_t group_watcher_pid(void);

/* For a signal that has just come, from its handler. */
bool group_watcher_also_got(int number);

/* Has cpuwhy continued once the program is no longer stopped; 0 ends that. */
void group_watcher_wake_with(pid_t program);

/* On the monotonic clock; NAN if the end has not been seen, as before Linux 5.3. */
double group_watcher_ended_s(void);
