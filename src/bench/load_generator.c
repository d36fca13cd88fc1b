#include "bench/load_generator.h"

#include "arch/probes.h"
#include "base/reals.h"
#include "bench/team.h"
#include "linux/clock.h"
#include "model/costs.h"

#define SHORTEST_TRIAL_S 0.001
#define LONGEST_TRIAL_S 0.02
#define CHANGE_MARGIN 1.01        /* that a form must gain over a plainer one */
#define SECONDS_PER_THREAD 100e-6 /* of a trial, so that threads that start a little apart still overlap */

enum {
    WANTED_TRIALS = 100,
    FEWEST_ROUNDS = 4,
    MOST_ROUNDS = 32,
    CHASED_LINKS = 256,
    PREFETCHED_BYTES = 48 * KIB,
    STREAMED_BYTES = MIB
};

typedef struct {
    Buffer *buffer;
    GError *error;
    Stream stream;
    double lines; /* of each array, or links of the chain, in the last trial */
    double start_s, end_s, clock_hz;
} Worker;

struct LoadGenerator {
    LoadSetup setup;
    Team *team;
    int count; /* of the threads that make traffic; the chasing one comes after them */
    Worker *workers;
    double trial_s;
};

/* Doubles from 1 to 2, which no arithmetic here makes denormal. Pages that were alike could be merged by a host. */
static void fill(const Buffer *buffer, int salt) {
    double *values = (double *)buffer->bytes, value = 1 + salt * 1e-4;
    for (size_t page = 0; page < buffer->size / SMALL_PAGE_BYTES; page++, value += 1e-12)
        for (size_t i = 0; i < SMALL_PAGE_BYTES / sizeof *values; i++) *values++ = value;
}

static void allocate(const Member *member, void *context) {
    const LoadGenerator *generator = context;
    Worker *worker = &generator->workers[member->index];
    if (member->index >= (generator->setup.shared ? 1 : generator->count)) return;
    worker->buffer =
        buffer_create(generator->setup.bytes, generator->setup.pages, generator->setup.node, &worker->error);
    if (worker->buffer) fill(worker->buffer, member->index);
}

LoadGenerator *generator_create(const LoadSetup *setup, GError **error) {
    g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(int));
    for (EACH_CPU(cpu, setup->cpus)) g_array_append_val(cpus, cpu);
    g_autoptr(LoadGenerator) generator = g_new(LoadGenerator, 1);
    *generator = (LoadGenerator){*setup, .count = (int)cpus->len, .workers = g_new0(Worker, cpus->len + 1)};
    if (setup->chain) g_array_append_val(cpus, setup->chasing_cpu);
    generator->team = team_create((const int *)cpus->data, (int)cpus->len, error);
    if (!generator->team) return NULL;
    team_run(generator->team, allocate, generator);
    for (int i = 0; i < generator->count; i++) {
        if (!generator->workers[i].error) continue;
        g_propagate_error(error, g_steal_pointer(&generator->workers[i].error));
        return NULL;
    }
    return g_steal_pointer(&generator);
}

void generator_destroy(LoadGenerator *generator) {
    if (!generator) return;
    team_destroy(generator->team);
    for (int i = 0; i < generator->count; i++) {
        stream_deinit(&generator->workers[i].stream);
        buffer_destroy(generator->workers[i].buffer);
        g_clear_error(&generator->workers[i].error);
    }
    g_free(generator->workers);
    g_free(generator);
}

int generator_threads(const LoadGenerator *generator) {
    return generator->count;
}

const Buffer *generator_buffer(const LoadGenerator *generator) {
    const Buffer *worst = generator->workers[0].buffer;
    for (int i = 1; i < generator->count; i++) {
        const Buffer *buffer = generator->workers[i].buffer;
        if (buffer &&
            (buffer->huge_share < worst->huge_share || buffer->reserved_page_bytes < worst->reserved_page_bytes))
            worst = buffer;
    }
    return worst;
}

/* A stream goes on from where the last one stopped, and not from lines that are still cached. Threads that share memory
 * start apart, or one would fetch for all. */
static void set_traffic(LoadGenerator *generator, const Traffic *traffic) {
    for (int i = 0; i < generator->count; i++) {
        Stream *stream = &generator->workers[i].stream;
        const double first = stream_place(&generator->workers[0].stream);
        const double place =
            generator->setup.shared ? fmod(first + (double)i / generator->count, 1) : stream_place(stream);
        stream_deinit(stream);
        stream_init(stream, traffic, generator->workers[generator->setup.shared ? 0 : i].buffer->bytes, place);
    }
}

static double advance(Stream *stream) {
    const Sweep sweep = stream_next(stream);
    stream->kernel(&sweep);
    return (double)sweep.rows * sweep.lines;
}

/* It works on a copy, since the workers' records share lines. */
static void take_part(const Member *member, void *context) {
    const LoadGenerator *generator = context;
    Worker worker = generator->workers[member->index];
    const bool chases = member->index == generator->count;
    worker.lines = 0;
    worker.clock_hz = probe_clock_hz();
    worker.start_s = now_s();
    do {
        worker.lines += chases ? chain_follow(generator->setup.chain, CHASED_LINKS) : advance(&worker.stream);
        worker.end_s = now_s();
    } while (worker.end_s < worker.start_s + generator->trial_s);
    worker.clock_hz = fmax(worker.clock_hz, probe_clock_hz());
    generator->workers[member->index] = worker;
}

typedef struct {
    double bytes_per_s, bytes_per_cycle, ns;
} Outcome;

static Outcome take_trial(LoadGenerator *generator, ByteCounting counting, double seconds) {
    generator->trial_s = fmax(seconds, fmin(generator->count * SECONDS_PER_THREAD, LONGEST_TRIAL_S / 4));
    team_run(generator->team, take_part, generator);
    const Mix mix = generator->workers[0].stream.traffic.mix;
    const int lines = mix.loads + mix.stores * (counting == AS_MEMORY_SEES && !mix.non_temporal ? 2 : 1);
    double bytes = 0, cycles = 0, first_s = INFINITY, last_s = 0;
    for (const Worker *worker = generator->workers; worker < generator->workers + generator->count; worker++) {
        bytes += worker->lines * lines * LINE_BYTES;
        cycles += (worker->end_s - worker->start_s) * worker->clock_hz;
        first_s = fmin(first_s, worker->start_s);
        last_s = fmax(last_s, worker->end_s);
    }
    const Worker *chaser = &generator->workers[generator->count];
    const double ns = generator->setup.chain ? (chaser->end_s - chaser->start_s) * 1e9 / chaser->lines : NAN;
    const double chased_per_s = counting == AS_MEMORY_SEES && generator->setup.chain ? LINE_BYTES * 1e9 / ns : 0;
    return (Outcome){bytes / (last_s - first_s) + chased_per_s, bytes / cycles, ns};
}

Throughput generator_measure(LoadGenerator *generator, const Traffic *traffic, ByteCounting counting, double seconds) {
    g_autoptr(GArray) per_s = reals_create(), per_cycle = reals_create(), ns = reals_create();
    const double trial_s = CLAMP(seconds / WANTED_TRIALS, SHORTEST_TRIAL_S, LONGEST_TRIAL_S);
    set_traffic(generator, traffic);
    take_trial(generator, counting, fmin(seconds / 8, LONGEST_TRIAL_S));
    for (const double end_s = now_s() + seconds; per_s->len < FEWEST_TRIALS || now_s() < end_s;) {
        const Outcome outcome = take_trial(generator, counting, trial_s);
        reals_add(per_s, outcome.bytes_per_s);
        reals_add(per_cycle, outcome.bytes_per_cycle);
        reals_add(ns, outcome.ns);
    }
    return (Throughput){measured_rate(per_s, SOURCE_COUNTED), measured_rate(per_cycle, SOURCE_ESTIMATED),
                        measured_cost(spread_of(reals_values(ns), ns->len), SOURCE_COUNTED)};
}

/* The forms take turns, so that a busy sibling thread meets all alike, and each is judged by its better
 * trials. The plainer ones come first. */
static Traffic fastest_of(LoadGenerator *generator, const GArray *forms, double seconds) {
    if (forms->len == 1) return g_array_index(forms, Traffic, 0);
    const int rounds = (int)CLAMP(seconds / forms->len / SHORTEST_TRIAL_S, FEWEST_ROUNDS, MOST_ROUNDS);
    g_autofree double *rates = g_new(double, (size_t)rounds * forms->len);
    const double trial_s = seconds / forms->len / rounds;
    for (int round = 0; round < rounds; round++)
        for (guint i = 0; i < forms->len; i++) {
            set_traffic(generator, &g_array_index(forms, Traffic, i));
            rates[i * rounds + round] = take_trial(generator, AS_PROGRAM_SEES, trial_s).bytes_per_s;
        }
    guint fastest = 0;
    double best = 0;
    for (guint i = 0; i < forms->len; i++) {
        const double rate = quantile(rates + i * rounds, rounds, 0.75);
        if (rate > best * CHANGE_MARGIN) best = rate, fastest = i;
    }
    return g_array_index(forms, Traffic, fastest);
}

/* In L1 a prefetch only takes a load port, and within L2 one stream is enough. */
static void add_orders(GArray *forms, Traffic form) {
    const bool in_order = !form.random && form.stride == LINE_BYTES;
    const int most_streams = in_order && form.array_bytes >= STREAMED_BYTES ? 8 : 1;
    for (form.streams = 1; form.streams <= most_streams; form.streams *= 2)
        for (int prefetch = 0; prefetch <= (in_order && traffic_extent(&form) > PREFETCHED_BYTES); prefetch++) {
            form.prefetch = prefetch;
            g_array_append_val(forms, form);
        }
}

static void add_refinements(GArray *forms, Traffic form, Freedom freedom) {
    static const int64_t delays[] = {8, 25, 50, 100, 200};
    g_array_append_val(forms, form);
    for (size_t i = 0; freedom.delay && i < G_N_ELEMENTS(delays); i++) {
        Traffic delayed = form;
        delayed.delay = delays[i];
        g_array_append_val(forms, delayed);
    }
    if (!freedom.width || form.vector_bytes != 64) return;
    form.vector_bytes = 32;
    g_array_append_val(forms, form);
}

Traffic generator_tune(LoadGenerator *generator, const Traffic *traffic, Freedom freedom, double seconds) {
    g_autoptr(GArray) forms = g_array_new(false, false, sizeof(Traffic));
    Traffic form = *traffic;
    add_orders(forms, form);
    form.mix.non_temporal = true;
    if (freedom.stores && form.mix.stores) add_orders(forms, form);
    form = fastest_of(generator, forms, seconds);
    g_array_set_size(forms, 0);
    add_refinements(forms, form, freedom);
    return fastest_of(generator, forms, seconds * forms->len / 8);
}
