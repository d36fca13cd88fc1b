/* What is worth saying besides the causes. */
#pragma once

#include "model/run.h"

/* Warns of what could not be measured. */
void warn_of_gaps(Run *run);

/* Notes how the program was built, and how well it uses its threads. */
void observe_program(Run *run);
