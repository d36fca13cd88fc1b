/* Whose a class is, and where its source lies. A class file names only its package and a file with no directory. */
#pragma once

#include "runtimes/hotspot/vm.h"

/* The process's command line is read on first need. */
JavaSources *java_sources_create(pid_t pid);
void java_sources_destroy(JavaSources *sources);

/* Sets the frame's file and owner. `class` is as in java/util/Map$Entry, and `file` as in Map.java, or NULL. A source
 * that is not found gets the path that its package implies. */
void java_source_of(JavaSources *sources, const char *class, const char *file, bool is_boot, SourceFrame *frame);
