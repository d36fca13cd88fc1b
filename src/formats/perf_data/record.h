/* One of the kernel's records, from a file or a live ring, turned into a struct. Its bytes need not be aligned. */
#pragma once

#include "arch/registers.h"
#include "formats/perf_data/layout.h"

#include <string.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
} PerfBytes;

/* 64-bit words that may not be aligned: read them with perf_word. */
typedef struct {
    const uint8_t *bytes;
    size_t count;
} PerfWords;

static inline uint64_t perf_word(PerfWords words, size_t index) {
    uint64_t word;
    memcpy(&word, words.bytes + index * sizeof word, sizeof word);
    return word;
}

typedef struct {
    uint64_t abi;  /* PERF_SAMPLE_REGS_ABI_; none for a kernel thread's user registers */
    uint64_t mask; /* which registers the values are */
    PerfWords values;
} PerfRegisters;

/* What the attribute did not ask for is zero or empty. */
typedef struct {
    uint64_t ip, address, physical_address;
    uint64_t period;     /* the attribute's own, if samples carry none */
    uint64_t weight;     /* a latency in cycles; from PERF_SAMPLE_WEIGHT_STRUCT, its first part */
    uint16_t weights[2]; /* the other parts; on Intel the first is the whole instruction's latency */
    uint64_t data_source, transaction, cgroup, data_page_size, code_page_size;
    uint64_t enabled_ns, running_ns;
    size_t reading_count; /* for perf_sample_reading */
    PerfWords readings;
    uint64_t read_format;
    PerfWords chain;     /* innermost first, with the PERF_CONTEXT_ markers */
    size_t branch_count; /* for perf_sample_branch */
    PerfWords branches;
    PerfRegisters user_registers, interrupt_registers;
    PerfBytes stack; /* from the user's stack pointer up, as far as it was filled */
    PerfBytes raw, aux;
} PerfSample;

typedef struct {
    int32_t pid, tid;
    uint64_t start, length, file_offset;
    uint64_t inode, generation; /* 0 in an old record, and in one with a build id */
    PerfBytes build_id;
    uint32_t protection, flags; /* PROT_ and MAP_ bits; for an old record, made from its misc */
    const char *path;
} PerfMapping;

/* Pointers lead into the record's bytes. */
typedef struct {
    uint32_t type; /* PERF_RECORD_ */
    uint16_t misc;
    PerfBytes body;        /* after the header and before the ids: for the types that are not decoded below */
    int32_t pid, tid, cpu; /* -1 when absent */
    uint64_t time, id;     /* 0 when absent */
    union {
        PerfSample sample;   /* SAMPLE */
        PerfMapping mapping; /* MMAP, MMAP2 */
        struct {
            int32_t pid, tid;
            const char *text;
            bool by_exec;
        } name; /* COMM */
        struct {
            int32_t pid, parent_pid, tid, parent_tid;
        } task; /* FORK, EXIT */
        struct {
            bool out, preempted;
            int32_t other_pid, other_tid; /* -1 unless the record is CPU-wide */
        } context_switch;                 /* SWITCH, SWITCH_CPU_WIDE */
        uint64_t lost;                    /* LOST, LOST_SAMPLES */
    };
} PerfRecord;

/* `bytes` is one whole record, header first. Fails, naming the field, if the record is too short for what it says. */
bool perf_record_decode(const struct perf_event_attr *attr, PerfBytes bytes, PerfRecord *record, GError **error);

/* The id that tells which event a record is from, or 0. Any attribute of one recording will do: all put it alike. */
uint64_t perf_record_id(const struct perf_event_attr *attr, PerfBytes bytes);

typedef struct {
    uint64_t value, id;
} PerfReading;

/* A counter's value so far: the event's own, or each of its group's. */
PerfReading perf_sample_reading(const PerfSample *sample, size_t index);

/* The newest branch comes first. */
struct perf_branch_entry perf_sample_branch(const PerfSample *sample, size_t index);

/* For a record from this architecture. False unless they are of 64-bit code and include the pc. */
bool perf_registers_unpack(const PerfRegisters *sampled, Registers *registers);
