/* Where Yama lets a process trace only its own descendants, as on Ubuntu, the tracer has to be the program's parent. */
#pragma once

#include "linux/child.h"
#include "sampling/ptrace/tracer.h"

/* As child_prepare, for a program that is to be sampled. `tracer` is set if it has been started between cpuwhy and the
 * program; else its pid is 0. */
bool sampled_child_prepare(Child *child, char *const *words, ChildSetup setup, void *context, Tracer *tracer,
                           GError **error);
