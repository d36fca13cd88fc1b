/* Hot code that outgrows the instruction cache or the branch target buffer starves the core of instructions. */
#include "diagnose/run/context.h"

extern const Rule frontend_rule;

#define FIRST_LEVEL_TARGETS 1024.0
#define SLOW_TARGET_CYCLES 2.0     /* for a jump found only in the buffer's second level */
#define MISSING_TARGET_CYCLES 10.0 /* and for one that only the decoder finds */
#define DECODE_WIDTH 3.0 /* about what is left when code no longer comes from the cache of decoded instructions */

/* The next line is prefetched, so only a jump pays the whole latency. */
static double fetch_cycles(const Diagnosis *diagnosis, const Loop *loop) {
    const Costs *costs = diagnosis->costs;
    if (loop->code_bytes <= diagnosis->geometry.l1_code_bytes) return 0;
    const double latency =
        loop->code_bytes > diagnosis->geometry.l2_bytes / 2 ? (costs->l2 + costs->l3) / 2 : costs->l2;
    const double after_jumps = fmin(loop->taken_jumps, loop->code_misses);
    const double fetched = fmin(ratio(loop->code_misses * LINE_BYTES / 4, loop->instructions), 1);
    const double target = loop->jump_sites > costs->branch_targets ? MISSING_TARGET_CYCLES
                          : loop->jump_sites > FIRST_LEVEL_TARGETS ? SLOW_TARGET_CYCLES
                                                                   : 0;
    return latency * (after_jumps / 2 + (loop->code_misses - after_jumps) / 6) +
           fetched * (loop->taken_jumps * target + loop->instructions * (1 / DECODE_WIDTH - 1 / costs->width));
}

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    const Loop *loop = left->loop;
    const double fetch = fetch_cycles(diagnosis, loop), work = loop->model.hazards;
    const double cycles = left->measured ? left->cycles : fmax(work, loop->model.issue + fetch);
    const double untraced_s = loop->seconds - loop->traced_s; /* too much to replay is more of the same */
    attribute_site(diagnosis, &frontend_rule, loop, NULL,
                   (left->seconds + untraced_s) * fmin(cycles - work, 2 * fetch) / cycles, CONFIDENCE_LIKELY);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    texts_add(finding->evidence,
              "It runs through at least %s of code with %s different jumps. L1i holds %s, and misses %.0f times in "
              "1,000 instructions.",
              format_bytes(loop->code_bytes).text, format_count(loop->jump_sites).text,
              format_bytes(diagnosis->geometry.l1_code_bytes).text, 1000 * loop->code_misses / loop->instructions);
    advise(finding,
           "build with profile-guided optimisation or BOLT, inline and unroll less, or pass a batch of data through "
           "each part of the code before going on to the next.");
}

const Rule frontend_rule = {
    .cause = "frontend", .stage = STAGE_CORE, .attribute_loop = attribution, .explain = explain};
