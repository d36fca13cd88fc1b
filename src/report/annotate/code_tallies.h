/* What a recording or a saved Run says about each instruction, in one form. */
#pragma once

#include "model/access_profile.h"
#include "report/reader.h"

/* Weights are the event's periods, or seconds. */
typedef struct {
    CodeAddress code;
    int64_t samples;
    double sampled; /* that landed here */
    double late;    /* of that, what belongs to whatever ran before */
    double blamed;  /* that is known to belong here */

    double whole_function; /* from a Run: all the time of the function that starts here */
    const Site *site;      /* from a Run: what replays saw; or NULL */

    int64_t taken, judged, mispredicted; /* from branch stacks */
    int64_t entered, left;               /* runs of straight code between two taken branches */

    int64_t timed, cycles; /* from memory samples */
    ServedBy level;
    int32_t level_votes;
} CodeTally;

typedef struct {
    const char *event;
    GHashTable *tallies; /* CodeTally, by its code */
    double total;
    bool counts_samples, knows_landings, moved;
} CodeTallies;

CodeTallies *code_tallies_create(const char *event);
void code_tallies_destroy(CodeTallies *tallies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeTallies, code_tallies_destroy)

/* Whether the sample names the instruction after the one that it is about, as an interrupt does. */
bool sample_is_late(const RecordedSample *sample);

void code_tallies_add_sample(CodeTallies *tallies, Recording *recording, const RecordedSample *sample);

/* The tallies point into the profile and the modules. */
CodeTallies *code_tallies_of_profile(const Profile *profile, Modules *modules);
