#include "count/target.h"

#include "linux/sysroot.h"
#include "linux/tasks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const breakdown_names[] = {NULL, "cpu", "core", "socket", "thread"};

Target *target_create(Breakdown breakdown, bool inherit) {
    Target *target = g_new(Target, 1);
    *target = (Target){breakdown, g_array_new(false, false, sizeof(EventTarget)),
                       g_ptr_array_new_with_free_func(counted_part_schema.destroy),
                       g_array_new(false, false, sizeof(int)), inherit};
    return target;
}

void target_destroy(Target *target) {
    for (guint i = 0; i < target->cgroups->len; i++) close(g_array_index(target->cgroups, int, i));
    g_array_unref(target->cgroups);
    g_array_unref(target->event_targets);
    g_ptr_array_unref(target->parts);
    g_free(target);
}

static guint part_for(Target *target, const char *name, const char *cgroup) {
    FOR_EACH (const CountedPart, part, target->parts)
        if (g_strcmp0(part->name, name) == 0 && g_strcmp0(part->cgroup, cgroup) == 0) return part_index;
    CountedPart *part = schema_append(target->parts, &counted_part_schema);
    part->name = g_strdup(name);
    part->cgroup = g_strdup(cgroup);
    return target->parts->len - 1;
}

void target_add_thread(Target *target, pid_t thread) {
    for (guint i = 0; i < target->event_targets->len; i++)
        if (g_array_index(target->event_targets, EventTarget, i).thread == thread) return;
    g_autofree char *command = target->breakdown == BY_THREAD ? sysroot_read("/proc/%d/comm", thread) : NULL;
    g_autofree char *name = target->breakdown == BY_THREAD ? g_strdup_printf("%s-%d", command ?: "", thread) : NULL;
    const EventTarget event_target = {thread, -1, -1, part_for(target, name, NULL)};
    g_array_append_val(target->event_targets, event_target);
}

void target_add_process(Target *target, pid_t process) {
    g_autoptr(GArray) threads = process_threads(process);
    for (guint i = 0; i < threads->len; i++) target_add_thread(target, g_array_index(threads, pid_t, i));
}

static int64_t topology_number(int cpu, const char *file) {
    const int64_t number = sysroot_read_integer(0, CPU_ROOT "/cpu%d/topology/%s", cpu, file);
    return MAX(number, 0);
}

static char *part_name(Breakdown breakdown, int cpu) {
    switch (breakdown) {
    case BY_CPU: return g_strdup_printf("CPU%d", cpu);
    case BY_SOCKET: return g_strdup_printf("S%" PRId64, topology_number(cpu, "physical_package_id"));
    case BY_CORE:
        return g_strdup_printf("S%" PRId64 "-D%" PRId64 "-C%" PRId64, topology_number(cpu, "physical_package_id"),
                               topology_number(cpu, "die_id"), topology_number(cpu, "core_id"));
    default: return NULL;
    }
}

/* Where cgroups of the first version are mounted, perf events have a hierarchy of their own. */
static int open_cgroup(const char *name) {
    static const char *const roots[] = {"/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/", "/sys/fs/cgroup/"};
    int descriptor = -1;
    for (size_t i = 0; descriptor < 0 && i < G_N_ELEMENTS(roots); i++) {
        g_autofree char *path = sysroot_path("%s%s", g_str_has_prefix(name, "/sys/fs/cgroup") ? "" : roots[i], name);
        descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    return descriptor;
}

bool target_add_cpus(Target *target, const Cpus *cpus, const char *cgroup, GError **error) {
    const int descriptor = cgroup ? open_cgroup(cgroup) : -1;
    if (cgroup && descriptor < 0) return fail_errno(error, "cannot open the cgroup %s", cgroup);
    if (cgroup) g_array_append_val(target->cgroups, descriptor);
    for (EACH_CPU(cpu, cpus)) {
        g_autofree char *name = part_name(target->breakdown, cpu);
        const EventTarget event_target = {-1, cpu, descriptor, part_for(target, name, cgroup)};
        ((CountedPart *)target->parts->pdata[event_target.part])->cpus++;
        g_array_append_val(target->event_targets, event_target);
    }
    return true;
}

char **list_words(const char *list) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) pieces = g_strsplit(list ?: "", ",", -1);
    for (char **piece = pieces; *piece; piece++)
        if (*g_strstrip(*piece)) g_strv_builder_add(words, *piece);
    return g_strv_builder_end(words);
}

bool target_add_tasks(Target *target, const char *list, bool whole_process, GError **error) {
    g_auto(GStrv) words = list_words(list);
    if (list && !*words) return fail(error, "a list of ids is empty");
    for (char **word = words; *word; word++) {
        guint64 id;
        if (!g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT, &id, NULL))
            return fail(error, "'%s' is not a process or thread id", *word);
        if (!task_is_alive((pid_t)id, whole_process))
            return fail(error, "there is no %s %s", whole_process ? "process" : "thread", *word);
        if (whole_process)
            target_add_process(target, (pid_t)id);
        else
            target_add_thread(target, (pid_t)id);
    }
    return true;
}

bool any_task_lives(const char *list, bool whole_process) {
    g_auto(GStrv) words = list_words(list);
    for (char **word = words; *word; word++)
        if (task_is_alive((pid_t)strtol(*word, NULL, 10), whole_process)) return true;
    return false;
}

Cpus *cpus_chosen(const char *list, GError **error) {
    g_autoptr(Cpus) online = cpus_online();
    return list ? cpus_parse(list, online, error) : g_steal_pointer(&online);
}
