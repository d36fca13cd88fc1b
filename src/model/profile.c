#include "model/profile.h"

const char *const method_names[] = {"accounting", "ptrace", "perf", NULL};

const char *const thread_role_frames[] = {
    NULL, "[garbage collector]",    "[just-in-time compiler]", "[runtime's housekeeping]",
    NULL, "[no line could be read]"};

const char *const activity_names[] = {"allocating", "calling", "locking",  "kernel-lock", "faulting",    "locked-out",
                                      "sleeping",   "on-disk", "on-pipe",  "on-socket",   "on-terminal", "on-events",
                                      "on-thread",  "stopped", "on-other", "on-child",    NULL};

SCHEMA(activity_schema, ActivityUse, CHOICE(ActivityUse, kind, activity_names), FIELD(ActivityUse, name),
       FIELD(ActivityUse, target), OPTIONAL(ActivityUse, where, place_schema), FIELD(ActivityUse, seconds),
       CHOICE(ActivityUse, source, source_names), MAYBE(ActivityUse, bytes), MAYBE(ActivityUse, waits),
       FIELD(ActivityUse, delayed_acks), MAYBE(ActivityUse, file_bytes), FIELD(ActivityUse, waiters),
       FIELD(ActivityUse, timeline));

SCHEMA(hot_place_schema, HotPlace, OPTIONAL(HotPlace, where, place_schema), FIELD(HotPlace, seconds),
       MAYBE(HotPlace, period));

SCHEMA(module_use_schema, ModuleUse, REQUIRED(ModuleUse, path), FIELD(ModuleUse, build_id), FIELD(ModuleUse, seconds),
       FIELD(ModuleUse, has_lines), FIELD(ModuleUse, runtime), FIELD(ModuleUse, generated), FIELD(ModuleUse, sanitized),
       FIELD(ModuleUse, unoptimised_s), FIELD(ModuleUse, problem));

SCHEMA(thread_use_schema, ThreadUse, FIELD(ThreadUse, process), FIELD(ThreadUse, id), FIELD(ThreadUse, name),
       FIELD(ThreadUse, cpu_s), FIELD(ThreadUse, ready_s));

SCHEMA(sampled_event_schema, SampledEvent, REQUIRED(SampledEvent, name), FIELD(SampledEvent, samples),
       FIELD(SampledEvent, period));

SCHEMA(phase_schema, Phase, FIELD(Phase, start_s), FIELD(Phase, end_s), FIELD(Phase, cause), MAYBE(Phase, share),
       OPTIONAL(Phase, where, place_schema));

SCHEMA(profile_schema, Profile, CHOICE(Profile, method, method_names), FIELD(Profile, no_counters),
       FIELD(Profile, no_perf), FIELD(Profile, no_stop), FIELD(Profile, no_replay),
       LIST(Profile, events, sampled_event_schema), FIELD(Profile, lost_samples), FIELD(Profile, replays),
       FIELD(Profile, verified_replays), FIELD(Profile, steps), MAYBE(Profile, whole_stacks),
       FIELD(Profile, runtime_problems), MAYBE(Profile, attached), FIELD(Profile, also_attached), FIELD(Profile, focus),
       FIELD(Profile, start_s), FIELD(Profile, window_s), FIELD(Profile, bucket_s), FIELD(Profile, own_s),
       FIELD(Profile, kernel_s), MAYBE(Profile, ready_s), FIELD(Profile, blocked_s), MAYBE(Profile, idle_s),
       MAYBE(Profile, cpus), FIELD(Profile, cpu_timeline), FIELD(Profile, unseen_s), FIELD(Profile, brief_s),
       FIELD(Profile, observer_s), FIELD(Profile, held_s), MAYBE(Profile, page_faults), MAYBE(Profile, reads),
       MAYBE(Profile, read_bytes), MAYBE(Profile, writes), MAYBE(Profile, written_bytes),
       MAYBE(Profile, sampled_code_bytes), MAYBE(Profile, clock_hz), OPTIONAL(Profile, costs, costs_schema),
       FIELD(Profile, thread_count), FIELD(Profile, process_count), LIST(Profile, threads, thread_use_schema),
       FIELD(Profile, parallel_s), FIELD(Profile, serial_s), FIELD(Profile, barrier_s), FIELD(Profile, uses_openmp),
       OPTIONAL(Profile, main_wait, place_schema), OPTIONAL(Profile, reply_wait, place_schema), FIELD(Profile, replies),
       FIELD(Profile, reply_wait_s), OPTIONAL(Profile, serial, place_schema),
       LIST(Profile, modules, module_use_schema, FEW), LIST(Profile, functions, hot_place_schema),
       LIST(Profile, lines, hot_place_schema), LIST(Profile, activities, activity_schema),
       LIST(Profile, loops, loop_schema), LIST(Profile, phases, phase_schema), FIELD(Profile, observations));
