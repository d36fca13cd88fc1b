/* The descriptors that cpuwhy inherited are the program's. While cpuwhy holds a copy of a pipe's end, the other end
 * does not see the program close it. */
#pragma once

#include "base/base.h"

/* Lists them. Call it before opening anything. */
void descriptors_note_inherited(void);

/* Marks one as cpuwhy's to write to as well: by its number, or by a path such as /dev/fd/1, which may be NULL. */
void descriptors_keep(int descriptor);
void descriptors_keep_path(const char *path);

/* Once the last program that needs them has been forked: lets go of the rest, but for standard error. */
void descriptors_hand_over(void);

/* For a helper process: closes all but these, of which any may be -1. It uses no memory but its stack. */
void descriptors_close_others(int kept, int also_kept);

/* /dev/null or, in a root that has none, an empty file in memory. It closes on exec. */
int descriptor_of_nothing(void);
