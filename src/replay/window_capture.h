/* Takes a window's two snapshots while the thread stands still. */
#pragma once

#include "process/process_table.h"
#include "replay/window.h"
#include "sampling/ptrace/tracer.h"

typedef enum { CAPTURE_TAKEN, CAPTURE_MISSED, CAPTURE_REFUSED } CaptureOutcome;

/* Does not stop the thread: the caller sleeps until a timer sample wakes it, and then has the thread's CPU for as long
 * as it copies. It must be bound to that CPU, with a short time slice. The window must have its pages. */
CaptureOutcome window_capture(Window *window, Thread *thread, double seconds);

typedef struct {
    Tracer tracer;
    uint64_t layout;        /* as in a StopRequest */
    StopReport first, last; /* the window points to the first's vector registers */
    double held_s;          /* is set to how long the thread stood still */
} WindowStops;

/* The same with two ptrace stops. */
CaptureOutcome window_capture_by_stops(Window *window, Thread *thread, double seconds, WindowStops *stops);
