/* The counts of a Run that Totals has no place for, each with what data/metrics/event_costs.ini says of it. */
#pragma once

#include "diagnose/counts/totals.h"

#define CAUSE_OF_UNKNOWN_EVENT "other-event"

typedef struct {
    const char *key; /* as a Spelling's */
    double value;
    Penalty penalty; /* its noun is the count's name; it has no cause where it is only a symptom or a total */
} OtherEvent;

/* The caller frees the array. */
GPtrArray *other_events(const Totals *totals);
