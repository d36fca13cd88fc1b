/* Which events are counted together. The kernel gives counters to a whole group or to none of it, so a ratio taken
 * within a group is exact however the groups are multiplexed. */
#pragma once

#include "count/event.h"
#include "metrics/expand.h"

#define NO_EVENTS_KNOWN "the events are missing, or need --tables"

enum { EVERY_PASS = -1 };

typedef struct {
    GPtrArray *events; /* the first leads; an event may be in several groups */
    int pass;          /* the run of the command that counts it */
    guint first_slot;  /* the groups' members, one after another, are the plan's slots */
} EventGroup;

typedef struct {
    Pmus *pmus;
    Constants constants;
    GPtrArray *events;  /* owned, in the order that they are shown */
    GPtrArray *metrics; /* names: those that were asked for and can be had */
    GPtrArray *groups;
    guint slots;
    int passes;
} Plan;

/* `core_wide` is as in Constants. */
Plan *plan_create(Pmus *pmus, bool core_wide);
void plan_destroy(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_destroy)

/* Adds a metric and the events that it needs. Where no core type can count them it returns false, and sets `obstacle`
 * to the reason, or to NULL when the CPU just lacks an event. */
bool plan_add_metric(Plan *plan, const char *name, const char **obstacle);

/* Forms the groups, after all events and metrics are added. Without `multiplex`, groups that would compete for counters
 * go in separate passes. */
void plan_arrange(Plan *plan, bool multiplex);

/* The constants to plan with: the times are not known yet, but will be. */
Constants plan_constants(const Plan *plan);
