/* From a command line to a call of the command. */
#pragma once

#include "cli/command.h"

/* Parses the arguments, which start with the command's name, and runs it. Returns the exit code. */
int command_invoke(const Command *command, int argc, char **argv);
