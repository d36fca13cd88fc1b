/* Every command, in the order of the overview. */
#pragma once

#include "cli/command.h"

extern const Command run_command;

/* Ended by NULL. */
extern const Command *const commands[];

/* NULL when there is none of that name. */
const Command *command_named(const char *name);

/* An array of Option, ended by one with no name: the command's own, then the common ones, less the names and letters
 * that it has taken. */
GArray *command_options(const Command *command);
