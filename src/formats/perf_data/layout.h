/* The layout of a perf.data file, for its reader and its writer. Numbers are in the recording machine's byte order.
 *
 *     PerfFileHeader
 *     attrs:    for each event, its perf_event_attr and then the PerfSection of its ids
 *     data:     records, each of which starts with a perf_event_header
 *     features: straight after the data, a PerfSection for each bit that is set, in rising order
 *
 * A piped file has only the header's first two members; its attributes and features come as records. */
#pragma once

#include "base/base.h"

#include <linux/perf_event.h>

#define PERF_DATA_MAGIC "PERFILE2"

/* Time off the CPU is an event of this name, as in `perf record --off-cpu`. Its periods are nanoseconds. */
#define PERF_OFF_CPU_EVENT "offcpu-time"

/* The kernel's own mapping has this path, followed by a symbol whose address stands in place of the file offset. */
#define PERF_KERNEL_PATH "[kernel.kallsyms]"

typedef struct {
    uint64_t offset, size;
} PerfSection;

/* A text in a feature is a 32-bit length and then that many bytes, padded with zeroes. */
typedef enum {
    PERF_FEATURE_TRACING = 1,    /* the formats of tracepoints */
    PERF_FEATURE_BUILD_IDS = 2,  /* a series of PerfBuildId */
    PERF_FEATURE_HOST = 3,       /* text */
    PERF_FEATURE_RELEASE = 4,    /* text: the kernel's */
    PERF_FEATURE_VERSION = 5,    /* text: the recorder's */
    PERF_FEATURE_ARCH = 6,       /* text, as from uname -m */
    PERF_FEATURE_CPU_COUNT = 7,  /* u32 available, u32 online */
    PERF_FEATURE_CPU_NAME = 8,   /* text */
    PERF_FEATURE_COMMAND = 11,   /* u32 count, and that many texts: the recorder's own command line */
    PERF_FEATURE_EVENTS = 12,    /* u32 count, u32 attr size; for each: attr, u32 id count, name text, u64 ids */
    PERF_FEATURE_NODES = 14,     /* u32 count; for each: u32 number, u64 KiB in all, u64 KiB free, its CPUs as text */
    PERF_FEATURE_BRANCHES = 15,  /* empty */
    PERF_FEATURE_STAT = 19,      /* empty: the file is from `perf stat record` */
    PERF_FEATURE_TIME_SPAN = 21, /* u64 times of the first and the last sample */
    PERF_FEATURE_DIRECTORY = 24, /* u64 version: more records are in data.0, data.1 and so on */
    PERF_FEATURE_BITS = 256,
} PerfFeature;

typedef struct {
    char magic[8];
    uint64_t size;      /* of this header */
    uint64_t attr_size; /* of one attribute with its PerfSection */
    PerfSection attrs, data, event_types;
    uint64_t features[PERF_FEATURE_BITS / 64];
} PerfFileHeader;

/* Records that a recorder adds to the kernel's. None has a sample's ids at its end. */
enum {
    PERF_DATA_FIRST_RECORD = 64,
    PERF_DATA_ATTR = 64,           /* attr, u64 ids */
    PERF_DATA_TRACING = 66,        /* u32 size of a payload that follows the record */
    PERF_DATA_BUILD_ID = 67,       /* PerfBuildId */
    PERF_DATA_FINISHED_ROUND = 68, /* every ring has been drained once more */
    PERF_DATA_HARDWARE_TRACE = 71, /* u64 size of a payload that follows the record */
    PERF_DATA_EVENT_UPDATE = 78,   /* u64 kind, u64 id, value */
    PERF_DATA_FEATURE = 80,        /* u64 PerfFeature, contents */
    PERF_DATA_COMPRESSED = 81,     /* the next piece of one zstd stream of records */
    PERF_DATA_COMPRESSED2 = 83,    /* the same, after its u64 size and before padding */
};

enum { PERF_UPDATE_NAME = 2 }; /* a kind of PERF_DATA_EVENT_UPDATE */

enum { PERF_BUILD_ID_BYTES = 20, PERF_BUILD_ID_HAS_SIZE = 1 << 15 };

typedef struct {
    struct perf_event_header header; /* misc: the mode of the code, and PERF_BUILD_ID_HAS_SIZE */
    int32_t pid;                     /* -1 for the host */
    uint8_t id[PERF_BUILD_ID_BYTES];
    uint8_t size, reserved[3];
    char path[];
} PerfBuildId;

static inline bool perf_attr_is_clock(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}
