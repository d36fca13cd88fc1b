/* A verdict: the cause, its cost, the place, the evidence and the fix. */
#pragma once

#include "base/schema.h"
#include "model/source.h"

typedef enum {
    CONFIDENCE_POSSIBLE, /* fits the evidence, which cannot settle it */
    CONFIDENCE_LIKELY,
    CONFIDENCE_SHOWN, /* measured directly */
} Confidence;

extern const char *const confidence_names[];

#define NOTABLE_SHARE 0.1 /* a smaller finding is shown only on request, and fails no gate */

/* A place in the code. Stripped code has only a module and an offset. */
typedef struct {
    char *function;
    char *file;
    int64_t line;
    char *text; /* of the line, when the source was at hand */
    char *module;
    uint64_t offset;
    bool foreign; /* it has a file, but that is a library's or an installed program's */
} Place;

/* One of the places that add up to a finding. */
typedef struct {
    double share;
    Place *where;
} Contribution;

typedef struct {
    char *cause;  /* an id from data/causes.ini */
    char *title;  /* in place of the cause's own, or NULL */
    double share; /* of the run's time, or of a diff's gap; NAN when it has none */
    Source source;
    Confidence confidence;
    Place *where;        /* or NULL */
    GPtrArray *evidence; /* sentences */
    char *advice;
    char *settle;               /* the measurement that would settle a possible finding */
    double gain_low, gain_high; /* how many times as fast the run was with the fix; or with no low end, a bound */
    bool tried;                 /* a remedy was run, so diagnosing again cannot replace it */
    GPtrArray *places;          /* Contribution, largest first, when there are several */
} Finding;

extern const Schema place_schema, contribution_schema, finding_schema;

Finding *finding_add(GPtrArray *findings, const char *cause, double share, Confidence confidence);

/* The first with that cause, or NULL. */
Finding *finding_find(const GPtrArray *findings, const char *cause);

/* The finding's own title, or else that of its cause. */
const char *finding_title(const Finding *finding);

/* From the cause's section of data/causes.ini; NULL for an id that is no cause. */
const char *cause_text(const char *cause, const char *key);
const char *cause_title(const char *cause);

/* Whether the first is the second, or a kind of it. */
bool cause_is(const char *cause, const char *kind);

/* "main  app.c:12", or "libz.so.1+0x3f20" for stripped code. The caller frees it. */
char *place_label(const Place *place);

/* Whether it is in code that came with the system or from a package, as opposed to the user's own. */
bool place_is_installed(const Place *place);

/* "Python", "JavaScript", "Java", "Go", "Rust", "C++", "C" or "shell"; NULL if it has no file to go by. */
const char *place_language(const Place *place);

/* Whether two places are the same line or, with no line to go by, the same function or instruction. */
bool place_equal(const Place *a, const Place *b);

/* Text that is the same for two places just when they are equal. The caller frees it. */
char *place_key(const Place *place);
