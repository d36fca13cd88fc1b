#include "profile/scaling.h"

/* Samples that add up to less than the accounting by more than this have missed something. */
#define MOST_STRETCH 1.25
#define SLOWEST_TICK_HZ 100.0

enum { THREADS_KEPT = 64, FEWEST_SAMPLES = 20 };

static int busier_first(const void *a, const void *b) {
    return larger_first((*(ThreadUse *const *)a)->cpu_s, (*(ThreadUse *const *)b)->cpu_s);
}

static void settle_threads(const Aggregator *aggregator, Profile *profile) {
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    FOR_EACH_VALUE (ThreadUse, use, aggregator->threads) g_ptr_array_add(threads, use);
    g_ptr_array_sort(threads, busier_first);
    for (guint i = 0; i < MIN(threads->len, THREADS_KEPT); i++)
        g_ptr_array_add(profile->threads, schema_copy(&thread_use_schema, threads->pdata[i]));
    profile->ready_s = aggregator->running_s > 0 ? aggregator->ready_s : NAN;
}

static void note_totals(const CpuTimes *times, Profile *profile) {
    profile->window_s = times->window_s;
    profile->bucket_s = buckets_width_s(times->window_s);
    profile->page_faults = times->faults;
    profile->reads = times->transfers.reads;
    profile->read_bytes = times->transfers.read_bytes;
    profile->writes = times->transfers.writes;
    profile->written_bytes = times->transfers.written_bytes;
}

/* The accounting splits its total by where the kernel's tick falls. Samples are more, so they decide, but only within
 * the accounting's own margin of error. */
static double kernel_part_of(const CpuTimes *times, const Aggregator *aggregator, double cpu_s, bool covered) {
    const double accounted = ratio(times->kernel_s, times->user_s + times->kernel_s),
                 crossing = ratio(aggregator->crossing_s, cpu_s);
    if (!covered) return fmin(accounted + crossing, 1);
    const double sampled = ratio(aggregator->kernel_s, aggregator->user_s + aggregator->kernel_s);
    const double margin = 1 / sqrt(SLOWEST_TICK_HZ * cpu_s);
    return isnan(times->kernel_s) ? sampled : CLAMP(sampled, accounted - margin, accounted + crossing + margin);
}

static double brief_seconds(const Aggregator *aggregator, Coverage coverage, double cpu_s, double sampled_s) {
    const bool takes_the_rest =
        aggregator->brief_s > 0 && !coverage.sees_brief && coverage.sees_kernel && !coverage.left_alone;
    const double rest_s = fmax(cpu_s - sampled_s, 0);
    return takes_the_rest ? rest_s : fmin(aggregator->brief_s, rest_s);
}

/* The program was idle for no longer than its CPU time leaves. A wait for a lock while others ran cost time only as far
 * as there was a CPU for it. */
static void scale_waits(const Aggregator *aggregator, int cpus, double cpu_s, Scales *scales, Profile *profile) {
    const double least_busy_s = profile->parallel_s > 0.1 * profile->serial_s
                                    ? cpu_s / cpus
                                    : fmax(cpu_s - (cpus - 1) * profile->parallel_s, 0);
    const double idle_s = fmin(aggregator->idle_s, fmax(profile->window_s - least_busy_s, 0)),
                 busy_s = profile->window_s - idle_s;
    double beside_s = 0;
    FOR_EACH_VALUE (const Activity, activity, aggregator->activities) beside_s += activity->beside_s;
    scales->idle = ratio(idle_s, aggregator->idle_s);
    scales->locked_out = CLAMP(ratio(cpus * busy_s - fmax(cpu_s, busy_s), beside_s), 0, 1);
    profile->blocked_s = idle_s + scales->locked_out * beside_s;
}

/* Outside the focus nothing counts, and what cannot be placed is shared out like what can. */
static void narrow_to_focus(const Aggregator *aggregator, bool sees_kernel, Scales *scales, Profile *profile) {
    const double sampled_s = aggregator->user_s + aggregator->kernel_s;
    const double part = ratio(sampled_s, sampled_s + aggregator->unfocused_s);
    const double sighted_part = ratio(aggregator->sightings, aggregator->sightings + aggregator->unfocused_sightings);
    profile->own_s = aggregator->user_s + aggregator->brief_s;
    profile->kernel_s = scales->kernel_s =
        sees_kernel ? aggregator->kernel_s : profile->kernel_s * (aggregator->sightings ? sighted_part : 0);
    profile->brief_s = aggregator->brief_s;
    profile->ready_s *= part;
    profile->page_faults = sees_kernel ? NAN : profile->page_faults * sighted_part;
    profile->reads = profile->writes = profile->read_bytes = profile->written_bytes = NAN;
    profile->unseen_s = 0;
    scales->user = scales->kernel = scales->brief = 1;
}

/* The accounting misses children that were not waited for. Brief processes are taken to spend in the kernel what the
 * samples of the others leave over, or else as much as those do. */
Scales scale_to_cpu_times(const CpuTimes *times, Aggregator *aggregator, Coverage coverage, Profile *profile) {
    settle_threads(aggregator, profile);
    note_totals(times, profile);
    const double sampled_s = aggregator->user_s + aggregator->kernel_s + aggregator->unfocused_s;
    const double cpu_s = fmax(times->user_s + times->kernel_s, fmax(sampled_s / MOST_STRETCH, aggregator->running_s));
    profile->brief_s = brief_seconds(aggregator, coverage, cpu_s, sampled_s);
    const double rest_s = cpu_s - profile->brief_s;
    const bool covered =
        coverage.sees_kernel && sampled_s * MOST_STRETCH >= rest_s && aggregator->samples >= FEWEST_SAMPLES;
    const bool mixed = profile->brief_s > 0.05 * cpu_s;
    profile->kernel_s = cpu_s * kernel_part_of(times, aggregator, cpu_s, covered && !mixed);
    profile->own_s = cpu_s - profile->kernel_s;
    Scales scales = {.brief = ratio(profile->brief_s, aggregator->brief_s)};
    scales.kernel_s =
        rest_s * (covered && mixed ? ratio(aggregator->kernel_s, sampled_s) : ratio(profile->kernel_s, cpu_s));
    scales.user = fmin(ratio(rest_s - scales.kernel_s, aggregator->user_s), MOST_STRETCH);
    scales.kernel = fmin(ratio(scales.kernel_s, aggregator->kernel_s), 2);
    scales.kernel_sampled = coverage.sees_kernel && (aggregator->kernel_s * 2 >= scales.kernel_s || aggregator->focus);
    profile->unseen_s = fmax(rest_s - scales.kernel_s - scales.user * aggregator->user_s, 0);
    buckets_export(&aggregator->cpu_timeline, profile->window_s, ratio(cpu_s, aggregator->running_s),
                   profile->cpu_timeline);
    scale_waits(aggregator, coverage.cpus, cpu_s, &scales, profile);
    if (aggregator->focus) narrow_to_focus(aggregator, coverage.sees_kernel, &scales, profile);
    return scales;
}
