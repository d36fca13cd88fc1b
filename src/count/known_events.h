/* Every event that has a name on this machine. */
#pragma once

#include "count/event.h"

/* Appends a Countable for each, with its name, kind and meaning. */
void known_events_list(Pmus *pmus, GPtrArray *countables);

/* Fails with the names that are nearest to a misspelt one. `what` is "event" or "metric". */
bool fail_with_nearest(const char *what, const char *name, const GPtrArray *known_names, GError **error);
bool fail_for_unknown_event(Pmus *pmus, const char *name, GError **error);
