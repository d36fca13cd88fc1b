/* What every layer shares: errors, and iteration over GLib's pointer arrays. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)

enum { SMALL_PAGE_BYTES = 4096 };

/* An integer that could not be had. Reals use NAN, and text uses NULL. All three are null in JSON. */
#define UNKNOWN INT64_C(-1)

/* FOR_EACH (const Site, site, profile->sites) ... visits the elements of a GPtrArray, none of which is NULL. */
#define FOR_EACH(Type, item, array)                                                                                    \
    for (Type * item, *item##_once = (void *)1; item##_once; item##_once = NULL)                                       \
        for (guint item##_index = 0; item##_index < (array)->len && ((item) = g_ptr_array_index(array, item##_index)); \
             item##_index++)

/* The same for the values of a GHashTable, which must not change meanwhile. */
#define FOR_EACH_VALUE(Type, item, table)                                        \
    for (Type * item, *item##_once = (void *)1; item##_once; item##_once = NULL) \
        for (GHashTableIter item##_iterator = iterator_over(table);              \
             g_hash_table_iter_next(&item##_iterator, NULL, (void **)&(item));)

static inline GHashTableIter iterator_over(GHashTable *table) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    return iterator;
}

/* Sets *error to a message for the user, and returns false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same, followed by ": " and the text of errno. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* part / whole, and 0 when there is no whole. */
static inline double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

/* For sorting in falling order. */
static inline int larger_first(double a, double b) {
    return (a < b) - (a > b);
}
