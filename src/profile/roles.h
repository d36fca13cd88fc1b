#pragma once

#include "symbols/symbols.h"

/* The ROLE_ bits of profile/ledger.h that the function at this address has. `focus` may be NULL. */
unsigned roles_of_code(CodeAddress code, const char *focus);
