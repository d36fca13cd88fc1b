/* When every goroutine is parked, the program waits in one thread, for all of its timers and sockets at once. This
 * finds the goroutine that explains the wait. */
#pragma once

#include "runtimes/go/goroutine.h"

typedef struct ParkedGoroutines ParkedGoroutines;

ParkedGoroutines *parked_create(void);
void parked_destroy(ParkedGoroutines *parked);

/* Gives the walk that goroutine's frames in place of its own. Fails if any of the program's goroutines can run or is in
 * a system call, or if the program only waits for a connection. */
bool parked_explain(ParkedGoroutines *parked, GoProcess *go, StackWalk *walk);
