#include "machine/cgroup.h"

#include "linux/sysroot.h"
#include "machine/cpus.h"
#include "machine/text.h"

#include <stdio.h>
#include <string.h>

/* Lines are "ID:CONTROLLERS:PATH". A controller that version 1 does not claim belongs to version 2, which lists none.
 */
static char *group_of(const char *process, const char *controller, bool *unified) {
    g_autofree char *text = sysroot_read("%s/cgroup", process);
    g_auto(GStrv) lines = text_lines(text);
    g_autofree char *in_unified = NULL;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) != 3) continue;
        if (text_has_word(fields[1], controller)) return g_strdup(fields[2]);
        if (!*fields[1] && !in_unified) in_unified = g_strdup(fields[2]);
    }
    *unified = true;
    return g_steal_pointer(&in_unified) ?: g_strdup("/");
}

/* Where the hierarchy is mounted. In a container the mount may start at an inner group, which is taken off `group`. */
static char *mount_of(const char *controller, bool unified, const char **group) {
    g_autofree char *text = sysroot_read("/proc/self/mountinfo");
    g_auto(GStrv) lines = text_lines(text);
    for (char **line = lines; *line; line++) {
        const char *type = strstr(*line, unified ? " - cgroup2 " : " - cgroup ");
        if (!type || (!unified && !text_has_word(type, controller))) continue;
        g_auto(GStrv) fields = g_strsplit(*line, " ", 6);
        if (g_strv_length(fields) < 6 || strstr(*line, "\\ ")) continue; /* an escape that is cut short */
        g_autofree char *start = g_strcompress(fields[3]);
        if (g_str_has_prefix(*group, start)) *group += strlen(start);
        return g_strcompress(fields[4]);
    }
    return g_build_filename("/sys/fs/cgroup", unified ? NULL : controller, NULL);
}

GPtrArray *cgroup_lineage(pid_t process, const char *controller) {
    g_autofree char *directory = process_directory(process);
    bool unified = false;
    g_autofree char *group = group_of(directory, controller, &unified);
    const char *below = group;
    g_autofree char *mount = mount_of(controller, unified, &below);
    GPtrArray *lineage = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lineage, g_canonicalize_filename(mount, "/"));
    g_auto(GStrv) names = g_strsplit(below, "/", 64);
    for (char **name = names; *name && !strstr(*name, ".."); name++) /* ".." is outside our namespace */
        if (**name) g_ptr_array_insert(lineage, 0, g_build_filename(lineage->pdata[0], *name, NULL));
    return lineage;
}

static double quota_of(const char *group) {
    g_autofree char *limit = sysroot_read("%s/cpu.max", group);
    double quota_us = 0, period_us = 0;
    if (!limit) {
        quota_us = sysroot_read_integer(0, "%s/cpu.cfs_quota_us", group);
        period_us = sysroot_read_integer(0, "%s/cpu.cfs_period_us", group);
    } else if (sscanf(limit, "%lf %lf", &quota_us, &period_us) != 2) {
        return NAN;
    }
    return quota_us > 0 && period_us > 0 ? quota_us / period_us : NAN;
}

double cgroup_cpu_quota(pid_t process, char **group) {
    g_autoptr(GPtrArray) lineage = cgroup_lineage(process, "cpu");
    const char *tightest = lineage->pdata[0];
    double least = NAN;
    FOR_EACH (const char, directory, lineage) {
        const double quota = quota_of(directory);
        if (isnan(quota) || quota >= least) continue;
        least = quota;
        tightest = directory;
    }
    if (group) *group = g_strdup(tightest);
    return least;
}

double cgroup_throttled_s(const char *group) {
    g_autofree char *stat = sysroot_read("%s/cpu.stat", group);
    const int64_t us = keyed_integer(stat, "throttled_usec"), ns = keyed_integer(stat, "throttled_time");
    return us >= 0 ? us * 1e-6 : ns >= 0 ? ns * 1e-9 : NAN;
}

int64_t cgroup_memory_limit(pid_t process) {
    const int64_t none = INT64_C(1) << 62; /* version 1 writes "no limit" as a number above this */
    g_autoptr(GPtrArray) lineage = cgroup_lineage(process, "memory");
    int64_t least = none;
    FOR_EACH (const char, directory, lineage) {
        const int64_t old_style = sysroot_read_integer(none, "%s/memory.limit_in_bytes", directory);
        const int64_t limit = sysroot_read_integer(old_style, "%s/memory.max", directory);
        if (limit > 0) least = MIN(least, limit);
    }
    return least < none ? least : UNKNOWN;
}
