/* Calling a tiny function costs more than its body: two jumps, a frame, and the values that cannot stay in registers.
 */
#include "diagnose/run/context.h"

extern const Rule call_overhead_rule;

#define TINY_INSTRUCTIONS 30.0 /* for each call, counting the caller's */
#define SMALL_CODE_BYTES 8192  /* in more code than this, inlining every call would cost as much as it saves */
#define JUMP_CYCLES 2.0        /* a call or return ends a fetch, and the front end loses about this */

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    const Loop *loop = left->loop;
    if (loop->instructions > TINY_INSTRUCTIONS * loop->calls || !loop->call || loop->code_bytes > SMALL_CODE_BYTES)
        return;
    const double call_cycles =
        2 * loop->calls * JUMP_CYCLES + (loop->call_instructions - 2 * loop->calls) / diagnosis->costs->width;
    const double other_cycles =
        fmax((loop->instructions - loop->call_instructions) / diagnosis->costs->width, loop->model.chain - call_cycles);
    const Attribution attribution = {
        .rule = &call_overhead_rule,
        .seconds = fmin(working_seconds(left, call_cycles + other_cycles) * call_cycles / (call_cycles + other_cycles),
                        left->ceiling_s),
        .confidence = CONFIDENCE_LIKELY,
        .where = loop->call,
        .loop = loop};
    if (attribution.seconds > 0) g_array_append_val(diagnosis->attributions, attribution);
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    texts_add(finding->evidence,
              "It makes a call every %.0f instructions%s%s, and %.0f%% of its instructions only call, return or keep a "
              "frame.",
              loop->instructions / loop->calls, loop->callee ? ", most often to " : "", loop->callee ?: "",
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
