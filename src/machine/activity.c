#include "machine/activity.h"

#include "linux/clock.h"
#include "linux/sysroot.h"
#include "linux/tasks.h"
#include "machine/cgroup.h"
#include "machine/idle.h"
#include "machine/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* /proc/stat counts in hundredths of a second, so a share of fewer than these says little. */
enum { FEWEST_TICKS = 10 };

typedef struct {
    double busy, stolen, all;
} Ticks;

typedef struct {
    double time_s, throttled_s;
    double own_cpu_s; /* of cpuwhy and the program */
    Ticks allowed, siblings;
    int64_t thermal_throttles, swapped_pages, compaction_stalls;
} Totals;

struct Activity {
    Cpus *allowed, *siblings, *surveyed;
    char *cgroup;
    pid_t process;
    bool is_child;
    Totals before;
};

static Ticks ticks_of(char **stat_lines, const Cpus *cpus) {
    Ticks sum = {0};
    for (char **line = stat_lines; *line; line++) {
        unsigned cpu;
        double user, nice, system, idle, iowait, irq, softirq, steal;
        if (g_str_has_prefix(*line, "cpu ") ||
            sscanf(*line, "cpu%u %lf %lf %lf %lf %lf %lf %lf %lf", &cpu, &user, &nice, &system, &idle, &iowait, &irq,
                   &softirq, &steal) != 9 ||
            !cpus_has(cpus, cpu))
            continue;
        const double busy = user + nice + system + irq + softirq;
        sum = (Ticks){sum.busy + busy, sum.stolen + steal, sum.all + busy + steal + idle + iowait};
    }
    return sum;
}

static int64_t sum_of_known(int64_t a, int64_t b) {
    return a < 0 ? b : b < 0 ? a : a + b;
}

static int64_t count_thermal_throttles(const Cpus *cpus) {
    int64_t count = UNKNOWN;
    for (EACH_CPU(cpu, cpus)) {
        const int64_t core = sysroot_read_integer(UNKNOWN, CPU_ROOT "/cpu%d/thermal_throttle/core_throttle_count", cpu);
        if (core < 0) break;
        count = sum_of_known(count, core) +
                sysroot_read_integer(0, CPU_ROOT "/cpu%d/thermal_throttle/package_throttle_count", cpu);
    }
    return count;
}

static double usage_s(int who) {
    struct rusage usage = {0};
    getrusage(who, &usage);
    return usage.ru_utime.tv_sec + usage.ru_stime.tv_sec + (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

static bool is_child(pid_t process) {
    g_autofree char *status = sysroot_read("/proc/%d/status", process);
    return keyed_integer(status, "PPid") == getpid();
}

/* Once a child has been waited for, its time is in our own totals. Another process takes its time with it. */
static double own_cpu_s(const Activity *activity) {
    const double ours = usage_s(RUSAGE_SELF) + usage_s(RUSAGE_CHILDREN);
    TaskStatus status;
    if (process_status(activity->process, &status)) return ours + status.user_s + status.kernel_s;
    return activity->is_child || activity->process <= 0 ? ours : NAN;
}

static Totals read_totals(const Activity *activity) {
    g_autofree char *stat = sysroot_read("/proc/stat");
    g_autofree char *memory = sysroot_read("/proc/vmstat");
    g_auto(GStrv) lines = text_lines(stat);
    return (Totals){.time_s = now_s(),
                    .throttled_s = cgroup_throttled_s(activity->cgroup),
                    .own_cpu_s = own_cpu_s(activity),
                    .allowed = ticks_of(lines, activity->allowed),
                    .siblings = ticks_of(lines, activity->siblings),
                    .thermal_throttles = count_thermal_throttles(activity->surveyed),
                    .swapped_pages = sum_of_known(keyed_integer(memory, "pswpin"), keyed_integer(memory, "pswpout")),
                    .compaction_stalls = keyed_integer(memory, "compact_stall")};
}

Activity *activity_begin(const Machine *machine, pid_t process, const Cpus *occupied) {
    Activity *activity = g_new0(Activity, 1);
    activity->allowed = cpus_from_list(machine->allowed_cpus);
    activity->surveyed = cpus_from_list(machine->surveyed_cpus);
    const bool has_outsiders = machine_has_smt(machine) && cpus_count(occupied) < machine->threads;
    activity->siblings = has_outsiders ? cpus_with_siblings(occupied) : cpus_new();
    cpus_remove_all(activity->siblings, occupied);
    activity->process = process;
    activity->is_child = is_child(process);
    cgroup_cpu_quota(process, &activity->cgroup);
    activity->before = read_totals(activity);
    return activity;
}

static Ticks ticks_between(Ticks before, Ticks after) {
    return (Ticks){after.busy - before.busy, after.stolen - before.stolen, after.all - before.all};
}

static double share_of_ticks(double part, double whole) {
    return whole >= FEWEST_TICKS ? CLAMP(part / whole, 0, 1) : NAN;
}

int64_t activity_rise(int64_t before, int64_t after) {
    return before >= 0 && after >= before ? after - before : UNKNOWN;
}

static void note_idle_time(const Activity *activity, Machine *machine) {
    FOR_EACH (IdleState, state, machine->idle_states)
        state->during_s = idle_time_s(activity->surveyed, state_index) - state->since_boot_s;
    const IdleState *poll = machine_poll_state(machine);
    if (poll && poll->during_s >= 0)
        machine->during.polling_share =
            fmin(1, ratio(poll->during_s, machine->during.seconds * cpus_count(activity->surveyed)));
}

void activity_end(Activity *activity, Machine *machine) {
    const Totals before = activity->before, after = read_totals(activity);
    const Ticks allowed = ticks_between(before.allowed, after.allowed);
    const Ticks siblings = ticks_between(before.siblings, after.siblings);
    During *during = &machine->during;
    during->seconds = after.time_s - before.time_s;
    during->throttled_s = after.throttled_s - before.throttled_s;
    during->steal_share = share_of_ticks(allowed.stolen, allowed.busy + allowed.stolen);
    const double busy_cpus = share_of_ticks(allowed.busy, allowed.all) * cpus_count(activity->allowed);
    const double other_cpus = busy_cpus - (after.own_cpu_s - before.own_cpu_s) / during->seconds;
    during->other_cpus = other_cpus < 0 ? 0 : other_cpus;
    during->sibling_busy_share = share_of_ticks(siblings.busy, siblings.all);
    during->thermal_throttles = activity_rise(before.thermal_throttles, after.thermal_throttles);
    during->swapped_pages = activity_rise(before.swapped_pages, after.swapped_pages);
    during->compaction_stalls = activity_rise(before.compaction_stalls, after.compaction_stalls);
    note_idle_time(activity, machine);
    g_free(activity->allowed);
    g_free(activity->siblings);
    g_free(activity->surveyed);
    g_free(activity->cgroup);
    g_free(activity);
}
