/* Loops whose instructions, branches and misses are known beforehand, on any CPU. */
#pragma once

#include "bench/buffer.h"
#include "bench/chain.h"
#include "model/machine.h"

enum { MOST_EXPECTATIONS = 10 };

/* For each step. `name` is one of counter_trials.c's events, or a top-down share. */
typedef struct {
    const char *name;
    double least, most;
} Expectation;

typedef struct {
    Buffer *buffer;
    Chain chain;
} LoopData;

typedef struct {
    const char *name;
    bool (*prepare)(LoopData *data, const Machine *machine, GError **error); /* or NULL */
    double (*run)(LoopData *data);                                           /* returns the steps; some tens of ms */
    bool estimated;                                                          /* it is also given to the main job */
    Expectation expectations[MOST_EXPECTATIONS];
} KnownLoop;

/* Ended by one with no name. */
extern const KnownLoop known_loops[];

void loop_data_clear(LoopData *data);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoopData, loop_data_clear)

/* Runs the loop of that name again and again, for long enough to be profiled. */
bool known_loop_repeat(const char *name, GError **error);
