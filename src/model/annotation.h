/* One function, instruction by instruction. */
#pragma once

#include "model/finding.h"

/* Shares are of the function's own time. */
typedef struct {
    uint64_t offset; /* in the module */
    char *text;
    char *refers_to;      /* the function or variable that it names, or NULL */
    double share;         /* that it is to blame for */
    double sampled_share; /* that landed on it; NAN if the Run does not say */
    uint64_t target;      /* of a jump inside the function, or 0 */
    bool closes_loop;
    Place *where;     /* its line of source, when that is not the line of the instruction above; or NULL */
    GPtrArray *notes; /* phrases */
} ListedInstruction;

typedef struct Annotation Annotation;
struct Annotation {
    Place *where; /* of its first instruction */
    char *event;
    double share;    /* of all the program's samples of that event */
    int64_t samples; /* UNKNOWN for a saved Run */
    Source source;
    bool moved;              /* the samples were imprecise, and have been moved back */
    GPtrArray *instructions; /* ListedInstruction, in order of address */
};

extern const Schema listed_instruction_schema, annotation_schema;
