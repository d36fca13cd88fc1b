/* What a loop that was written by hand does, going by its text. The languages spell these few things alike. */
#pragma once

#include "model/hot_path.h"

typedef struct {
    bool small;      /* a few lines, and none of them arithmetic beyond adding */
    bool seeks;      /* tests each element for equality with something that is no constant */
    bool orders;     /* tests which of two is the greater */
    bool shifts;     /* moves each element along by one */
    bool walks;      /* follows links */
    bool whole;      /* goes over a collection or a range, as opposed to until something happens */
    bool listed;     /* goes over a few items that are written out, and so cannot grow */
    bool triangular; /* its range depends on an outer loop's variable */
    bool hashed;     /* starts from a bucket, or probes slot after slot round a table */
} LoopShape;

/* For a path that has a loop. */
LoopShape loop_shape(const HotPath *path);
