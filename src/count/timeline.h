/* Readings through a run, kept to a fixed number by doubling the step, and the phases that they show. */
#pragma once

#include "count/count_aggregator.h"

typedef struct Timeline Timeline;

Timeline *timeline_create(const Plan *plan, const Target *target);
void timeline_destroy(Timeline *timeline);

/* When the next reading is due, in seconds from the start. */
double timeline_due_s(const Timeline *timeline);

/* Takes the totals at this time, and keeps a reference to them. */
void timeline_add(Timeline *timeline, GArray *readings, double at_s);

/* Fills in the timeline and the phases, unless the run was too short for them. */
void timeline_report(const Timeline *timeline, Counting *counting);
