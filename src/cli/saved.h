/* How a Run that was read from a file is shown. */
#pragma once

#include "cli/command.h"

/* Diagnoses the Run again where it holds evidence, and gives the renderer of the command that saved it. */
Renderer saved_run_prepare(Run *run);
