/* What the rules share. Each rule claims time for its cause; claims on one cause add up to a finding, which the rule of
 * the largest then explains. */
#pragma once

#include "base/units.h"
#include "model/run.h"

typedef struct Rule Rule;

typedef struct {
    const Rule *rule;
    double seconds;
    Confidence confidence;
    const Place *where;
    const Loop *loop; /* these three may be NULL */
    const Site *site;
    const ActivityUse *activity;
} Attribution;

typedef struct {
    const Run *run;
    const Profile *profile;
    const Costs *costs;
    Geometry geometry;
    double clock_hz;
    bool in_vm;
    double total_s;
    GArray *attributions;
} Diagnosis;

/* A loop's time is shared out in this order, each stage taking from what the ones before have left. */
typedef enum {
    STAGE_WAITS,  /* stalls that the samples themselves point at: other cores, memory, mispredicts */
    STAGE_CORE,   /* limits that the simulated core shows */
    STAGE_EXCESS, /* work that need not be done */
    STAGE_COUNT,
} Stage;

/* A loop, and the part of it that is not yet claimed. */
typedef struct {
    const Loop *loop;
    double seconds;
    double cycles; /* of an iteration; as simulated unless `measured` */
    bool measured;
    double ceiling_s; /* excess work ranks below any notable stall in the same loop */
} Remainder;

struct Rule {
    const char *cause;
    Stage stage;
    void (*attribute_loop)(Diagnosis *diagnosis, const Remainder *left); /* either of these may be NULL */
    void (*attribute_run)(Diagnosis *diagnosis);
    void (*explain)(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding);
};

/* Ended by NULL. */
extern const Rule *const rules[];

/* The site may be NULL. */
void attribute_site(Diagnosis *diagnosis, const Rule *rule, const Loop *loop, const Site *site, double seconds,
                    Confidence confidence);

/* Claims every activity of a kind. */
void attribute_activities(Diagnosis *diagnosis, const Rule *rule, ActivityKind kind);

double activity_seconds(const Profile *profile, ActivityKind kind);

/* The time that so many of the simulated core's cycles an iteration stand for. If the loop was measured to be faster
 * than the simulation, they shrink to fit; if slower, the difference stays unexplained. */
double core_seconds(const Remainder *left, double cycles);

#define LONG_CHAIN_CYCLES 4.0

/* Whether its critical path is clearly longer than the execution units need. */
bool is_paced_by_chain(const Loop *loop);

/* The time that the loop's own work accounts for, allowing for a busy sibling thread. */
double working_seconds(const Remainder *left, double work_cycles);

/* Adds "An iteration of 5 instructions takes 18 cycles, where about 1 would do.", as far as it is known. */
void describe_pace(const Loop *loop, double unhindered_cycles, Finding *finding);

#define advise(finding, ...) ((finding)->advice = g_strdup_printf(__VA_ARGS__))

/* Says what would settle a claim that is merely possible. */
void name_settling_test(const Attribution *attribution, Finding *finding, const char *test);
