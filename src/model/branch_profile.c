#include "model/branch_profile.h"

SCHEMA(taken_branch_schema, TakenBranch, OPTIONAL(TakenBranch, from, place_schema),
       OPTIONAL(TakenBranch, to, place_schema), FIELD(TakenBranch, taken), MAYBE(TakenBranch, mispredicted),
       MAYBE(TakenBranch, cycles));

SCHEMA(branch_profile_schema, BranchProfile, CHOICE(BranchProfile, source, source_names), FIELD(BranchProfile, samples),
       FIELD(BranchProfile, taken), MAYBE(BranchProfile, mispredicted),
       LIST(BranchProfile, hottest, taken_branch_schema), LIST(BranchProfile, worst, taken_branch_schema));
