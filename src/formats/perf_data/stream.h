/* One file's run of records, in the order in which they were written: compressed ones expanded, payloads skipped. */
#pragma once

#include "formats/perf_data/record.h"

typedef struct PerfStream PerfStream;

/* What all the streams of one recording have got through, which is what their limits are measured against. */
typedef struct {
    uint64_t read_bytes, expanded_bytes, expanded_records, trace_bytes;
    GByteArray *tracing; /* gets the formats of tracepoints, which a pipe has among its records; or NULL */
} PerfIntake;

#define PERF_STREAM_TO_END UINT64_MAX

/* Reads `extent.size` bytes, from where the descriptor stands, which is `extent.offset` into its file. */
PerfStream *perf_stream_open(int descriptor, PerfSection extent, PerfIntake *intake);
void perf_stream_close(PerfStream *stream);

/* The record lasts until the next call. It is empty at the end. */
bool perf_stream_next(PerfStream *stream, PerfBytes *record, GError **error);

/* Puts before the error where the last record was, and returns false. */
bool perf_stream_blame(const PerfStream *stream, GError **error);

/* At the end: whether it came too soon, or inside a record. */
bool perf_stream_is_cut(const PerfStream *stream);

/* In the file: of the last record, or of the end of what was whole. */
uint64_t perf_stream_offset(const PerfStream *stream);
