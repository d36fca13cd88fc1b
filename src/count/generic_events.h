/* The events that perf names the same on every machine: hardware, cache and software events, rNNN, and the timers. */
#pragma once

#include "count/event.h"

/* Encodes the event if the name is one of them. */
bool generic_event_encode(const char *name, Event *event);

/* Appends a Countable for each. */
void generic_events_list(GPtrArray *countables);

Countable *countable_add(GPtrArray *countables, const char *name, const char *kind, const char *meaning);
