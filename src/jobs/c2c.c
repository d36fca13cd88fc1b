#include "jobs/c2c.h"

#include "diagnose/run/contention.h"
#include "formats/perf_data/data_source.h"
#include "record/derived.h"
#include "report/annotate/code_tallies.h"
#include "report/c2c/detector.h"
#include "report/memory.h"

#define WORTH_A_WARNING 0.1 /* of the samples */

typedef struct {
    Recording *recording;
    SampleAddresses *nearby;

    CacheLines by_hardware;
    int64_t accesses, snooped;
    double cycles;

    CacheLines by_registers;
    ContentionDetector *detector;
    int64_t samples, with_registers, unreadable;
    CodeAddress unread; /* where most of those were */
    int32_t unread_votes;
} Search;

static void *begin(Recording *recording) {
    Search *search = g_new(Search, 1);
    *search = (Search){.recording = recording,
                       .nearby = sample_addresses_create(),
                       .detector = detector_create(&search->by_registers)};
    cache_lines_init(&search->by_hardware, recording);
    cache_lines_init(&search->by_registers, recording);
    return search;
}

/* An atomic is sampled as a locked load. */
static void take_access(Search *search, const RecordedSample *sample, DataSource source) {
    const PerfSample *taken = &sample->record->sample;
    SeenAccess access = {sample->code, taken->address, .loads = source.loads, .stores = source.stores || source.locked};
    sample_addresses_describe(search->nearby, &access);
    CacheLine *line = cache_line_at(&search->by_hardware, sample->thread->process, access.address);
    cache_line_add(&search->by_hardware, line, sample, &access, source.contended);
    if (source.contended) line->timed += taken->weight > 0, line->cycles += taken->weight;
    search->accesses++;
    search->snooped += source.snooped;
    search->cycles += taken->weight;
}

/* cpuwhy's recorder has already worked them out. Others leave the registers, if asked to. */
static bool find_accesses(Search *search, const RecordedSample *sample, CodeAddress *code, SeenAccess *seen,
                          int *count) {
    const PerfSample *taken = &sample->record->sample;
    *code = recording_code(search->recording, sample->thread, taken->ip);
    if (derived_may_be_in(&sample->event->attr) && derived_accesses(taken->raw, *code, seen, count)) return true;
    Registers registers;
    if (!recording_registers(search->recording, sample, &registers)) return false;
    *code = recording_code(search->recording, sample->thread, registers.pc);
    *count =
        sample->in_kernel ? 0 : sample_addresses_find(search->nearby, sample->thread->tid, *code, &registers, seen);
    return true;
}

static void take_registers(Search *search, const RecordedSample *sample) {
    CodeAddress code;
    SeenAccess seen[MOST_NEARBY];
    int count;
    const bool has_registers = find_accesses(search, sample, &code, seen, &count);
    search->samples++;
    search->with_registers += has_registers;
    if (!detector_note_thread(search->detector, sample) || !has_registers || sample->in_kernel) return;
    if (count >= 0) {
        detector_note_accesses(search->detector, sample, seen, count);
        return;
    }
    search->unreadable++;
    if (vote(&search->unread_votes, code.module == search->unread.module)) search->unread = code;
}

static void take_sample(void *state, const RecordedSample *sample) {
    const DataSource source = data_source_decode(sample->record->sample.data_source);
    if (sample->repeated) return;
    if ((source.loads || source.stores) && sample->record->sample.address)
        take_access(state, sample, source);
    else if (sample_is_late(sample) && sample->record->time)
        take_registers(state, sample);
}

static Contention *add_contention(Run *run, int64_t samples) {
    run->contention = schema_create(&contention_schema);
    run->contention->source = SOURCE_SAMPLED;
    run->contention->samples = samples;
    return run->contention;
}

static bool report_hardware(const Search *search, Run *run, GError **error) {
    if (!search->snooped)
        return fail(error,
                    "the recording's memory samples do not say when a line came from another core: make one with "
                    "`cpuwhy record -e cpu-clock -- CMD`, whose registers show it");
    Contention *contention = add_contention(run, search->accesses);
    contention->from_hardware = true;
    contention->by_latency = search->cycles > 0;
    cache_lines_summarise(&search->by_hardware, contention->by_latency, search->cycles ?: search->accesses, contention);
    return true;
}

static bool report_registers(const Search *search, Run *run, GError **error) {
    g_autoptr(GError) why = NULL;
    if (search->unreadable > WORTH_A_WARNING * search->samples) cfg_destroy(cfg_read(search->unread, &why));
    if (why && search->unreadable > (1 - WORTH_A_WARNING) * search->samples)
        return fail(error, "the sampled code cannot be read, so its addresses are unknown: %s", why->message);
    if (why)
        texts_add(run->warnings, "Sharing cannot be seen in %.0f%% of the samples: %s.",
                  100.0 * search->unreadable / search->samples, why->message);
    Contention *contention = add_contention(run, search->samples);
    contention->parallel = detector_judge(search->detector);
    cache_lines_summarise(&search->by_registers, false, search->samples, contention);
    return true;
}

static bool report(const Search *search, Run *run, GError **error) {
    if (search->snooped || (search->accesses && !search->with_registers)) return report_hardware(search, run, error);
    if (search->with_registers) return report_registers(search, run, error);
    return fail(error,
                "the recording has neither memory samples nor timer samples with this machine's registers: make one "
                "with `cpuwhy record -d -- CMD`%s",
                memory_trace_hint(search->recording));
}

static bool finish(void *state, Run *run, GError **error) {
    g_autofree Search *search = state;
    const bool reported = run && report(search, run, error);
    if (reported) diagnose_contention(run);
    detector_destroy(search->detector);
    cache_lines_deinit(&search->by_registers);
    cache_lines_deinit(&search->by_hardware);
    sample_addresses_destroy(search->nearby);
    return reported;
}

const RecordingVisitor contention_visitor = {.begin = begin, .sample = take_sample, .finish = finish};
