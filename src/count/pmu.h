/* The machine's performance monitoring units, as sysfs describes them. */
#pragma once

#include "machine/cpus.h"
#include "metrics/catalog.h"

#include <linux/perf_event.h>

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

typedef struct {
    char *name;
    uint32_t type;
    Cpus *cpus;       /* a core type's CPUs, or one CPU for each instance of a shared device; may be empty */
    char *cpu;        /* a core's identity, as catalog_create takes it; NULL where unknown */
    Catalog *catalog; /* NULL unless this is a core's PMU */
    bool listed;      /* false for the core PMU that is assumed where sysfs shows none */
} Pmu;

typedef struct {
    GPtrArray *names;    /* of every PMU */
    GPtrArray *cores;    /* Pmu: one, or one for each core type */
    GPtrArray *catalogs; /* the cores' */
    GHashTable *loaded;  /* name -> Pmu */
    GHashTable *health;  /* core -> CoreHealth, once it has been tried */
    bool on_paper;       /* the kernel is never asked whether an event works */
} Pmus;

Pmus *pmus_create(void);
void pmus_destroy(Pmus *pmus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pmus, pmus_destroy)

/* Adds a vendor's tables to each core's catalog. Fails when none of them is for this CPU. */
bool pmus_load_tables(Pmus *pmus, const char *directory, GPtrArray *warnings, GError **error);

/* The PMUs that a name stands for: uncore_imc and imc are uncore_imc_0, uncore_imc_1 ..., and cpu is every core type.
 * The caller frees the array. */
GPtrArray *pmus_named(Pmus *pmus, const char *name);

/* The text of a file in the PMU's events/ directory, whose name may be in any case; or NULL. The caller frees it. */
char *pmu_event_file(const Pmu *pmu, const char *event, const char *suffix);

/* Puts a term's value in the bits that the PMU's format/ directory gives for it. */
bool pmu_set_term(const Pmu *pmu, const char *term, uint64_t value, struct perf_event_attr *attr, GError **error);
bool pmu_has_term(const Pmu *pmu, const char *term);
