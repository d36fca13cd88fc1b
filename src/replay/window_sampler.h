/* Takes windows of a program's running threads at random times, and replays them. It has a thread of its own, since a
 * replay takes as long as several of the profiler's samples. */
#pragma once

#include "replay/window.h"
#include "replay/window_estimate.h"
#include "sampling/ptrace/tracer_handle.h"

typedef struct WindowSampler WindowSampler;

/* Follows the process and its descendants. The caller must not yet be bound to fewer CPUs than it may use. It uses perf
 * events, unless the tracer has been started. */
WindowSampler *window_sampler_start(pid_t pid, Tracer tracer);

/* With a tracer, it stops only the thread that was last found safe to stop, and only just after that. */
void window_sampler_allow_stops(WindowSampler *sampler, pid_t tid, uint64_t layout);

/* While it is paused, no window is taken. */
void window_sampler_pause(WindowSampler *sampler, bool paused);

/* The latest that has not been taken yet, or NULL. */
VerifiedWindow *window_sampler_take(WindowSampler *sampler);

/* Returns at once, while its thread clears up. */
void window_sampler_stop(WindowSampler *sampler);

/* Sets the tally, and frees the sampler. */
void window_sampler_finish(WindowSampler *sampler, WindowTally *tally);
