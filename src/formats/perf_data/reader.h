/* Streams the kernel's records out of a perf.data file, in order of time and in bounded memory. */
#pragma once

#include "formats/perf_data/file.h"

typedef struct PerfReader PerfReader;

/* Whether a file that starts like this is perf.data, even of a kind that is refused. */
bool perf_data_starts(const void *bytes, size_t length);

/* Reads the header. The descriptor, which stays the caller's, may be a file, a memfd, a pipe, or the directory that
 * `perf record --threads` writes. */
PerfReader *perf_reader_open(int descriptor, GError **error);
void perf_reader_close(PerfReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfReader, perf_reader_close)

PerfFile *perf_reader_file(PerfReader *reader);

/* How much of the file has been taken in, before any expansion: what limits are measured against. */
uint64_t perf_reader_bytes(const PerfReader *reader);

/* The record lasts only for the call. */
typedef bool (*PerfRecordHandler)(void *context, const PerfEvent *event, const PerfRecord *record, GError **error);

/* Reads to the end, once. A file that is cut short gives what is whole, and a warning in its PerfFile. A damaged one
 * fails with the offset and the cause. */
bool perf_reader_read(PerfReader *reader, PerfRecordHandler handle, void *context, GError **error);
