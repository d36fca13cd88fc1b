/* Interpreters whose frames cpuwhy cannot read. */
#pragma once

#include "symbols/symbols.h"

/* A sentence on what is missing and what would help, or NULL for any other file. The caller frees it. */
char *other_interpreter_problem(const Module *module);
