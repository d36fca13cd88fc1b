/* Time in the kernel on the program's behalf: the fixed cost of each call, or the work that it asks for. */
#include "diagnose/run/context.h"

extern const Rule syscalls_rule;

#define SMALL_BYTES 2048.0 /* below this, entering the kernel costs more than the copy */
#define UNTYPICAL 100.0    /* times the average transfer */

/* Go's scheduler makes calls of its own, which are listed as the runtime's housekeeping. */
static bool is_the_runtimes(const ActivityUse *call) {
    return call->where && call->where->function && g_str_has_prefix(call->where->function, "runtime.");
}

static void attribution(Diagnosis *diagnosis) {
    FOR_EACH (const ActivityUse, call, diagnosis->profile->activities)
        if (call->kind == ACTIVITY_CALLING && call->seconds > 0 && !is_the_runtimes(call))
            attribute_activity(diagnosis, &syscalls_rule, call);
}

static void advise_on(const ActivityUse *call, double bytes, Finding *finding) {
    if (activity_is_call(call, "mmap munmap madvise brk mremap mprotect"))
        advise(finding, "keep memory for reuse instead of mapping and unmapping it.");
    else if (activity_is_call(call, "futex sched_yield"))
        advise(finding, "hand work between threads in larger batches, so that they wake each other less often.");
    else if (activity_is_call(call, "clone clone3 fork vfork execve"))
        advise(finding, "start fewer processes and threads: keep a pool, or do more in each.");
    else if (bytes < SMALL_BYTES)
        advise(finding, "buffer the data and move 64 KiB or more in each call; do not flush after each item.");
    else if (!isnan(bytes))
        advise(finding, "the calls are large already, so the time is the kernel's copying: move less, or use mmap, "
                        "sendfile or splice.");
    else
        advise(finding, "make the call less often: keep its result, or batch the work.");
}

/* One call from one line is listed once for each file. */
static double seconds_on_any_target(const Profile *profile, const ActivityUse *call) {
    double seconds = 0;
    FOR_EACH (const ActivityUse, other, profile->activities)
        if (other->kind == call->kind && !g_strcmp0(other->name, call->name) && place_equal(other->where, call->where))
            seconds += other->seconds;
    return seconds;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Profile *profile = diagnosis->profile;
    const ActivityUse *call = largest->activity;
    g_autoptr(GString) text = g_string_new(NULL);
    const double seconds = seconds_on_any_target(profile, call);
    g_string_printf(text, "%s go to %s", format_seconds(seconds).text, call->name ?: "calls that could not be named");
    if (call->target && call->seconds > seconds / 2)
        g_string_append_printf(text, call->seconds < seconds ? ", mostly on %s" : " on %s", call->target);
    /* A read's argument is the room that it has, and it may bring far less. */
    const bool brings_less = activity_is_call(call, "read pread64 recvfrom") && profile->reads >= 100 &&
                             profile->read_bytes / profile->reads < call->bytes / 2;
    if (!isnan(call->bytes) && !brings_less)
        g_string_append_printf(text, ", for %s at a time", format_bytes(call->bytes).text);
    texts_add(finding->evidence, "%s.", text->str);
    const double transfers = profile->reads + profile->writes,
                 average = (profile->read_bytes + profile->written_bytes) / transfers;
    const bool is_typical = !(call->bytes > average * UNTYPICAL) || brings_less;
    if (transfers >= 100 && is_typical && (!isnan(call->bytes) || !call->name))
        texts_add(finding->evidence, "In all it made %s calls to read and %s to write, moving %s in each on average.",
                  format_rounded(profile->reads).text, format_rounded(profile->writes).text,
                  format_bytes(average).text);
    advise_on(call, !brings_less && (call->name || transfers < 100) ? call->bytes : average, finding);
}

const Rule syscalls_rule = {.cause = "syscalls", .attribute_run = attribution, .explain = explain};
