/* What is known about one kind of core: its events' encodings and its metrics. It starts from data/metrics/ and
 * data/events/, and vendors' tables can add to it. */
#pragma once

#include "metrics/formula.h"

/* Its strings are never freed and its formula is shared, so that a copy of the built-in ones costs little. */
typedef struct {
    const char *name;    /* in lower case */
    const char *title;   /* for people; NULL for a term that only other formulas use */
    const char *meaning; /* a sentence */
    const char *unit;    /* as a Metric's */
    const char *text;    /* of the formula */
    Formula *formula;
    double scale;       /* from the formula's value, which other formulas see, to the unit */
    double low, high;   /* the normal range; NAN where it is open */
    double least, most; /* what is possible; NAN where it is open */
    const char *sets;   /* the names that select it along with others, separated by ';' */
    const char *parent; /* in the top-down tree: "" at level 1, NULL outside the tree */
    bool optional;      /* few CPUs have it */
    bool built_in, from_table;
} MetricDefinition;

typedef struct {
    char *name;  /* in lower case */
    char *pmu;   /* NULL for the core's own */
    char *terms; /* event=0x3c,umask=0x2 */
    char *meaning;
} EventDefinition;

typedef struct {
    const char *core_type; /* interned: its PMU on a hybrid CPU, otherwise "" */
    const char *family;    /* NULL for a CPU with no built-in events */
    GPtrArray *metrics, *events;
    GHashTable *metric_index, *event_index;
} Catalog;

/* `cpu` is as perf writes it: GenuineIntel-6-55-7, AuthenticAMD-25-1-1, or Arm's MIDR as 0x00000000410fd0c0. With NULL
 * there are only the formulas that hold on any CPU. */
Catalog *catalog_create(const char *cpu, const char *core_type);
void catalog_destroy(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_destroy)

/* The shared catalog for an unknown CPU. */
const Catalog *catalog_generic(void);

/* Names match in any case, and with or without perf's "tma_". NULL when there is none. */
MetricDefinition *catalog_metric(const Catalog *catalog, const char *name);
const EventDefinition *catalog_event(const Catalog *catalog, const char *name);

/* Creates a metric, or gives one that exists a formula to try before its own. NULL if the formula does not parse. */
MetricDefinition *catalog_define_metric(Catalog *catalog, const char *name, const char *formula, GError **error);
void catalog_define_event(Catalog *catalog, const char *name, const char *pmu, const char *terms, const char *meaning);

/* Its depth in the top-down tree, from 1; or 0. */
int catalog_level(const Catalog *catalog, const MetricDefinition *metric);

/* Appends the names of the metrics that a word selects, and says whether there are any. The word is a metric, a set, or
 * TopdownL1 to TopdownL6, which is the tree down to that level. */
bool catalog_select(const Catalog *catalog, const char *word, GPtrArray *names);

/* Whether a pattern from a vendor's map file, which may leave out the stepping, matches a CPU. */
bool cpu_matches(const char *pattern, const char *cpu);

bool definition_is_share(const MetricDefinition *metric);

/* "under 5", "0.7 or more"; NULL when it has no normal range. The caller frees it. */
char *definition_normal_range(const MetricDefinition *metric);
