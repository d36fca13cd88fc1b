/* From a linker's name to the one that a programmer knows. */
#pragma once

/* Demangled, and without version, clone suffix, parameters, hash or template arguments. The result is interned. */
const char *readable_name(const char *symbol);

/* The same for a name that was never mangled, as debug information has them. */
const char *shortened_name(const char *name);
