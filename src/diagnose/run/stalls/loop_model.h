/* One iteration of a loop, as the cycles that it needs of each resource. The simulated core gives the first figures.
 * Each rule adds the demands that its fix would do away with, so a cause costs the difference between two timings. */
#pragma once

#include "diagnose/run/context.h"

typedef enum {
    RESOURCE_ISSUE,   /* the core's width and its units */
    RESOURCE_PATH,    /* what the critical path adds to that */
    RESOURCE_DIVIDER, /* this and the next work beside the path */
    RESOURCE_ASSISTS, /* for loads, stores and operands that take a slow way */
    RESOURCE_FLUSHES, /* after a wrong guess */
    RESOURCE_FILLS,   /* of lines, while the core goes on */
    RESOURCE_WAITS,   /* for lines and page walks, while it cannot */
    RESOURCE_COUNT,
} Resource;

typedef struct {
    const Rule *rule; /* NULL if no fix is known */
    const Site *site; /* or NULL */
    Resource resource;
    double cycles;
} Demand;

struct LoopModel {
    const Loop *loop;
    double seconds, cycles; /* that it is to explain; the second is of an iteration, and NAN unless measured */
    double totals[RESOURCE_COUNT];
    GArray *demands;
    double slowness; /* from -1 to 1: where in their ranges of error the costs lie */
};

/* The seconds are those of the loop's traced time that have no cause yet. */
void loop_model_init(LoopModel *model, const Loop *loop, double seconds);
void loop_model_deinit(LoopModel *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoopModel, loop_model_deinit)

/* For cycles that the simulated core left out. */
void loop_model_add(LoopModel *model, Demand demand);

/* For cycles that are part of its figures. */
void loop_model_mark(LoopModel *model, Demand demand);

/* For a fix that does away with this part of the instructions, and of the chains through them. */
void loop_model_mark_work(LoopModel *model, const Rule *rule, double part);

/* Where the samples show that a rule's demands are so many times what it said. */
void loop_model_correct(LoopModel *model, const Rule *rule, double factor);

/* Sets the slowness that comes nearest to the measured cycles. */
void loop_model_fit(LoopModel *model);

/* With the fixes of these rules, of which the last is NULL, as the list itself may be. */
double loop_model_cycles(const LoopModel *model, double slowness, const Rule *const *fixed);

/* How many times their estimate the cycles of a resource are taken to be. */
double resource_scale(Resource resource, double slowness);

/* The site that adds most to its critical path, or NULL. */
const Site *main_link_of(const Loop *loop);

/* Whether it is floating-point arithmetic. */
bool is_real_link(const Site *link);

/* The cycles by which its critical path is longer than any fix could make it. */
double chain_excess(const Loop *loop);

/* What is left of an iteration with nothing in its way, if its instructions need so many cycles of the units. */
double attainable_cycles(double instructions, double unit_cycles);
