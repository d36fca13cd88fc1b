/* Who calls whom, from the array that fold_by_function gives. */
#pragma once

#include "report/fold.h"

/* What a tree's totals are in: each period counts for `scale` of `unit`. */
typedef struct {
    const char *unit;
    double scale;
} CallMeasure;

CallTree *calls_from_roots(const GPtrArray *stacks, CallMeasure measure);

/* A tree rooted at the functions of that name, of what calls them or of what they call. Fails, offering the nearest
 * names, if there are none. With no name, the callers' tree is rooted at wherever samples fell. */
CallTree *calls_around(const GPtrArray *stacks, const char *name, bool callers, CallMeasure measure, GError **error);

typedef void (*FoldedLinePrinter)(void *context, const char *line);

/* Each stack as "command;outermost;...;innermost NUMBER": its samples, or else its period. */
void calls_print_folded(const GPtrArray *stacks, bool by_samples, FoldedLinePrinter print, void *context);

typedef struct {
    enum { FOLDED_PLAIN, FOLDED_PERCENT, FOLDED_SAMPLES, FOLDED_PERIOD } value;
    bool from_leaves;
} FoldedStyle;

/* As perf does it: a line " SHARE SAMPLES COMMAND", and then that command's stacks as "VALUE outermost;...;innermost".
 */
void calls_print_by_command(GPtrArray *stacks, FoldedStyle style, FoldedLinePrinter print, void *context);
