/* libpfm4's headers carry their own copy of the kernel's, so nothing here may include linux/perf_event.h. */
#include "count/pfm.h"

#include "linux/libraries.h"
#include "linux/sysroot.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

/* Only the static build links the library. */
#pragma weak pfm_initialize
#pragma weak pfm_get_os_event_encoding
#pragma weak pfm_get_pmu_info
#pragma weak pfm_get_event_info
#pragma weak pfm_get_event_attr_info
#pragma weak pfm_get_event_next

static struct {
    bool tried, ready;
    typeof(pfm_initialize) *initialize;
    typeof(pfm_get_os_event_encoding) *get_os_event_encoding;
    typeof(pfm_get_pmu_info) *get_pmu_info;
    typeof(pfm_get_event_info) *get_event_info;
    typeof(pfm_get_event_attr_info) *get_event_attr_info;
    typeof(pfm_get_event_next) *get_event_next;
} pfm;

static bool load(void) {
    if (!sysroot_is_host()) return false; /* it asks the CPU itself what it is */
    if (pfm.tried) return pfm.ready;
    pfm.tried = true;
    void *library = library_load("libpfm.so.4");
#define BIND(function) \
    (pfm.function = library ? (typeof(pfm.function))dlsym(library, "pfm_" #function) : pfm_##function)
    pfm.ready = BIND(initialize) && BIND(get_os_event_encoding) && BIND(get_pmu_info) && BIND(get_event_info) &&
                BIND(get_event_attr_info) && BIND(get_event_next) && pfm.initialize() == PFM_SUCCESS;
    return pfm.ready;
}

static bool describe_core(pfm_pmu_t pmu, pfm_pmu_info_t *info) {
    *info = (pfm_pmu_info_t){.size = sizeof *info};
    return pfm.get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present && info->type == PFM_PMU_TYPE_CORE;
}

bool pfm_encode(const char *name, PfmEncoding *encoding) {
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};
    pfm_event_info_t event = {.size = sizeof event};
    if (!load() || pfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS ||
        pfm.get_event_info(request.idx, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return false;
    *encoding = (PfmEncoding){attr.type, attr.config, attr.config1, attr.config2,
                              describe_core(event.pmu, &(pfm_pmu_info_t){0})};
    return true;
}

static void visit_event(int index, void (*visit)(void *, const char *, const char *), void *context) {
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm.get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS) return;
    g_autofree char *name = g_ascii_strdown(event.name, -1);
    int masks = 0;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm.get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS || mask.type != PFM_ATTR_UMASK)
            continue;
        g_autofree char *suffix = g_ascii_strdown(mask.name, -1), *whole = g_strjoin(".", name, suffix, NULL);
        visit(context, whole, mask.desc);
        masks++;
    }
    if (!masks) visit(context, name, event.desc);
}

void pfm_each_event(void (*visit)(void *context, const char *name, const char *meaning), void *context) {
    for (pfm_pmu_t pmu = PFM_PMU_NONE; load() && pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info;
        if (!describe_core(pmu, &info)) continue;
        for (int index = info.first_event; index != -1; index = pfm.get_event_next(index))
            visit_event(index, visit, context);
    }
}
