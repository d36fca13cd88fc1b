/* Calling a tiny function costs more than its body: two jumps, a frame, and the values that cannot stay in registers.
 */
#include "diagnose/run/invariants.h"

extern const Rule call_overhead_rule;

#define TINY_INSTRUCTIONS 30.0 /* for each call, counting the caller's */
#define SMALL_CODE_BYTES 8192  /* in more code than this, inlining every call would cost as much as it saves */
#define JUMP_CYCLES 2.0        /* a call or return ends a fetch, and the front end loses about this */

#define STREAM_OVERHEAD 0.9 /* of such a call; the rest is the copy */

/* Each of these locks the stream, checks its buffer and only then copies. A large copy is a loop of its own, or a
 * string instruction, so time in the calling loop is the cost of the calls. */
#define STREAM_CALLS                                                                                               \
    "^_*(IO_)?(fread|fwrite|f?getc|f?putc|getchar|putchar)(_chk)?$|^std::(basic_)?[io]stream\\b.*::(get|put|read|" \
    "write)\\b"

/* The function of buffered I/O that the loop spends its time calling, or NULL. */
static const char *stream_call_of(const Diagnosis *diagnosis, const Loop *loop) {
    if (!loop->call || loop->calls < 0.5 || loop->bulk_s > loop->seconds / 4) return NULL;
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths)
        if (place_equal(path->where, loop->call) &&
            path->seconds - path->kernel_s - path->waiting_s > loop->seconds / 2 &&
            text_matches(path->under, STREAM_CALLS))
            return path->under;
    return NULL;
}

static void attribute_calls(Diagnosis *diagnosis, const Remainder *left, double seconds) {
    const Attribution attribution = {.rule = &call_overhead_rule,
                                     .seconds = fmin(seconds, left->ceiling_s),
                                     .confidence = CONFIDENCE_LIKELY,
                                     .where = left->loop->call,
                                     .loop = left->loop};
    if (attribution.seconds > 0) g_array_append_val(diagnosis->attributions, attribution);
}

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    const Loop *loop = left->loop;
    if (stream_call_of(diagnosis, loop)) {
        attribute_calls(diagnosis, left, STREAM_OVERHEAD * left->seconds);
        return;
    }
    if (loop->instructions > TINY_INSTRUCTIONS * loop->calls || !loop->call || loop->code_bytes > SMALL_CODE_BYTES)
        return;
    const double call_cycles =
        2 * loop->calls * JUMP_CYCLES + (loop->call_instructions - 2 * loop->calls) / diagnosis->costs->width;
    const double other_cycles =
        fmax((loop->instructions - loop->call_instructions) / diagnosis->costs->width, loop->model.chain - call_cycles);
    attribute_calls(diagnosis, left,
                    working_seconds(left, call_cycles + other_cycles) * call_cycles / (call_cycles + other_cycles));
}

static void explain_stream(const Loop *loop, const char *function, Finding *finding) {
    texts_add(finding->evidence, "It calls %s for each small piece of data, at about %.0f instructions a time.",
              function, loop->instructions / loop->calls);
    advise(finding, "read or write a block of some kilobytes with each call, and loop over that; or, in one thread, "
                    "use getc_unlocked and putc_unlocked.");
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    const char *stream_call = stream_call_of(diagnosis, loop), *callee = sampled_callee(diagnosis->run, loop);
    if (stream_call) {
        explain_stream(loop, stream_call, finding);
        return;
    }
    texts_add(finding->evidence,
              "It makes a call every %.0f instructions%s%s, and %.0f%% of its instructions only call, return or keep a "
              "frame.",
              loop->instructions / loop->calls, callee ? ", most often to " : "", callee ?: "",
              100 * loop->call_instructions / loop->instructions);
    if (loop->indirect_calls > loop->calls / 2)
        advise(finding, "make the target known at compile time (a template, a lambda, a final class), or pass a batch "
                        "to each call.");
    else
        advise(finding, "let the compiler inline it (optimisation on, the definition in a header, or -flto), or pass a "
                        "batch to each call.");
}

const Rule call_overhead_rule = {
    .cause = "call-overhead", .stage = STAGE_EXCESS, .attribute_loop = attribution, .explain = explain};
