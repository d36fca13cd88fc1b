/* Where the running kernel's code lies. */
#pragma once

#include "linux/maps.h"

/* A Mapping for the kernel, whose path is the name of the symbol at its start, and then one for each module, whose path
 * is its name. Empty for a user who may not see the addresses. The caller frees the array. */
GArray *kernel_mappings(void);
