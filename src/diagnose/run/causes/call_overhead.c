/* Calling a tiny function costs more than its body: two jumps, a frame, and the values that cannot stay in registers.
 */
#include "diagnose/run/invariants.h"
#include "diagnose/run/stalls/loop_model.h"

extern const Rule call_overhead_rule;

/* Each of these locks the stream, checks its buffer and only then copies. A large copy is a loop of its own, or a
 * string instruction, so time in the calling loop is the cost of the calls. */
#define STREAM_CALLS                                                                                               \
    "^_*(IO_)?(fread|fwrite|f?getc|f?putc|getchar|putchar)(_chk)?$|^std::(basic_)?[io]stream\\b.*::(get|put|read|" \
    "write)\\b"

/* These set up for long strings, or look up the locale, for what a table or a register would do in one step. */
#define BYTE_CALLS                                                                                                   \
    "^_*(str(chr|chrnul|c?spn|pbrk)|mem(chr|cpy|move|set)|to(lower|upper)|is(al(pha|num)|x?digit|space|punct|upper|" \
    "lower)|ctype_\\w+_loc)(_\\w+)?$"

/* The function of this kind that the loop spends its time calling, or NULL. */
static const char *library_call_of(const Diagnosis *diagnosis, const Loop *loop, const char *kind) {
    if (!loop->call || loop->calls < 0.5 || loop->bulk_s > loop->seconds / 4) return NULL;
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths)
        if (place_equal(path->where, loop->call) &&
            path->seconds - path->kernel_s - path->waiting_s > loop->seconds / 2 && text_matches(path->under, kind))
            return path->under;
    return NULL;
}

static const char *byte_call_of(const Diagnosis *diagnosis, const Loop *loop) {
    return loop->instructions < thresholds.brief_library_call * loop->calls
               ? library_call_of(diagnosis, loop, BYTE_CALLS)
               : NULL;
}

static double needless_part(const Diagnosis *diagnosis, const Loop *loop) {
    if (library_call_of(diagnosis, loop, STREAM_CALLS)) return thresholds.stream_overhead;
    if (byte_call_of(diagnosis, loop)) return thresholds.byte_call_overhead;
    if (!(loop->calls > 0) || !loop->call || loop->code_bytes > thresholds.small_code_bytes) return 0;
    const double exposed = CLAMP(2 - loop->instructions / loop->calls / thresholds.tiny_call, 0, 1);
    const double width = diagnosis->costs->width;
    const double calling =
        2 * loop->calls * thresholds.jump_cycles + (loop->call_instructions - 2 * loop->calls) / width;
    const double other = fmax((loop->instructions - loop->call_instructions) / width, loop->model.chain - calling);
    return exposed * ratio(calling, calling + other);
}

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    loop_model_mark_work(model, &call_overhead_rule, needless_part(diagnosis, model->loop));
}

static void amend(const Diagnosis *diagnosis, Attribution *claim) {
    claim->borne_out = library_call_of(diagnosis, claim->loop, STREAM_CALLS "|" BYTE_CALLS) ||
                       sampled_callee(diagnosis->run, claim->loop);
    claim->where = claim->loop->call;
}

static void explain_library(const Loop *loop, const char *function, const char *advice, Finding *finding) {
    texts_add(finding->evidence, "It calls %s for each small piece of data, at about %.0f instructions a time.",
              function, loop->instructions / loop->calls);
    advise(finding, "%s", advice);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    const char *stream_call = library_call_of(diagnosis, loop, STREAM_CALLS),
               *byte_call = byte_call_of(diagnosis, loop);
    if (stream_call)
        return explain_library(loop, stream_call,
                               "read or write a block of some kilobytes with each call, and loop over that; or, in one "
                               "thread, use getc_unlocked and putc_unlocked.",
                               finding);
    if (byte_call)
        return explain_library(loop, byte_call,
                               "look each byte up in a table, give a copy a size that the compiler knows, or pass many "
                               "pieces in one call.",
                               finding);
    const char *callee = sampled_callee(diagnosis->run, loop);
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

const Rule call_overhead_rule = {.cause = "call-overhead", .demand = demand, .amend = amend, .explain = explain};
