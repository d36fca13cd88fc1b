/* Go. Its code is native, so all that a walk adds is the way from a thread's system stack to its goroutine's, and whose
 * work the stack is. */
#pragma once

#include "runtimes/runtime.h"

extern const Runtime go_runtime;
