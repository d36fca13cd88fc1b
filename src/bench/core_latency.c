#include "bench/core_latency.h"

#include "arch/kernels.h"
#include "base/reals.h"
#include "bench/chain.h"
#include "bench/team.h"
#include "linux/clock.h"

enum { WRITER, READER, NOBODY };
enum { MOST_KEPT = 1 << 20 }; /* laps */

typedef struct {
    const CoreLatency *handover;
    char *memory;
    Chain chain;
    GArray *ns;
    _Alignas(128) atomic_int turn;
} Exchange;

/* Reading alone would leave the reader's copies where they are, so clean lines are first flushed. */
static void take_lines(char *memory, bool clean) {
    for (size_t at = 0; clean && at < HANDOVER_BYTES; at += HANDOVER_STRIDE) kernel_flush_line(memory + at);
    for (size_t at = 0; at < HANDOVER_BYTES; at += HANDOVER_STRIDE) {
        volatile char *spare = memory + at + sizeof(void *);
        const char value = *spare;
        if (!clean) *spare = (char)(value + 1);
    }
}

static int await_turn(Exchange *exchange, int other) {
    int turn;
    while ((turn = atomic_load(&exchange->turn)) == other) continue;
    return turn;
}

static void read_laps(Exchange *exchange) {
    const double end_s = now_s() + exchange->handover->seconds;
    double lines = 0;
    for (bool more = true; more;) {
        await_turn(exchange, WRITER);
        const double start_s = now_s(), lap = chain_follow(&exchange->chain, exchange->chain.links), last_s = now_s();
        if (exchange->ns->len < MOST_KEPT) reals_add(exchange->ns, (last_s - start_s) * 1e9 / lap);
        lines += lap;
        more = exchange->ns->len < FEWEST_TRIALS || (last_s < end_s && lines < exchange->handover->lines);
        atomic_store(&exchange->turn, more ? WRITER : NOBODY);
    }
}

static void take_turns(const Member *member, void *context) {
    Exchange *exchange = context;
    if (member->index == READER) read_laps(exchange);
    while (member->index == WRITER && await_turn(exchange, READER) == WRITER) {
        take_lines(exchange->memory, exchange->handover->clean);
        atomic_store(&exchange->turn, READER);
    }
}

bool core_latency_time(const CoreLatency *handover, const Buffer *buffer, Measured *ns, GError **error) {
    g_autoptr(Team) team = team_create((const int[]){handover->writer_cpu, handover->reader_cpu}, 2, error);
    if (!team) return false;
    g_autoptr(GArray) laps = reals_create();
    const ChainShape shape = {HANDOVER_BYTES, HANDOVER_STRIDE, .window = SIZE_MAX};
    Exchange exchange = {handover, buffer->bytes, chain_build(buffer->bytes, shape), laps, WRITER};
    team_run(team, take_turns, &exchange);
    *ns = measured_cost(spread_of(reals_values(laps), laps->len), SOURCE_COUNTED);
    return true;
}
