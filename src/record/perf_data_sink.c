#include "record/perf_data_sink.h"

#include "formats/perf_data/source_mapping.h"
#include "linux/clock.h"
#include "linux/kernel_image.h"
#include "linux/perf_rings.h"
#include "record/derived.h"
#include "sampling/callchain.h"
#include "symbols/kernel_symbols.h"
#include "symbols/source_code.h"

#include <sys/mman.h>

void sink_init(PerfDataSink *sink, PerfWriter *writer, const Program *program, Capture *capture, bool data_mappings) {
    *sink = (PerfDataSink){writer,
                           program,
                           .capture = capture,
                           .data_mappings = data_mappings,
                           .sampled = g_hash_table_new(NULL, NULL),
                           .processes = process_tally_create(program),
                           .addresses = sample_addresses_create(),
                           .roles = role_cache_create(NULL),
                           .scratch = g_byte_array_new()};
}

void sink_deinit(PerfDataSink *sink) {
    g_hash_table_unref(sink->sampled);
    process_tally_destroy(sink->processes);
    sample_addresses_destroy(sink->addresses);
    role_cache_destroy(sink->roles);
    g_byte_array_unref(sink->scratch);
    perf_writer_destroy(sink->writer);
}

/* Empty for an id that the format has no room for. */
static PerfBytes build_id_from_hex(const char *hex, uint8_t id[PERF_BUILD_ID_BYTES]) {
    const size_t size = hex && strlen(hex) / 2 <= PERF_BUILD_ID_BYTES ? strlen(hex) / 2 : 0;
    for (size_t i = 0; i < size; i++)
        id[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]);
    return (PerfBytes){id, size};
}

/* The kernel could give the build id itself, but only since 5.12, and only while the file's first page is in memory. */
static void write_mapping(PerfDataSink *sink, PerfRecord record) {
    PerfMapping *mapping = &record.mapping;
    const Process *process = program_find_process(sink->program, mapping->pid);
    Module *module = space_code(process->space, mapping->start).module;
    uint8_t id[PERF_BUILD_ID_BYTES];
    mapping->build_id = build_id_from_hex(module ? module_build_id(module) : NULL, id);
    if (mapping->build_id.size) perf_writer_add_build_id(sink->writer, mapping->path, mapping->build_id, false);
    perf_writer_add(sink->writer, 0, &record);
}

/* A record that was made from /proc has no time of its own. */
static void take_record(void *context, const PerfRecord *record) {
    PerfDataSink *sink = context;
    PerfRecord stamped = *record;
    if (sink->with_waits) process_tally_follow(sink->processes, record);
    sink->time_ns = MAX(sink->time_ns, record->time);
    stamped.time = record->time ?: sink->time_ns;
    if (record->type != PERF_RECORD_MMAP2)
        perf_writer_add(sink->writer, 0, &stamped);
    else if (sink->data_mappings || record->mapping.protection & PROT_EXEC)
        write_mapping(sink, stamped);
}

static void described_clear(void *set) {
    g_clear_pointer((GHashTable **)set, g_hash_table_unref);
}

/* The addresses of the runtimes' frames that a process has had mappings for. */
static const StateKind described_kind = {sizeof(GHashTable *), described_clear};

static void describe_frame(PerfDataSink *sink, Process *process, const PerfRecord *user, uint64_t address) {
    GHashTable **described = process_state(process, &described_kind);
    if (!*described) *described = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_add(*described, GSIZE_TO_POINTER(address))) return;
    const CodeAddress code = space_code(process->space, address);
    g_autofree char *path = source_mapping_path(module_path(code.module), module_line(code.module, code.offset));
    const PerfMapping mapping = {user->pid, user->tid, address, 1, .protection = PROT_READ, .path = path};
    perf_writer_add(sink->writer, 0,
                    &(PerfRecord){PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
                                  .pid = user->pid, .tid = user->tid, .time = user->time, .mapping = mapping});
}

static void note_modules(PerfDataSink *sink, const PerfRecord *record) {
    Process *process = program_find_process(sink->program, record->pid);
    const PerfWords chain = record->sample.chain;
    for (size_t i = 0; process && i <= chain.count; i++) {
        const uint64_t address = i ? perf_word(chain, i - 1) : record->sample.ip;
        Module *module = space_code(process->space, address).module;
        if (module && address_is_source(address))
            describe_frame(sink, process, record, address);
        else if (module)
            g_hash_table_add(sink->sampled, module);
    }
}

static void write_sample(PerfDataSink *sink, guint event, const PerfRecord *record) {
    note_modules(sink, record);
    sink->time_ns = MAX(sink->time_ns, record->time);
    perf_writer_add(sink->writer, event, record);
}

static void write_note(PerfDataSink *sink, NoteKind kind, const PerfRecord *sample) {
    note_modules(sink, sample);
    sink->time_ns = MAX(sink->time_ns, sample->time);
    const PerfRecord note = note_of_sample(kind, sample, g_byte_array_set_size(sink->scratch, 0));
    perf_writer_add(sink->writer, 0, &note);
}

/* The kernel's own mapping is named after its first symbol, by whose address a reader undoes the relocation. */
void sink_add_kernel(PerfDataSink *sink) {
    g_autoptr(GArray) mappings = kernel_mappings();
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *code = &g_array_index(mappings, Mapping, i);
        g_autofree char *path = g_strdup_printf(i ? "[%s]" : PERF_KERNEL_PATH "%s", code->path);
        const PerfMapping mapping = {-1, 0, code->start, code->end - code->start, i ? 0 : code->start, .path = path};
        const PerfRecord record = {PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, .mapping = mapping};
        perf_writer_add(sink->writer, 0, &record);
    }
    g_autofree char *hex = kernel_build_id();
    uint8_t id[PERF_BUILD_ID_BYTES];
    const PerfBytes build_id = build_id_from_hex(hex, id);
    if (build_id.size) perf_writer_add_build_id(sink->writer, PERF_KERNEL_PATH, build_id, true);
}

static bool wants_accesses(const PerfDataSink *sink, const struct perf_event_attr *attr) {
    return sink->data_mappings || perf_attr_is_clock(attr);
}

static bool derives(const PerfDataSink *sink, const struct perf_event_attr *attr) {
    return attr->sample_type & PERF_SAMPLE_REGS_USER && !(attr->sample_type & PERF_SAMPLE_RAW) &&
           (sink->with_waits || wants_accesses(sink, attr));
}

struct perf_event_attr sink_attr(const PerfDataSink *sink, const Event *event) {
    struct perf_event_attr attr = event->attr;
    if (derives(sink, &attr)) attr.sample_type |= PERF_SAMPLE_RAW;
    attr.sample_type &= ~(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER);
    attr.sample_stack_user = attr.sample_regs_user = 0;
    if (attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
    if (!(attr.sample_type & PERF_SAMPLE_BRANCH_STACK)) attr.branch_sample_type = 0;
    if (event->probed) attr.config1 = 0;
    return attr;
}

/* Only a thread in the kernel is worth the look-ups. */
static unsigned roles_of(const PerfDataSink *sink, const Sample *sample, const StackWalk *walk) {
    unsigned roles = 0;
    for (size_t i = 0; walk && i < MIN(walk->depth, sample->kind == SAMPLE_KERNEL ? SIZE_MAX : 2); i++)
        roles |= role_cache_find(sink->roles, space_code(sample->thread->process->space, walk->frames[i]));
    return roles;
}

/* A thread that is alone has nobody to contend with, so its code is not decoded. */
static void derive_accesses(const PerfDataSink *sink, const Sample *sample, GByteArray *raw) {
    SeenAccess seen[MOST_NEARBY];
    const bool worth_it =
        sample->kind == SAMPLE_USER && !sample->narrow && g_hash_table_size(sink->program->threads) > 1;
    const CodeAddress code = space_code(sample->thread->process->space, sample->registers.pc);
    derived_put_accesses(
        raw, code, seen,
        worth_it ? sample_addresses_find(sink->addresses, sample->thread->tid, code, &sample->registers, seen) : 0);
}

static PerfBytes derive(const PerfDataSink *sink, const struct perf_event_attr *attr, const Sample *sample,
                        const StackWalk *walk) {
    GByteArray *raw = g_byte_array_set_size(sink->scratch, 0);
    KernelEntry entry;
    if (!sample->thread || !sample->registers.known) return (PerfBytes){0};
    if (sink->with_waits && kernel_entry_find(sample, roles_of(sink, sample, walk), UNKNOWN, &entry))
        derived_put_entry(raw, &entry, sample->kind == SAMPLE_KERNEL);
    else if (wants_accesses(sink, attr) && !(sample->record && sample->record->misc & PERF_RECORD_MISC_EXACT_IP))
        derive_accesses(sink, sample, raw);
    return (PerfBytes){raw->data, raw->len};
}

/* For what the kernel made no record of. Time in the kernel goes to the instruction that entered it. */
static PerfRecord record_of(const PerfDataSink *sink, const Sample *sample) {
    return (PerfRecord){PERF_RECORD_SAMPLE,
                        PERF_RECORD_MISC_USER,
                        .pid = sample->thread->process->pid,
                        .tid = sample->thread->tid,
                        .cpu = sample->cpu,
                        .time = MAX((uint64_t)llround(sample->time_s * 1e9), sink->time_ns),
                        .sample = {sample->registers.pc, .period = llround(sample->seconds * 1e9)}};
}

/* It comes just before the record of the exit, which may be older than the clock. */
static void take_brief(PerfDataSink *sink, const Sample *sample, const StackWalk *walk) {
    CallChain chain;
    chain_of_frames(&chain, walk->frames, walk->depth);
    PerfRecord record = record_of(sink, sample);
    record.time = sink->time_ns;
    record.sample.chain = chain_words(&chain);
    if (sink->with_waits) write_note(sink, NOTE_BRIEF, &record);
}

static void take_sample(void *context, const Sample *sample, const StackWalk *walk) {
    PerfDataSink *sink = context;
    if (sample->kind == SAMPLE_BRIEF) return take_brief(sink, sample, walk);
    if (!sample->record && !(sample->thread && sample->seconds > 0)) return;
    if (sink->with_waits && sample->thread) process_tally_sampled(sink->processes, sample->thread->process);
    const struct perf_event_attr *attr = &((const Event *)sink->events->pdata[sample->event])->attr;
    PerfRecord record = sample->record ? *sample->record : record_of(sink, sample);
    CallChain chain;
    if (sample->record)
        chain_of_sample(&chain, walk, attr, &record.sample);
    else
        chain_of_frames(&chain, walk ? walk->frames : &sample->registers.pc, walk ? walk->depth : 1);
    record.sample.chain = chain_words(&chain);
    if (derives(sink, attr)) record.sample.raw = derive(sink, attr, sample, walk);
    write_sample(sink, sample->event, &record);
    ((CapturedEvent *)sink->capture->events->pdata[sample->event])->samples++;
}

/* perf's own event of this name is BPF's output, whose raw data newer versions would try to read. */
void sink_add_wait_event(PerfDataSink *sink) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW,
                                   .exclude_kernel = true};
    perf_rings_shape(&attr);
    sink->wait_event = perf_writer_add_event(sink->writer, &attr, PERF_OFF_CPU_EVENT);
}

static void take_wait(void *context, const WaitSample *wait) {
    PerfDataSink *sink = context;
    CallChain chain;
    chain_of_frames(&chain, wait->frames, wait->depth);
    if (wait->thread) process_tally_wait(sink->processes, wait);
    g_autofree char *text = wait_note_to_text(wait->note);
    const pid_t pid = wait->thread ? wait->thread->process->pid : (pid_t)wait->note->stuck->process;
    const PerfSample sample = {.ip = wait->depth ? wait->frames[0] : 0,
                               .period = wait->length_ns,
                               .chain = chain_words(&chain),
                               .raw = {(const uint8_t *)text, strlen(text)}};
    const PerfRecord record = {PERF_RECORD_SAMPLE,
                               PERF_RECORD_MISC_USER,
                               .pid = pid,
                               .tid = wait->thread ? wait->thread->tid : pid,
                               .time = MAX(sink->time_ns, wait->to_ns),
                               .sample = sample};
    if (sink->wait_event)
        write_sample(sink, sink->wait_event, &record);
    else
        write_note(sink, NOTE_WAIT, &record);
}

void sink_add_totals(PerfDataSink *sink, const RecordedTotals *totals) {
    g_autofree char *text = recorded_totals_to_text(totals);
    write_note(sink, NOTE_TOTALS,
               &(PerfRecord){.time = sink->time_ns, .sample = {.raw = {(const uint8_t *)text, strlen(text)}}});
}

CollectorClient sink_client(PerfDataSink *sink) {
    return (CollectorClient){take_record, take_sample, sink->with_waits ? take_wait : NULL, sink};
}
