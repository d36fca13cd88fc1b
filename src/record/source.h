/* Where a recording's samples come from: perf events, or else ptrace stops. */
#pragma once

#include "count/target.h"
#include "offcpu/wait_tracker.h"
#include "sampling/event_choice.h"

/* All of it outlives the feed. */
typedef struct {
    const Target *target;
    pid_t launched;    /* the target, if it is cpuwhy's child and held before its exec; or 0 */
    GPtrArray *events; /* Event, in the order of the writer's and the Capture's */
    PerfDataSink *sink;
    WaitTracker *waits; /* or NULL */
    Capture *capture;
    GPtrArray *warnings;
} FeedSetup;

typedef struct {
    /* Returns the state that the others are given, or NULL. Unless the target is launched, sampling starts at once. */
    void *(*open)(const FeedSetup *setup, GError **error);

    /* Does what is due. */
    void (*work)(void *state);

    /* Sleeps until more is due, a child changes state or a signal comes. */
    void (*await)(void *state);

    /* Whether a thread is stopped, or about to be; until it is released the caller must do nothing slow. May be NULL.
     */
    bool (*holds_thread)(const void *state);

    /* Takes the last samples, and frees the state. */
    void (*close)(void *state);
} Feed;

extern const Feed event_feed, stop_feed;
