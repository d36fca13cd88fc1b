/* The nodes of the top-down tree that name a cause. */
#pragma once

#include "diagnose/counts/totals.h"

typedef struct {
    const char *metric, *cause;
    const char *within; /* the node of level 1 that it is a part of */
    double high;        /* below this share it is normal */
    Confidence confidence;
} TopdownNode;

/* The deepest first, since they say the most; ended by one with no metric. */
extern const TopdownNode topdown_nodes[];

/* Its share, or NAN. The deep nodes are estimates that can overlap, so none is given more than its level 1 has. */
double topdown_share(const Totals *totals, const TopdownNode *node);

/* Whether the findings name what a deeper node has said of the same time. */
bool topdown_is_refined(const GPtrArray *findings, const TopdownNode *node);
