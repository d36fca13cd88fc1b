/* A ptrace stop acts like a signal on a read or write in progress: on a pipe, a socket or a device it can end the call
 * early, with part of the bytes moved. Many programs take that for an error. */
#pragma once

#include "arch/thread.h"
#include "process/process_table.h"

/* Whether the thread's time goes to transfers that a stop could shorten. */
bool transfers_forbid_stop(Thread *thread);

/* With the thread stopped on its way out of a system call: if the stop shortened a transfer, has the thread make the
 * rest of it, and gives it the whole count. Returns a signal that came meanwhile, to hand back, or 0. */
int transfers_complete(Thread *thread, const Registers *registers, const ThreadExtras *extras);
