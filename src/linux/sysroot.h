/* Every read of /proc and /sys goes through here, so that a snapshot of another machine can stand in for this one.
 * Paths are printf formats, absolute as that machine sees them. */
#pragma once

#include "base/base.h"

/* NULL or "/" means this machine. */
void sysroot_set(const char *directory);
bool sysroot_is_host(void);

/* Where the file is on this machine. The caller frees it. */
char *sysroot_path(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The file's text without its trailing white space, or NULL with errno set. The caller frees it. */
char *sysroot_read(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The decimal number that the file starts with, or `absent`. */
int64_t sysroot_read_integer(int64_t absent, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A link's target, or NULL. The caller frees it. */
char *sysroot_read_link(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The names in a directory, with numbers in numeric order; empty when it cannot be read. The caller frees it. */
GPtrArray *sysroot_list(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* In text made of lines such as "key: 12" or "key 12", the key's number, or UNKNOWN. The text may be NULL. */
int64_t keyed_integer(const char *text, const char *key);
