/* The gap between two Runs, split by an identity:
 *
 *     elapsed = instructions x cycles per instruction / clock x (CPU / user time) x (elapsed / CPU time)
 *
 * and the steps that explain it. */
#pragma once

#include "diagnose/counts/totals.h"

typedef enum {
    ASPECT_WORK,
    ASPECT_CPI,
    ASPECT_CLOCK,
    ASPECT_KERNEL,
    ASPECT_WAITING,
    ASPECT_PARALLELISM,
    ASPECT_KINDS,
} Aspect;

#define MOST_SMT_SLOWING 2.25 /* a sibling thread takes about half of the core at most */

#define UNEXPLAINED 0.3 /* of the gap: worth a list of candidates */

#define ASPECT(name) (1U << ASPECT_##name)

typedef struct {
    Run *result;
    const Totals *a, *b;
    const Totals *slow, *fast;
    double slow_time, fast_time; /* in the comparison's measure */
    bool shown;                  /* whether one side is really slower */
    bool same_machine;           /* both were measured here, in turns */
    bool by_events;              /* both are recordings of one counter, which stands in place of time */
    /* Aspects that the figures cannot tell apart each hold the share that they have together. */
    double shares[ASPECT_KINDS];
    bool isolated[ASPECT_KINDS];
} Gap;

/* Fills in the shares, and the comparison's factors. */
void gap_split(Gap *gap);

/* The share of the gap that the findings so far leave unexplained. */
double gap_left(const Gap *gap);

/* Half the 95% interval of the ratio of instructions, as a share; 0 unless one of them was estimated from replays. */
double gap_estimate_margin(const Totals *a, const Totals *b);

/* Whether a side's findings come from watching it run, and not from its totals. */
bool gap_was_examined(const Totals *side);

/* "a" or "b". */
const char *gap_side(const Gap *gap, const Totals *totals);

Difference *gap_add_difference(const Gap *gap, const char *name, const char *a, const char *b);

/* Each adds findings and differences. In this order, since direct evidence takes its share of the gap first. */
void explain_by_machines(const Gap *gap);
void explain_by_findings(const Gap *gap);
void explain_by_counts(const Gap *gap);
void explain_by_elimination(const Gap *gap);
void explain_by_profiles(const Gap *gap);

/* Puts first in the evidence how much longer the slower side spends at the finding's line, and on what; if both sides
 * have hot paths, and that is much of the gap. */
void gap_describe_line(const Gap *gap, Finding *finding);

/* Only the functions and lines whose time changed, which explain_by_profiles includes. */
void gap_find_shifts(const Gap *gap);
