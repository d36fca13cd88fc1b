/* A ptrace stop acts like a signal on a blocking transfer: it can end the call early, with part of the bytes moved. A
 * program with no signal handlers may rely on that never happening. */
#pragma once

#include "arch/thread.h"

/* The call that moves the next part of what `call` would have gone on to move, after `done` bytes or messages. It needs
 * registers alone. False when all has been moved, and for any call that may
 * return short by itself. */
bool transfer_remainder(pid_t tid, const SystemCall *call, uint64_t done, SystemCall *rest);

/* `done`, once that call has moved some more. The only memory ever written is a length that sendmmsg itself sets. */
uint64_t transfer_advance(pid_t tid, const SystemCall *call, uint64_t done, const SystemCall *rest, uint64_t moved);

/* What the program is to see, when the last of those calls has failed with this negative errno. */
int64_t transfer_result(const SystemCall *call, uint64_t done, int64_t failure);
