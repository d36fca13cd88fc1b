/* Help, made from the commands' tables. Each returns the exit code. */
#pragma once

#include "cli/command.h"

int help_for_command(const Command *command);

/* `commands` ends with NULL. */
int help_overview(const Command *const *commands);
