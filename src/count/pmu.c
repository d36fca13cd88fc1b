#include "count/pmu.h"

#include "count/cpu_identity.h"
#include "formats/vendor/tables.h"
#include "linux/sysroot.h"

#include <inttypes.h>
#include <string.h>

static void pmu_destroy(void *record) {
    Pmu *pmu = record;
    if (pmu->catalog) catalog_destroy(pmu->catalog);
    g_free(pmu->cpus);
    g_free(pmu->cpu);
    g_free(pmu->name);
    g_free(pmu);
}

static Pmu *pmu_load(Pmus *pmus, const char *name) {
    Pmu *pmu = g_hash_table_lookup(pmus->loaded, name);
    if (pmu) return pmu;
    const int64_t type = sysroot_read_integer(UNKNOWN, PMU_DIRECTORY "/%s/type", name);
    g_autofree char *cpus =
        sysroot_read(PMU_DIRECTORY "/%s/cpumask", name) ?: sysroot_read(PMU_DIRECTORY "/%s/cpus", name);
    pmu = g_new(Pmu, 1);
    *pmu =
        (Pmu){g_strdup(name), type == UNKNOWN ? PERF_TYPE_RAW : type, cpus_from_list(cpus), .listed = type != UNKNOWN};
    g_hash_table_insert(pmus->loaded, pmu->name, pmu);
    return pmu;
}

static bool is_core(const char *name) {
    if (g_str_has_prefix(name, "uncore_")) return false; /* a server has hundreds */
    g_autofree char *cpus = sysroot_read(PMU_DIRECTORY "/%s/cpus", name);
    return g_str_equal(name, "cpu") || (cpus && *cpus);
}

Pmus *pmus_create(void) {
    Pmus *pmus = g_new(Pmus, 1);
    *pmus = (Pmus){sysroot_list(PMU_DIRECTORY), g_ptr_array_new(), g_ptr_array_new(),
                   g_hash_table_new_full(g_str_hash, g_str_equal, NULL, pmu_destroy),
                   g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    FOR_EACH (const char, name, pmus->names)
        if (is_core(name)) g_ptr_array_add(pmus->cores, pmu_load(pmus, name));
    if (!pmus->cores->len) g_ptr_array_add(pmus->cores, pmu_load(pmus, "cpu"));
    FOR_EACH (Pmu, core, pmus->cores) {
        if (core->listed) core->cpu = cpu_identity(MAX(cpus_first(core->cpus), 0));
        core->catalog = catalog_create(core->cpu, pmus->cores->len > 1 ? core->name : "");
        g_ptr_array_add(pmus->catalogs, core->catalog);
    }
    return pmus;
}

void pmus_destroy(Pmus *pmus) {
    g_ptr_array_unref(pmus->names);
    g_ptr_array_unref(pmus->cores);
    g_ptr_array_unref(pmus->catalogs);
    g_hash_table_unref(pmus->health);
    g_hash_table_unref(pmus->loaded);
    g_free(pmus);
}

bool pmus_load_tables(Pmus *pmus, const char *directory, GPtrArray *warnings, GError **error) {
    int used = 0;
    FOR_EACH (Pmu, core, pmus->cores) {
        if (!core->cpu) core->cpu = cpu_identity(0);
        const int tables = vendor_tables_load(directory, core->cpu, core->catalog, warnings, error);
        if (tables < 0) return false;
        used += tables;
    }
    return used || fail(error, "%s has no table for this CPU (%s)", directory,
                        ((Pmu *)pmus->cores->pdata[0])->cpu ?: "unknown");
}

static bool is_instance(const char *name, const char *of) {
    if (!g_str_has_prefix(name, of)) return false;
    const char *rest = name + strlen(of);
    return !*rest || (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

GPtrArray *pmus_named(Pmus *pmus, const char *name) {
    GPtrArray *found = g_ptr_array_new();
    if (g_str_equal(name, "cpu")) {
        FOR_EACH (Pmu, core, pmus->cores)
            if (core->listed) g_ptr_array_add(found, core);
        return found;
    }
    FOR_EACH (const char, each, pmus->names)
        if (is_instance(each, name) ||
            (g_str_has_prefix(each, "uncore_") && is_instance(each + strlen("uncore_"), name)))
            g_ptr_array_add(found, pmu_load(pmus, each));
    return found;
}

char *pmu_event_file(const Pmu *pmu, const char *event, const char *suffix) {
    if (!pmu->listed || strchr(event, '/')) return NULL;
    g_autofree char *lower = g_ascii_strdown(event, -1);
    return sysroot_read(PMU_DIRECTORY "/%s/events/%s%s", pmu->name, lower, suffix)
               ?: sysroot_read(PMU_DIRECTORY "/%s/events/%s%s", pmu->name, event, suffix);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name) {
    if (g_str_equal(name, "config")) return &attr->config;
    if (g_str_equal(name, "config1")) return &attr->config1;
    return g_str_equal(name, "config2") ? &attr->config2 : NULL;
}

static char *format_of(const Pmu *pmu, const char *term) {
    if (config_word(&(struct perf_event_attr){0}, term)) return g_strconcat(term, ":0-63", NULL);
    return sysroot_read(PMU_DIRECTORY "/%s/format/%s", pmu->name, term);
}

bool pmu_has_term(const Pmu *pmu, const char *term) {
    g_autofree char *format = format_of(pmu, term);
    return format;
}

static bool fail_for_term(const Pmu *pmu, const char *term, GError **error) {
    g_autoptr(GPtrArray) terms = sysroot_list(PMU_DIRECTORY "/%s/format", pmu->name);
    g_ptr_array_add(terms, NULL);
    g_autofree char *known = g_strjoinv(", ", (char **)terms->pdata);
    return fail(error, "%s has no event or term '%s' (its terms: %s)", pmu->name, term, *known ? known : "config");
}

/* A format such as config:0-7,32-35, written like a list of CPUs, takes the value's bits from the lowest up. */
bool pmu_set_term(const Pmu *pmu, const char *term, uint64_t value, struct perf_event_attr *attr, GError **error) {
    g_autofree char *format = format_of(pmu, term);
    if (!format) return fail_for_term(pmu, term, error);
    char *after_word = format;
    __u64 *word = config_word(attr, strsep(&after_word, ":"));
    uint64_t rest = value;
    g_autoptr(Cpus) bits = cpus_from_list(after_word);
    if (!word || cpus_last(bits) > 63)
        return fail(error, "%s keeps '%s' in %s, which cpuwhy cannot set", pmu->name, term, format);
    for (EACH_CPU(bit, bits)) {
        *word = (*word & ~(1ULL << bit)) | (rest & 1) << bit;
        rest >>= 1;
    }
    return !rest || fail(error, "%#" PRIx64 " is too large for %s's '%s'", value, pmu->name, term);
}
