/* Tables of tallies, in which only the heavy entries matter. */
#pragma once

#include "base/base.h"

typedef double (*Weigher)(const void *value);

/* The table's values, the heaviest first and none without weight, up to so many. They stay the table's. */
GPtrArray *heaviest_values(GHashTable *table, Weigher weigh, guint most);

/* Makes room by dropping the lighter half. What is sampled often is back at once, and outlasts the next thinning. */
void thin_out(GHashTable *table, Weigher weigh);

/* The entry of a set whose entries start with their key, added as that key followed by zeroes if need be. The set is
 * thinned out when it has `most` entries. */
void *tally_for(GHashTable *set, const void *key, size_t key_size, size_t size, guint most, Weigher weigh);
