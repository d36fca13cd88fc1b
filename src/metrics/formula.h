/* The expression language of metrics: that of Intel's, Arm's and Linux's tables, with one addition.
 *
 *     numbers and names   1e9, branch-misses, L1D.REPLACEMENT, #smt_on, cpu@uops_issued.any\,cmask\=1@
 *     operators           * /, then + -, then < > <= >= ==, then &, then |; a minus between names needs its spaces
 *     functions           min(a, b), max(a, b), d_ratio(a, b) (0 when b is 0), has_event(a)
 *     a if c else b       only the chosen side is needed
 *     a ?? b              the addition: a, or b where a lacks an input */
#pragma once

#include "base/base.h"

typedef struct Formula Formula;

/* NAN with neither name set is a number not known yet, or the result of dividing by zero. */
typedef struct {
    double number;
    const char *missing;    /* an input that could not be had */
    const char *impossible; /* an input that cannot be true */
} FormulaValue;

typedef struct {
    FormulaValue (*look_up)(void *context, const char *name);
    void *context;
    GPtrArray *used; /* look_up may append to it; what it appends for an abandoned alternative is removed again */
} FormulaInputs;

Formula *formula_parse(const char *text, GError **error);

/* Adds an owner, who must destroy it too. */
void formula_share(Formula *formula);
void formula_destroy(Formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Formula, formula_destroy)

/* Where a condition is NAN both sides are visited, so evaluating with NAN for each count finds what must be counted. */
FormulaValue formula_evaluate(const Formula *formula, const FormulaInputs *inputs);
