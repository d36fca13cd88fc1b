#include "profile/scaling.h"

/* Samples that add up to less than the accounting by more than this have missed something. */
#define MOST_STRETCH 1.25

CpuTimes cpu_times_read(pid_t pid) {
    CpuTimes total = {0};
    g_autoptr(GArray) processes = process_tree(pid);
    for (guint i = 0; i < processes->len; i++) {
        TaskStatus status;
        Transfers transfers = {NAN, NAN, NAN, NAN};
        if (!process_status(g_array_index(processes, pid_t, i), &status)) {
            if (i == 0) return (CpuTimes){NAN, NAN, NAN, NAN, transfers};
            continue;
        }
        process_transfers(g_array_index(processes, pid_t, i), &transfers);
        total.user_s += status.user_s;
        total.kernel_s += status.kernel_s;
        total.faults += status.faults;
        transfers_add(&total.transfers, &transfers, 1);
    }
    return total;
}

static void settle_threads(Program *program, const Watch *watch, Profile *profile) {
    program_forget(program, INFINITY);
    g_ptr_array_extend_and_steal(profile->threads, g_steal_pointer(&program->ended));
    program->ended = g_ptr_array_new();
    profile->thread_count = program->thread_count;
    profile->process_count = program->process_count;
    profile->ready_s = program->ended_cpu_s > 0 ? program->ended_ready_s : NAN;
    profile->blocked_s = watch->blocked_s;
    profile->parallel_s = watch->parallel_s;
    profile->serial_s = watch->serial_s;
}

/* Outside the focus nothing counts, and what cannot be placed is shared out like what can. */
static void narrow_to_focus(const Aggregator *aggregator, bool sees_kernel, Profile *profile) {
    const double sampled_s = aggregator->user_s + aggregator->kernel_s;
    const double part = ratio(sampled_s, sampled_s + aggregator->unfocused_s);
    const double sighted_part = ratio(aggregator->sightings, aggregator->sightings + aggregator->unfocused_sightings);
    profile->own_s = aggregator->user_s;
    profile->kernel_s =
        sees_kernel ? aggregator->kernel_s : profile->kernel_s * (aggregator->sightings ? sighted_part : 0);
    profile->ready_s *= part;
    profile->page_faults = sees_kernel ? NAN : profile->page_faults * sighted_part;
    profile->reads = profile->writes = profile->read_bytes = profile->written_bytes = NAN;
    profile->unseen_s = 0;
}

Scales scale_to_cpu_times(const CpuTimes *times, Aggregator *aggregator, const Watch *watch, bool sees_kernel,
                          Profile *profile) {
    settle_threads(&aggregator->program, watch, profile);
    profile->window_s = times->window_s;
    profile->bucket_s = buckets_width_s(times->window_s);
    profile->page_faults = times->faults;
    profile->reads = times->transfers.reads;
    profile->read_bytes = times->transfers.read_bytes;
    profile->writes = times->transfers.writes;
    profile->written_bytes = times->transfers.written_bytes;

    /* The accounting misses children that were not waited for, and splits its total only as finely as the kernel's
     * tick. */
    const double sampled_s = aggregator->user_s + aggregator->kernel_s + aggregator->unfocused_s;
    const double cpu_s =
        fmax(times->user_s + times->kernel_s, fmax(sampled_s / MOST_STRETCH, aggregator->program.ended_cpu_s));
    const bool covered = sees_kernel && sampled_s * MOST_STRETCH >= cpu_s && aggregator->samples >= 20;
    const double kernel_part =
        covered
            ? ratio(aggregator->kernel_s, aggregator->user_s + aggregator->kernel_s)
            : fmin(ratio(times->kernel_s, times->user_s + times->kernel_s) + ratio(aggregator->crossing_s, cpu_s), 1);
    profile->kernel_s = cpu_s * kernel_part;
    profile->own_s = cpu_s - profile->kernel_s;
    Scales scales = {.user = fmin(ratio(profile->own_s, aggregator->user_s), MOST_STRETCH),
                     .kernel = fmin(ratio(profile->kernel_s, aggregator->kernel_s), MOST_STRETCH),
                     .kernel_sampled =
                         sees_kernel && (aggregator->kernel_s * 2 >= profile->kernel_s || aggregator->focus)};
    profile->unseen_s = fmax(profile->own_s - scales.user * aggregator->user_s, 0);
    if (profile->thread_count == 1) /* then the accounting bounds the time that it was blocked */
        profile->blocked_s = fmin(profile->blocked_s, fmax(times->window_s - cpu_s - fmax(profile->ready_s, 0), 0));
    scales.blocked = ratio(profile->blocked_s, watch->blocked_s);
    if (!aggregator->focus) return scales;
    narrow_to_focus(aggregator, sees_kernel, profile);
    scales.user = scales.kernel = 1;
    return scales;
}
