/* Finding debug information that was split from its module. Each function gives NULL when there is none. */
#pragma once

#include "symbols/elf_file.h"

bool debug_file_has_lines(const ElfFile *file);

/* On this machine, by build id or debug link, for a file that has no lines of its own. `path` is its real name. */
ElfFile *debug_file_find(const ElfFile *file, const char *path);

/* The file into which dwz moved what several debug files share. */
ElfFile *debug_file_find_shared(const ElfFile *debug_file, const char *name, const char *build_id);

/* From the servers in DEBUGINFOD_URLS. */
ElfFile *debug_file_fetch(const char *build_id);

/* The program or library itself, from the same servers. */
ElfFile *debug_file_fetch_code(const char *build_id);

/* Where perf's cache of what it has recorded would have this file of a build: "elf", "debug", "vdso" or "kallsyms". The
 * caller frees it. */
char *debug_file_cache_path(const char *build_id, const char *kind);
char *debug_file_cache_root(void);
