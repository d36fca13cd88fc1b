/* The file of delays that -g names. */
#pragma once

#include "base/base.h"

enum { MOST_DELAYS = 1000, LONGEST_DELAY = 1000000 };

/* An array of int64_t, from whole numbers on lines of their own or with separators. Comments after '#', and a title
 * above the first number, are skipped. */
GArray *delays_read(const char *path, GError **error);
