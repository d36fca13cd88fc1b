/* Time for which no thread of the program ran, charged to the one that waited for the outside world. */
#include "diagnose/run/context.h"

extern const Rule waiting_rule;

static const struct {
    const char *state, *advice;
} waits[] = {
    [ACTIVITY_SLEEPING] = {"asleep",
                           "wait for the event itself instead of sleeping and looking again, or shorten the sleep."},
    [ACTIVITY_ON_DISK] = {"waiting for storage",
                          "sync less often, read ahead in larger pieces, or overlap the I/O with other work."},
    [ACTIVITY_ON_PIPE] = {"blocked", "look at the program at the other end: it sets the pace."},
    [ACTIVITY_ON_SOCKET] = {"blocked", "look at the peer; make fewer round trips, or keep several requests in flight."},
    [ACTIVITY_ON_TERMINAL] = {"waiting for the terminal",
                              "redirect its input and output, to measure the program and not the terminal."},
    [ACTIVITY_ON_EVENTS] = {"waiting for events",
                            "look at what it waits for; if it is a server, measure it under load."},
    [ACTIVITY_ON_THREAD] = {"waiting to be woken",
                            "look for a timed wait, or for work handed between threads in very small pieces."},
    [ACTIVITY_STOPPED] = {"stopped by a signal", "measure it again without stopping it."},
    [ACTIVITY_ON_OTHER] = {"blocked", "find what this call waits for, and overlap it with other work."},
    [ACTIVITY_ON_CHILD] = {"waiting for a process or thread to end", "look at that one: it sets the pace."},
};

static void attribution(Diagnosis *diagnosis) {
    for (ActivityKind kind = ACTIVITY_SLEEPING; kind <= ACTIVITY_ON_CHILD; kind++)
        attribute_activities(diagnosis, &waiting_rule, kind);
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const ActivityUse *wait = largest->activity;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "For %s nothing ran, and it was %s", format_seconds(wait->seconds).text,
                    waits[wait->kind].state);
    if (wait->name) g_string_append_printf(text, " in %s", wait->name);
    if (wait->target) g_string_append_printf(text, " on %s", wait->target);
    texts_add(finding->evidence, "%s.", text->str);
    advise(finding, "%s", waits[wait->kind].advice);
}

const Rule waiting_rule = {.cause = "waiting", .attribute_run = attribution, .explain = explain};
