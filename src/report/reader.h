/* A walk over a perf.data file in order of time, which keeps its processes, threads and mappings up to date. */
#pragma once

#include "formats/perf_data/reader.h"
#include "model/run.h"
#include "process/process_table.h"
#include "record/notes.h"

enum { RECORDING_MOST_FRAMES = 1024 };

typedef struct Recording Recording;

/* All of it lasts only for the call, but for the event and the Modules, which last as long as the Recording. */
typedef struct {
    const PerfRecord *record;
    const PerfEvent *event;
    uint64_t period;  /* use this, not the record's: where a leader samples its group, it is the counter's gain */
    bool repeated;    /* the record has already been handed over, for another member of its group */
    Thread *thread;   /* its tid, name and process are kept; process_describe_data names an address in it */
    CodeAddress code; /* of the sample's own instruction, or the runtime's frame that stands for it */
    bool in_kernel;
} RecordedSample;

/* One way of looking at a recording. Any but `begin` and `finish` may be NULL. */
typedef struct {
    bool (*by_default)(const PerfFile *file);                  /* whether `report` shows it without being asked */
    void *(*begin)(Recording *recording);                      /* returns the state that the others are given */
    void (*sample)(void *state, const RecordedSample *sample); /* only those within the range of time */

    /* Every other record of the kernel's, once it has been applied. The thread is NULL if the record names none. */
    void (*other)(void *state, const PerfEvent *event, const PerfRecord *record, Thread *thread);

    /* Fills its section of the Run, and frees the state. It fails if the recording lacks what it needs. `run` is NULL
     * when the walk has failed, and then it only frees. */
    bool (*finish)(void *state, Run *run, GError **error);

    /* cpuwhy's own notes, each as the sample that it stands for. The range and the filter apply to them too. */
    void (*note)(void *state, NoteKind kind, const RecordedSample *note);
} RecordingVisitor;

typedef struct {
    const RecordingVisitor *visitor;
    void *state;
} RecordingVisit;

/* "-" is standard input. Errors, here and from the walk, name the file. */
Recording *recording_open(const char *path, GError **error);

/* The same for a descriptor, which stays the caller's. */
Recording *recording_open_descriptor(int descriptor, const char *label, GError **error);

/* Whether a file or a directory is perf.data. It never reads from a pipe. */
bool recording_is_at(const char *path);

void recording_close(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_close)

const PerfFile *recording_file(const Recording *recording);
const char *recording_label(const Recording *recording);

/* In nanoseconds of the recording's clock, both ends included. */
typedef struct {
    uint64_t start, end;
    bool relative; /* to the first sample */
} TimeRange;

void recording_set_range(Recording *recording, TimeRange range);

/* See report/sample_filter.h. It must outlast the walk. */
typedef struct SampleFilter SampleFilter;
void recording_set_filter(Recording *recording, const SampleFilter *filter);

/* After the walk: whether the range and the filter have left out nothing. */
bool recording_is_whole(const Recording *recording);

/* The period of an event's samples that the filter has left out. */
double recording_filtered_period(const Recording *recording, const PerfEvent *event);

/* Reads the whole file, once. It calls neither `begin` nor `finish`. */
bool recording_walk(Recording *recording, const RecordingVisit *visits, size_t count, GError **error);

/* During the walk: counts memory that a visitor has taken against the limit, which keeps a small file from needing
 * much. Past it, the walk fails. */
void recording_spend(Recording *recording, size_t bytes);
bool recording_is_within_limit(const Recording *recording, GError **error);

/* As g_intern_string, for text from the file: what is new counts against that limit. */
const char *recording_intern(Recording *recording, const char *text);

/* During the walk: any address of the kernel's or of that thread's, such as one end of a branch. */
CodeAddress recording_code(Recording *recording, const Thread *thread, uint64_t address);

/* During the walk: the sample's own instruction and then its callers, from a call chain, a copy of the stack or the
 * LBR's calls. Never empty. A caller's address lies inside its call instruction. Worked out on first need. */
const CodeAddress *recording_stack(Recording *recording, const RecordedSample *sample, size_t *depth);

/* The same as perf lists it, in RECORDING_MOST_FRAMES of `frames`: a chain's addresses as they are, rubbish and all,
 * and then from `unwound_from` on any frames that came from a copy of the stack or from the LBR. */
size_t recording_raw_stack(Recording *recording, const RecordedSample *sample, CodeAddress *frames,
                           size_t *unwound_from);

/* During the walk: the user's registers, if the sample has them and is from this architecture. */
bool recording_registers(const Recording *recording, const RecordedSample *sample, Registers *registers);

/* Whether it names another machine than this one. */
bool recording_is_from_elsewhere(const Recording *recording);

typedef struct {
    uint64_t first_ns, last_ns; /* of the samples handed over; 0 if they carry no time */
    uint64_t start_ns, end_ns;  /* of all, in the range or not */
    int64_t samples, left_out, lost, throttles;
    int64_t threads, processes;
} RecordingTotals;

/* So far. */
RecordingTotals recording_totals(const Recording *recording);

/* After the walk: adds sentences on what was cut short, lost, throttled or skipped. */
void recording_warn(const Recording *recording, GPtrArray *warnings);
