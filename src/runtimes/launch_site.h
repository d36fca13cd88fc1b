/* The line of a script that started a command. Its frames go outside the command's own, so that one stack runs from the
 * script into the command. It is taken to be the line at which the script waits while the command runs. */
#pragma once

#include "process/process_table.h"
#include "runtimes/runtime.h"

/* For a process that has been found waiting in a way that may be for its children. */
void launch_site_note(Process *parent, const StackWalk *walk);

/* Adds the command's name and the script's frames, if a script started the process or one of its ancestors. */
void launch_site_add(Process *process, StackWalk *walk);
