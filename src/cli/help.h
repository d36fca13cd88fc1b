/* Help, made from the commands' tables. */
#pragma once

#include "cli/command.h"

/* The summary, usage and examples of cpuwhy as a whole. */
extern const Command overview;

void help_for_command(const Command *command);
void help_overview(void);
