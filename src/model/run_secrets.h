#pragma once

#include "model/run.h"

/* Masks the secrets in every command line of a Run: each field named "command", in whatever section, and the few
 * others that hold or quote one. */
void run_mask_secrets(Run *run);
