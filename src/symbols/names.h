/* From a linker's name to the one that a programmer knows. */
#pragma once

#include <stdbool.h>

/* Demangled, and without version, clone suffix, parameters, hash or template arguments. The result is interned. */
const char *readable_name(const char *symbol);

/* The name that tells a function from its clones and overloads: it loses only its mangling and version. Interned. */
const char *precise_name(const char *symbol);

/* As readable_name, for a name that was never mangled, as debug information has them. */
const char *shortened_name(const char *name);

bool name_is_mangled(const char *symbol);

/* The name by which a library's function is called: "sscanf" for __isoc99_sscanf, "memmove" for each CPU's own version
 * of it, a stub's target, and a template without its brackets. Interned. */
const char *public_name(const char *name);
