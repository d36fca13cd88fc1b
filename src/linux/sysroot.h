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

/* The value on the first line of the form "key : value", "key=value" or "key 12"; NULL when there is none, or it is
 * empty. The text may be NULL. The caller frees the value. */
char *keyed_text(const char *text, const char *key);

/* The same as a decimal or 0x number, or UNKNOWN. */
int64_t keyed_integer(const char *text, const char *key);
