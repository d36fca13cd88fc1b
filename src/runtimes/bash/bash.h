/* bash. It keeps a script's calls in the arrays FUNCNAME, BASH_SOURCE and BASH_LINENO, and exports its globals for the
 * sake of loadable builtins. The native stack tells which of its ideas of the current line is the right one. */
#pragma once

#include "runtimes/runtime.h"

extern const Runtime bash_runtime;
