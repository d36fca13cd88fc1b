/* Help, made from the commands' tables.  */
#pragma once

#include "cli/command.h"

void help_for_command(const Command *command);

/* `commands` ends with NULL. */
void help_overview(const Command *const *commands);
