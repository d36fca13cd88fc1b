/* The kernel withholds a setuid program's privileges, and a file's capabilities, from a thread that is traced during
 * the exec. Nothing tells a tracer beforehand that an exec is microseconds away. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

/* With the thread stopped before a new program's first instruction: if that program should have gained privileges, sets
 * the thread to make the same exec again as soon as it is let go. */
void privileged_exec_repeat(pid_t tid);
