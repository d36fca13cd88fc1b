#include "replay/replay.h"

#include "linux/clock.h"
#include "linux/cpu_set.h"
#include "linux/group_watcher.h"
#include "linux/memory.h"
#include "linux/tasks.h"
#include "process/process_memory.h"
#include "replay/data_placement.h"
#include "replay/ipc_estimator.h"
#include "replay/sharing.h"
#include "replay/spin_detector.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#define MAPPINGS_TRUSTED_S 0.2
#define SAME_MIX 0.03 /* in the shares of branches, loads and stores */

enum {
    STEPS_HELD = MOST_REPLAY_STEPS + 10000, /* the stepper runs on to its next stop */
    FEWEST_STEPS = 16,
    FEWEST_POSTHUMOUS_STEPS = 2000, /* a shorter one soon needed memory that has gone */
    MOST_STEPS_ASTRAY = 20000,      /* with no sampled instruction among them */
    INSTRUCTION_CACHE = 4096,
    MAX_RATES = 256,
    MAX_TIMED_INSTRUCTIONS = 1000,
    MAX_SANDBOXES = 4,
    ENOUGH_TO_STOP = 4,
};

typedef struct {
    uint64_t pc;
    InstructionStats *stats;
} CachedStats;

struct Replayer {
    ReplaySetup setup;
    Geometry geometry;
    Stepper *stepper;
    int sandboxes, cpu;
    Predictor *predictor;
    CacheModel *caches;
    DataPlacement placement;
    TraceStep *steps;
    GHashTable *scratch;       /* a table of instructions, for traces that are only to give rates of misses */
    uint64_t translated_image; /* whose code the stepper holds; 0 if that may have changed */
    ReplayResults results;
};

/* One replay in progress. */
typedef struct {
    Replayer *replayer;
    const Sample *sample;
    const VerifiedWindow *window; /* or NULL */
    GHashTable *table;
    Thread *thread;
    Trace trace;
    size_t last_sampled;
    uint64_t thread_pointer, next_pc, unknown;
    bool mappings_fresh, at_call, spinning, met_generated, posthumous;
    Registers call_registers;
    IpcEstimator *rate;
    SpinWatch spin;
    const uint8_t *red_zone;
    CachedStats instructions[INSTRUCTION_CACHE];
} Replay;

static void rate_destroy(void *rate) {
    g_array_unref(((MeasuredRate *)rate)->mix);
    g_free(rate);
}

Replayer *replayer_create(const ReplaySetup *setup) {
    const Machine *machine = setup->machine;
    Replayer *replayer = g_new(Replayer, 1);
    *replayer = (Replayer){.setup = *setup,
                           .geometry = geometry_of(machine),
                           .scratch = instruction_table_create(),
                           .placement = {.several_nodes = machine && machine->numa_nodes > 1},
                           .results.rates = g_ptr_array_new_with_free_func(rate_destroy)};
    return replayer;
}

void replayer_stop(Replayer *replayer) {
    if (!replayer->stepper) return;
    const Sandbox *sandbox = stepper_sandbox(replayer->stepper);
    g_autoptr(Cpus) anywhere = cpus_online();
    if (sandbox_pid(sandbox)) affinity_set(sandbox_pid(sandbox), anywhere);
    sandbox_kill(sandbox);
}

void replayer_destroy(Replayer *replayer) {
    if (replayer->stepper) stepper_destroy(replayer->stepper);
    if (replayer->caches) cache_model_destroy(replayer->caches);
    placement_deinit(&replayer->placement);
    g_ptr_array_unref(replayer->results.rates);
    g_free(replayer->results.failure);
    g_hash_table_unref(replayer->scratch);
    g_free(replayer->predictor);
    g_free(replayer->steps);
    g_free(replayer);
}

const ReplayResults *replayer_results(const Replayer *replayer) {
    return &replayer->results;
}

double replayer_sandbox_s(const Replayer *replayer) {
    const pid_t pid = replayer->stepper ? sandbox_pid(stepper_sandbox(replayer->stepper)) : 0;
    TaskSchedule schedule;
    return pid && task_schedule(pid, pid, &schedule) ? schedule.running_s : 0;
}

bool replayer_ready(Replayer *replayer) {
    if (replayer->stepper || replayer->sandboxes >= MAX_SANDBOXES) return replayer->stepper;
    g_autoptr(GError) error = NULL;
    replayer->stepper = stepper_create(&error);
    replayer->sandboxes = replayer->stepper ? replayer->sandboxes + 1 : MAX_SANDBOXES;
    replayer->cpu = -1;
    if (error && !replayer->results.failure) replayer->results.failure = g_strdup(error->message);
    if (replayer->steps) return replayer->stepper;
    replayer->steps = g_new(TraceStep, STEPS_HELD);
    replayer->predictor = predictor_create();
    replayer->caches = cache_model_create(&replayer->geometry, replayer->setup.costs);
    return replayer->stepper;
}

static const Mapping *mapping_at(Replay *replay, uint64_t address) {
    Process *process = replay->thread->process;
    if (!space_mapping(process->space, address) && !replay->mappings_fresh) {
        process_refresh(process, replay->thread->tid, 0);
        replay->mappings_fresh = true;
    }
    return space_mapping(process->space, address);
}

static void overlay(uint8_t *onto, uint64_t onto_address, size_t onto_bytes, const uint8_t *from, uint64_t from_address,
                    size_t from_bytes) {
    const uint64_t start = MAX(onto_address, from_address),
                   end = MIN(onto_address + onto_bytes, from_address + from_bytes);
    if (start < end) memcpy(onto + (start - onto_address), from + (start - from_address), end - start);
}

/* Of a process that has ended, there is only its code and the sample's stack. */
static size_t read_remains(Replay *replay, uint64_t address, uint8_t *bytes, size_t count) {
    const Sample *sample = replay->sample;
    const uint64_t stack = registers_stack_pointer(&sample->registers);
    const CodeAddress code = space_code(replay->thread->process->space, address);
    const bool on_stack = address + count > stack - RED_ZONE_BYTES && address < stack + sample->stack_bytes;
    memset(bytes, 0, count);
    if (on_stack) overlay(bytes, address, count, sample->stack, stack, sample->stack_bytes);
    return on_stack || (code.module && module_read(code.module, code.offset, bytes, count)) ? count : 0;
}

/* The program's memory as it is now, but for the top of the stack, which is as it was. */
static size_t read_program(void *context, uint64_t address, void *bytes, size_t count) {
    Replay *replay = context;
    const Sample *sample = replay->sample;
    if (replay->posthumous) return read_remains(replay, address, bytes, count);
    const Mapping *mapping = mapping_at(replay, address);
    if (!memory_is_safe_to_read(mapping)) return 0;
    errno = 0;
    count =
        process_read(replay->thread->process, replay->thread->tid, address, bytes, MIN(count, mapping->end - address));
    if (!count && errno == EPERM && !replay->replayer->results.failure)
        replay->replayer->results.failure = g_strdup("its memory may not be read");
    const uint64_t stack = sample->registers.general[register_roles.stack_pointer];
    if (replay->window) return count;
    overlay(bytes, address, count, sample->stack, stack, sample->stack_bytes);
    overlay(bytes, address, count, replay->red_zone, stack - RED_ZONE_BYTES, RED_ZONE_BYTES);
    return count;
}

/* The window lacks only pages that its path does not touch, and code that was translated before. */
static size_t read_window(void *context, uint64_t address, void *bytes, size_t count) {
    const Replay *replay = context;
    count = read_program(context, address, bytes, count);
    for (uint64_t page = address & -WINDOW_PAGE_BYTES; page < address + count; page += WINDOW_PAGE_BYTES) {
        const uint8_t *kept = g_hash_table_lookup(replay->window->pages, (void *)page);
        if (kept) overlay(bytes, address, count, kept, page, WINDOW_PAGE_BYTES);
    }
    return count;
}

static InstructionStats *stats_of(Replay *replay, const Step *step) {
    CachedStats *cached = &replay->instructions[step->pc % INSTRUCTION_CACHE];
    if (cached->pc == step->pc) return cached->stats;
    InstructionStats *stats =
        instruction_add(replay->table, space_code(replay->thread->process->space, step->pc), false);
    if (!stats) return NULL;
    replay->met_generated |= module_is_generated(stats->code.module);
    stats->instruction = *step->instruction;
    *cached = (CachedStats){step->pc, stats};
    return stats;
}

static unsigned guesses_in(Replay *replay, const Instruction *instruction) {
    const bool address = instruction->address_reads & replay->unknown;
    const bool guessed = address || (instruction->reads & replay->unknown);
    replay->unknown = guessed ? replay->unknown | instruction->writes : replay->unknown & ~instruction->writes;
    return (guessed ? STEP_GUESSED : 0) | (address ? STEP_GUESSED_ADDRESS : 0);
}

/* The user is waiting for the report by then. */
static bool is_too_late(const Replay *replay) {
    return !isnan(group_watcher_ended_s()) && !replay->posthumous &&
           replay->replayer->results.replays >= ENOUGH_TO_STOP;
}

static bool ends_at(Replay *replay, const Step *step) {
    const Operation operation = step->instruction->operation;
    if (operation == OP_SYSTEM_CALL) {
        replay->at_call = true;
        replay->call_registers = replay->sample->registers;
        replay->call_registers.pc = step->pc;
        memcpy(replay->call_registers.general, step->general, register_roles.count * sizeof(uint64_t));
    }
    replay->spinning = spin_watch_step(&replay->spin, step);
    return operation >= OP_SYSTEM_CALL || replay->spinning || replay->trace.count == STEPS_HELD ||
           is_too_late(replay) || replay->trace.count - replay->last_sampled > MOST_STEPS_ASTRAY;
}

static bool visit(void *context, const Step *step) {
    Replay *replay = context;
    Trace *trace = &replay->trace;
    if (trace->count)
        trace->steps[trace->count - 1].flags |=
            (step->pc != replay->next_pc ? STEP_TAKEN : 0) | (step->after_denormal ? STEP_DENORMAL : 0);
    InstructionStats *stats = stats_of(replay, step);
    if (!stats) return false;
    TraceStep *traced = &trace->steps[trace->count++];
    *traced = (TraceStep){.stats = stats, .flags = guesses_in(replay, step->instruction)};
    for (int i = 0; i < step->instruction->access_count; i++)
        traced->addresses[i] =
            access_address(&step->instruction->accesses[i], step->general, step->pc, replay->thread_pointer);
    replay->next_pc = step->pc + step->instruction->length;
    if (stats->time || replay->window) replay->last_sampled = trace->count;
    if (replay->rate) ipc_estimator_step(replay->rate, step, traced->addresses);
    return !ends_at(replay, step) && !(replay->window && trace->count >= replay->window->executed.instructions);
}

static void keep_rate(Replayer *replayer, const Trace *trace, double instructions_per_s) {
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < trace->count; i++) {
        InstructionStats *stats = trace->steps[i].stats;
        g_hash_table_insert(counts, stats, (char *)g_hash_table_lookup(counts, stats) + 1);
    }
    if (g_hash_table_size(counts) > MAX_TIMED_INSTRUCTIONS) return;
    MeasuredRate rate = {instructions_per_s, g_array_new(false, false, sizeof(InstructionCount))};
    void *stats, *count;
    for (GHashTableIter each = iterator_over(counts); g_hash_table_iter_next(&each, &stats, &count);) {
        g_array_append_val(rate.mix, ((InstructionCount){stats, GPOINTER_TO_UINT(count)}));
        ((InstructionStats *)stats)->timed = true;
    }
    GPtrArray *rates = replayer->results.rates;
    if (rates->len == MAX_RATES) g_ptr_array_remove_index_fast(rates, g_random_int_range(0, MAX_RATES));
    g_ptr_array_add(rates, g_memdup2(&rate, sizeof rate));
}

static void note_system_call(Replay *replay, pid_t sandbox) {
    uint8_t stack[SHALLOW_STACK_BYTES];
    const uint64_t stack_pointer = replay->call_registers.general[register_roles.stack_pointer];
    size_t bytes = memory_read(sandbox, stack_pointer, stack, sizeof stack);
    bytes += read_program(replay, stack_pointer + bytes, stack + bytes, sizeof stack - bytes);
    replay->call_registers.pc += call_instruction_bytes;
    const ReplaySetup *setup = &replay->replayer->setup;
    setup->on_call(setup->context, replay->thread, &replay->call_registers, stack, bytes);
}

static AddressRange range_of_mapping(void *space, uint64_t address) {
    const Mapping *mapping = space_mapping(space, address);
    return mapping ? (AddressRange){mapping->start, mapping->end} : (AddressRange){0};
}

/* A trace is only the start of its window, whose pace is the trace's if the rest is more of the same; else NAN. */
static double pace_of_window(const VerifiedWindow *window, const Trace *trace) {
    Executed traced = {0};
    for (size_t i = 0; i < trace->count; i++) executed_add(&traced, &trace->steps[i].stats->instruction, 1);
    const Executed *whole = &window->executed;
    const double scale = whole->instructions / traced.instructions;
    const double unlike = fabs(traced.branches * scale - whole->branches) + fabs(traced.loads * scale - whole->loads) +
                          fabs(traced.stores * scale - whole->stores);
    return unlike < SAME_MIX * whole->instructions && !whole->system_calls ? whole->instructions / window->seconds
                                                                           : NAN;
}

static void learn(Replayer *replayer, Replay *replay) {
    Trace *trace = &replay->trace;
    const pid_t sandbox = sandbox_pid(stepper_sandbox(replayer->stepper));
    const VerifiedWindow *window = replay->window;
    const bool misses_only = replay->table == replayer->scratch;
    if (replay->at_call && !misses_only) note_system_call(replay, sandbox);
    const double rate =
        window ? pace_of_window(window, trace) : ipc_estimator_finish(replay->rate, replay->thread, sandbox);
    if (trace->count - replay->last_sampled > MOST_STEPS_ASTRAY) trace->count = replay->last_sampled;
    if (trace->count < (replay->posthumous ? FEWEST_POSTHUMOUS_STEPS : FEWEST_STEPS)) return;
    for (size_t i = 0; replay->spinning && i < replay->spin.lap_steps; i++)
        trace->steps[trace->count - 1 - i].stats->spins++;
    trace->warm = trace->count / 2;
    trace->mapping_at = range_of_mapping;
    trace->space = replay->thread->process->space;
    trace->number = ++replayer->results.replays;
    replayer->results.verified += trace->verified = window;
    replayer->results.steps += trace->count;
    predict_branches(trace, replayer->predictor);
    simulate_caches(trace, replayer->caches);
    if (window) miss_tally_add(&replayer->results.misses, trace, window->executed.instructions / window->seconds);
    if (misses_only) return;
    follow_flow(trace, &replayer->geometry);
    simulate_pipeline(trace, replayer->setup.costs);
    if (!window) find_sharing(trace, replay->thread, replayer->setup.program);
    find_placement(trace, replay->thread, &replayer->placement);
    if (!isnan(rate)) keep_rate(replayer, trace, rate);
}

/* Tracer and copy take turns, which is fastest on one CPU, and must not wake the copy on the program's. */
static void share_cpu_with_sandbox(Replayer *replayer) {
    const int cpu = sched_getcpu();
    if (cpu == replayer->cpu || cpu < 0) return;
    g_autoptr(Cpus) one = cpus_only(replayer->cpu = cpu);
    affinity_set(sandbox_pid(stepper_sandbox(replayer->stepper)), one);
}

static size_t step_limit(const Replayer *replayer, const Sample *sample, const Process *process, ReplayLength length) {
    const InstructionStats *stats =
        instruction_find(replayer->setup.instructions, space_code(process->space, sample->registers.pc));
    const int period = stats && stats->timed ? 6 : 3;
    return stats && stats->replays % period == 1 ? length.long_steps : length.usual_steps;
}

/* A perf sample lacks it. */
static uint64_t thread_pointer_of(Thread *thread) {
    typedef struct {
        uint64_t pointer, image;
    } Found;
    static const StateKind found_kind = {sizeof(Found)};
    Found *found = thread_state(thread, &found_kind);
    if (!found->pointer || found->image != thread->process->image)
        *found = (Found){thread_find_pointer(thread->tid), thread->process->image};
    return found->pointer;
}

static void run(Replayer *replayer, Replay *replay, ReplayLength length) {
    const Sample *sample = replay->sample;
    const Process *process = replay->thread->process;
    replay->unknown = sample->extras ? 0 : VECTOR_SLOTS;
    replay->trace = (Trace){.steps = replayer->steps, .time_s = sample->time_s};
    const StepperJob job = {.registers = &sample->registers,
                            .extras = sample->extras,
                            .thread_pointer = replay->thread_pointer,
                            .same_code = replayer->translated_image == process->image,
                            .enough_steps = step_limit(replayer, sample, process, length),
                            .deadline_s = now_s() + length.seconds,
                            .memory = {replay->window ? read_window : read_program, replay},
                            .visit = visit,
                            .context = replay};
    const bool alive = stepper_run(replayer->stepper, &job);
    replayer->translated_image = replay->met_generated ? 0 : process->image;
    if (alive && !is_too_late(replay)) learn(replayer, replay);
    if (!alive || !sandbox_drop_pages(stepper_sandbox(replayer->stepper)))
        g_clear_pointer(&replayer->stepper, stepper_destroy);
}

/* NULL if it cannot be replayed. */
static Thread *ready_thread(Replayer *replayer, pid_t tid) {
    Thread *thread = program_find_thread(replayer->setup.program, tid);
    if (!thread || !replayer_ready(replayer)) return NULL;
    process_refresh(thread->process, tid, MAPPINGS_TRUSTED_S);
    share_cpu_with_sandbox(replayer);
    return thread;
}

void replayer_run(Replayer *replayer, pid_t tid, const Sample *sample, ReplayLength length) {
    if (sample->narrow && !replayer->results.failure) replayer->results.failure = g_strdup("it is a 32-bit program");
    Thread *thread = sample->narrow ? NULL : ready_thread(replayer, tid);
    if (!thread) return;
    uint8_t red_zone[RED_ZONE_BYTES] = {0};
    process_read(thread->process, tid, sample->registers.general[register_roles.stack_pointer] - sizeof red_zone,
                 red_zone, sizeof red_zone);
    g_autofree IpcEstimator *rate = ipc_estimator_create(sample, red_zone);
    g_autofree Replay *replay = g_new(Replay, 1);
    *replay = (Replay){.replayer = replayer,
                       .sample = sample,
                       .table = replayer->setup.instructions,
                       .thread = thread,
                       .thread_pointer = sample->extras ? sample->extras->thread_pointer : thread_pointer_of(thread),
                       .rate = rate,
                       .posthumous = !task_is_alive(tid, false),
                       .red_zone = red_zone};
    run(replayer, replay, length);
}

void replayer_run_verified(Replayer *replayer, const VerifiedWindow *window, ReplayLength length, bool misses_only) {
    Thread *thread = ready_thread(replayer, window->tid);
    if (!thread) return;
    const Sample start = {
        .thread = thread, .time_s = window->time_s, .registers = window->registers, .extras = window->extras};
    g_autofree Replay *replay = g_new(Replay, 1);
    *replay = (Replay){.replayer = replayer,
                       .sample = &start,
                       .window = window,
                       .table = misses_only ? replayer->scratch : replayer->setup.instructions,
                       .thread = thread,
                       .thread_pointer = window->thread_pointer};
    run(replayer, replay, length);
}
