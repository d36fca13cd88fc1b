/* Which code is the user's to change, going by its path or name. */
#pragma once

#include "base/base.h"

/* The loader and the libraries of the C runtime. */
bool library_is_c_runtime(const char *path);

/* Those, a language's runtime, or any library installed with the system. */
bool library_is_runtime(const char *path);

bool source_is_users_own(const char *path);

/* A Java class, as in java/util/List: of the JDK; or of a well-known library, which a program's own jar may hold. */
bool class_is_jdk(const char *name);
bool class_is_common_library(const char *name);

/* The interpreter: python, python3.13t; node, nodejs, node-22. */
bool program_is_python(const char *path);
bool program_is_node(const char *path);
bool program_is_shell(const char *path);

/* The rest of a path that lies in Python's standard library or among its installed packages; else NULL. */
const char *python_library_part(const char *path);

/* A code object's file name, which may be no path: <frozen os>, <string>, <stdin>. */
bool python_source_is_users_own(const char *path);

/* A shell script, which is not the user's if it came with the system. */
bool script_is_users_own(const char *path);

/* How one Go binary spells its paths. */
typedef struct {
    const char *library_root; /* of the standard packages; empty with -trimpath, where paths begin with the package */
    const char *main_module;  /* or NULL */
} GoPaths;

bool go_source_is_standard(const char *path, const GoPaths *paths);

/* Neither that, nor a dependency, nor the compiler's own making. */
bool go_source_is_users_own(const char *path, const GoPaths *paths);

/* For code without debug information: a stub, or a function of a standard library. */
bool function_is_library(const char *name);
