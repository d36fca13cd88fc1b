/* The terms of data/glossary.ini, the causes and the metrics, as one dictionary. */
#pragma once

#include "base/schema.h"

typedef struct {
    char *name;
    char *kind;      /* "term", "cause" or "metric" */
    GPtrArray *also; /* its other names */
    char *text;
    char *advice;  /* of a cause */
    char *formula; /* of a metric */
    char *normal;  /* of a metric: its normal range */
    char *see;     /* how to measure or see it */
} Term;

extern const Schema term_schema;

/* Every Term: the glossary's, then the causes, then the metrics. */
GPtrArray *glossary_load(void);

/* The Terms with this name, whatever its case, punctuation or number; the array does not own them. */
GPtrArray *glossary_find(const GPtrArray *glossary, const char *name);

/* The Terms whose names are nearest to a mistyped one, or else contain it. */
GPtrArray *glossary_near(const GPtrArray *glossary, const char *name);
