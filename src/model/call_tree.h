/* Stacks merged from the root down: what a flame graph shows. */
#pragma once

#include "base/schema.h"

enum { CALL_TREE_MOST_NODES = 2000 };

typedef struct {
    int64_t depth; /* 0 for a root */
    char *function;
    char *module;  /* without its directory, or NULL */
    double total;  /* in and below it */
    double before; /* in a diff, the first side's total; else NAN */
} CallNode;

typedef struct {
    char *unit;       /* "s", or the name of the event whose periods are added up */
    GPtrArray *nodes; /* CallNode: each is followed by its callees, in order of name */
} CallTree;

extern const Schema call_node_schema, call_tree_schema;

typedef struct {
    const char *function, *module;
} CallName;

typedef struct CallTreeBuilder CallTreeBuilder;

CallTreeBuilder *call_tree_begin(void);

/* The outermost frame comes first. The names must last until the builder is finished. */
void call_tree_add(CallTreeBuilder *builder, const CallName *frames, size_t depth, double amount);

/* Keeps the largest nodes, and frees the builder. What the others held still counts in their callers' totals. */
CallTree *call_tree_finish(CallTreeBuilder *builder, const char *unit);

/* The second tree's totals beside the first's, matched by the names of functions. NULL unless both are there, in one
 * unit. */
CallTree *call_tree_compare(const CallTree *before, const CallTree *after);
