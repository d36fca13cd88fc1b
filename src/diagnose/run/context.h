/* What the rules share. Each rule claims time for its cause; claims on one cause add up to a finding, which the rule of
 * the largest then explains. */
#pragma once

#include "base/patterns.h"
#include "base/units.h"
#include "diagnose/run/thresholds.h"
#include "model/run.h"

typedef struct Rule Rule;
typedef struct LoopModel LoopModel;

typedef struct {
    const Rule *rule;
    double seconds;
    Confidence confidence;
    const Place *where;
    const Loop *loop; /* these three may be NULL */
    const Site *site;
    const ActivityUse *activity;
    const HotPath *path; /* this and the next may be NULL too */
    const char *idiom;
    bool secondary;    /* it adds to its cause, but is not the place to name */
    const Rule *owner; /* the rule of a higher level that it is a consequence of, or NULL */
    bool borne_out;    /* by the samples, whether or not the traces were verified */
    double loop_gain;  /* how many times as fast the loop's model is with the fix; 0 unless the claim is the model's */
    double misfit;     /* then, the measured cycles over the nearest that the model can give; or NAN */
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
    GHashTable *owners; /* by place_key: the index of the attribution that has that place to itself, plus one */
} Diagnosis;

/* The questions, from the last that is asked to the first. A rule above the lowest level may own a place, and what the
 * lowest finds there is then only its evidence. */
typedef enum {
    IS_EFFICIENT, /* how well do the kernel and the CPU do it? */
    IS_NEEDED,    /* need this work be done? */
    IS_PARALLEL,  /* do the threads share it? */
    IS_RUNNING,   /* is it on a CPU at all? */
} Question;

/* Every `const Rule NAME_rule` in causes/ is found by the build. */
struct Rule {
    const char *cause;
    Question level;
    int order; /* among those that may own places: the more particular come first */
    void (*explain)(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding);

    /* The rest may be NULL. */
    void (*attribute_run)(Diagnosis *diagnosis);
    bool (*absorbs)(const Attribution *other);                      /* consequences that are at no place of its own */
    void (*attribute_loop)(Diagnosis *diagnosis, const Loop *loop); /* what the samples show by themselves */
    void (*demand)(const Diagnosis *diagnosis, LoopModel *model);   /* and what takes a model of the loop */
    /* The most time that the samples allow a site, to which the model gives `expected_s`. */
    double (*sampled_s)(const Diagnosis *diagnosis, const LoopModel *model, const Site *site, double expected_s);
    void (*amend)(const Diagnosis *diagnosis, Attribution *claim); /* one that the model has made for it */
};

/* Ended by NULL. */
extern const Rule *const rules[];

/* The site may be NULL, as is the result if there is no time. It lasts until the next attribution. */
Attribution *attribute_site(Diagnosis *diagnosis, const Rule *rule, const Loop *loop, const Site *site, double seconds,
                            Confidence confidence);

/* Claims every activity of a kind. */
void attribute_activities(Diagnosis *diagnosis, const Rule *rule, ActivityKind kind);

Attribution *attribute_activity(Diagnosis *diagnosis, const Rule *rule, const ActivityUse *activity);

/* NULL if the path's place has an owner, or there is no time. With most of the path's time the rule becomes its owner.
 * The result lasts until the next attribution. */
Attribution *attribute_path(Diagnosis *diagnosis, const Rule *rule, const HotPath *path, double seconds,
                            Confidence confidence);

/* Makes it the owner of its path's place, whatever its time. */
void take_over(Diagnosis *diagnosis, const Attribution *attribution);

/* NULL if the place has none. */
Attribution *owner_of(const Diagnosis *diagnosis, const Place *place);

static inline bool is_owned(const Diagnosis *diagnosis, const Place *place) {
    return owner_of(diagnosis, place);
}

/* Returns whether the place has an owner to take the time. */
bool add_to_owner(Diagnosis *diagnosis, const Place *place, double seconds);

/* The loop that replays found most of the path's time in, or NULL. */
const Loop *traced_loop_of(const Diagnosis *diagnosis, const HotPath *path);

/* Whether it is in one of these system calls, whose names are separated by spaces. */
bool activity_is_call(const ActivityUse *activity, const char *names);

double activity_seconds(const Profile *profile, ActivityKind kind);

/* The most of a loop's time that can be stalls: where its pace was measured, what it takes beyond its own work. */
double stalled_seconds(const Loop *loop);

/* Adds "An iteration of 5 instructions takes 18 cycles, where about 1 would do.", as far as it is known. The second
 * figure is with no stall of any kind, so it is the same in every finding about the loop. */
void describe_pace(const Loop *loop, Finding *finding);

#define advise(finding, ...) ((finding)->advice = g_strdup_printf(__VA_ARGS__))

/* With the text of this key in the cause's data, or of KEY.LANGUAGE where there is one for the finding's line. */
void advise_in_language(Finding *finding, const char *key);

/* Says what would settle a claim that is merely possible. */
void name_settling_test(const Attribution *attribution, Finding *finding, const char *test);
