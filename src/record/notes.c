#include "record/notes.h"

#include "formats/perf_data/cursor.h"
#include "formats/perf_data/write_record.h"
#include "model/hot_path.h"

#define LONGEST_RUN_S 1e9

static const char mark[sizeof(uint64_t)] = "cpuwhy1";

PerfRecord note_of_sample(NoteKind kind, const PerfRecord *sample, GByteArray *body) {
    const PerfWords chain = sample->sample.chain;
    put_u32(body, sample->pid);
    put_u32(body, sample->tid);
    put_u64(body, 0);
    put_bytes(body, mark, sizeof mark);
    put_u32(body, kind);
    put_u32(body, chain.count);
    put_u64(body, sample->sample.period);
    put_bytes(body, chain.bytes, chain.count * sizeof(uint64_t));
    put_bytes(body, sample->sample.raw.bytes, sample->sample.raw.size);
    return (PerfRecord){PERF_RECORD_READ, .body = {body->data, body->len}, .pid = sample->pid, .tid = sample->tid,
                        .time = sample->time};
}

bool note_to_sample(const PerfRecord *note, NoteKind *kind, PerfRecord *sample) {
    if (note->type != PERF_RECORD_READ) return false;
    PerfCursor cursor = cursor_over(note->body);
    cursor_words(&cursor, 2, 1, "value");
    if (cursor_u64(&cursor, "mark") != perf_word((PerfWords){(const uint8_t *)mark}, 0)) return false;
    *kind = cursor_u32(&cursor, "kind");
    const uint32_t words = cursor_u32(&cursor, "chain");
    *sample = (PerfRecord){PERF_RECORD_SAMPLE,
                           PERF_RECORD_MISC_USER,
                           .pid = note->pid,
                           .tid = note->tid,
                           .cpu = -1,
                           .time = note->time,
                           .sample = {.period = cursor_u64(&cursor, "period")}};
    const PerfWords chain = sample->sample.chain = cursor_words(&cursor, words, 1, "chain");
    sample->sample.ip = chain.count > 1 ? perf_word(chain, 1) : 0;
    sample->sample.raw = cursor_bytes(&cursor, cursor.left, "text");
    return !cursor.overrun;
}

SCHEMA(transfers_schema, Transfers, MAYBE(Transfers, reads), MAYBE(Transfers, read_bytes), MAYBE(Transfers, writes),
       MAYBE(Transfers, written_bytes));

SCHEMA(cpu_times_schema, CpuTimes, REQUIRED(CpuTimes, window_s), MAYBE(CpuTimes, user_s), MAYBE(CpuTimes, kernel_s),
       MAYBE(CpuTimes, faults), RECORD(CpuTimes, transfers, transfers_schema));

SCHEMA(recorded_totals_schema, RecordedTotals, RECORD(RecordedTotals, times, cpu_times_schema),
       FIELD(RecordedTotals, serial_s), FIELD(RecordedTotals, parallel_s), FIELD(RecordedTotals, observer_s),
       REQUIRED(RecordedTotals, cpus), FIELD(RecordedTotals, sees_brief), FIELD(RecordedTotals, left_alone),
       FIELD(RecordedTotals, outlived), FIELD(RecordedTotals, runtime_problems),
       LIST(RecordedTotals, processes, process_use_schema));

char *recorded_totals_to_text(const RecordedTotals *totals) {
    json_auto_t *json = schema_to_json(&recorded_totals_schema, totals);
    return json_dumps(json, JSON_COMPACT);
}

static bool is_plausible(const RecordedTotals *totals) {
    const CpuTimes *times = &totals->times;
    const double most_cpu_s = LONGEST_RUN_S * totals->cpus;
    return totals->cpus > 0 && totals->cpus <= G_MAXINT16 && times->window_s > 0 && times->window_s < LONGEST_RUN_S &&
           !(times->user_s < 0 || times->kernel_s < 0 || times->user_s + times->kernel_s > most_cpu_s);
}

RecordedTotals *recorded_totals_read(PerfBytes raw) {
    json_auto_t *json = raw.size ? json_loadb((const char *)raw.bytes, raw.size, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    RecordedTotals *totals = json ? schema_from_json(&recorded_totals_schema, json, NULL) : NULL;
    if (!totals || is_plausible(totals)) return totals;
    schema_destroy(&recorded_totals_schema, totals);
    return NULL;
}
