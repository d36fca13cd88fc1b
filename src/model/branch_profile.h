/* The taken branches in a recording's branch stacks. */
#pragma once

#include "model/finding.h"

typedef struct {
    Place *from, *to;
    int64_t taken;
    int64_t mispredicted; /* UNKNOWN where the hardware does not say */
    double cycles;        /* since the taken branch before it, on average; NAN where the hardware does not say */
} TakenBranch;

typedef struct BranchProfile BranchProfile;
struct BranchProfile {
    Source source;
    int64_t samples, taken, mispredicted; /* in all; the last may be UNKNOWN */
    GPtrArray *hottest, *worst;           /* TakenBranch: the most often taken, and the most often mispredicted */
};

extern const Schema taken_branch_schema, branch_profile_schema;
