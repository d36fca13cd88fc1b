/* The machine that a Run was made on. Sets of CPUs are lists as the kernel writes them: "0-3,8". */
#pragma once

#include "base/schema.h"

typedef struct {
    char *name;    /* L1d, L1i, L2, L3 */
    int64_t bytes; /* of one instance */
    int64_t ways;
    int64_t line_bytes;
    int64_t sets;
    int64_t instances;
    char *cpus;      /* that share the first instance */
    char *inclusion; /* "inclusive" or "non-inclusive" of the levels inside it; NULL unless the CPU says */
    char *core_kind; /* NULL unless it belongs to one of several kinds of core */
} Cache;

typedef struct {
    int64_t level;
    char *holds; /* instruction, data, load, store or unified */
    char *pages; /* the sizes that share its entries: "4K/2M" */
    int64_t entries;
    int64_t ways; /* as many as its entries when it is fully associative */
    char *core_kind;
} Tlb;

typedef struct {
    char *name; /* P, E, Cortex-A76 */
    char *cpus;
    int64_t cores;
    double max_hz;
} CoreKind;

/* Times are summed over the surveyed CPUs. */
typedef struct {
    char *name;
    int64_t exit_latency_us;
    bool disabled; /* on all of them */
    double since_boot_s;
    double during_s;
} IdleState;

typedef struct {
    char *name;
    int64_t instances; /* uncore PMUs come in numbered copies */
    int64_t counters, fixed_counters;
    GPtrArray *offers; /* PEBS, LBR, IBS, SPE, ... */
} PmuDescription;

typedef struct {
    char *name;
    double celsius;
} Sensor;

typedef enum {
    VERDICT_NOTED, /* read, with no goal to judge it by */
    VERDICT_OK,
    VERDICT_IMPROVABLE,
    VERDICT_WRONG,
    VERDICT_ABSENT,
    VERDICT_HIDDEN,     /* by the host of a VM */
    VERDICT_UNREADABLE, /* for this user */
} Verdict;

#define SETTING_SEPARATOR " | "

typedef struct {
    char *name;  /* of a row of data/settings.ini */
    char *value; /* or NULL; where CPUs differ, the distinct values joined by SETTING_SEPARATOR */
    char *path;  /* where it was read, as a shell pattern */
    Verdict verdict;
    char *wanted, *fix; /* these two are set by a check that it does not pass */
} Setting;

/* What changed between the readings before and after a run. */
typedef struct {
    double seconds;
    double throttled_s;        /* for which the program's cgroup had used up its quota */
    double steal_share;        /* stolen time over busy and stolen time, on the allowed CPUs */
    double other_cpus;         /* how many of the allowed CPUs other work kept busy, on average */
    double sibling_busy_share; /* of the other threads of the cores that the program was confined to */
    double polling_share;      /* of the surveyed CPUs' time, spent in the POLL idle state */
    double nops_per_cycle;     /* the better of a reading at each end; compare with the machine's issue_width */
    int64_t thermal_throttles, swapped_pages, compaction_stalls;
} During;

/* What a thread pinned to one CPU saw. */
typedef struct {
    int64_t cpu;
    double seconds;
    double clock_hz, clock_low_hz, clock_high_hz; /* the median, and the 10th and 90th percentiles */
    double nops_per_cycle;                        /* at its best */
    double narrowed_share;                        /* of the readings, those well below that */
    double watched_s;                             /* the part of the trial that looked for interruptions */
    int64_t interruptions;
    double interrupted_s, worst_interruption_s, p99_interruption_s;
    int64_t firmware_interrupts, tlb_shootdowns;
} PinnedTrial;

typedef enum {
    CHANGE_PLANNED,
    CHANGE_SKIPPED, /* never made, for the reason given */
    CHANGE_MADE,
    CHANGE_RESTORED,
    CHANGE_STUCK, /* could not be put back */
} ChangeState;

/* One thing that `tune` alters. */
typedef struct {
    char *setting;
    char *path;           /* NULL for what is no file */
    char *before, *after; /* the file's whole text, and what is written to it */
    ChangeState state;
    char *reason;
} Change;

typedef struct {
    char *architecture; /* as from uname -m */
    char *vendor;       /* as the CPU gives it: GenuineIntel, AuthenticAMD; on Arm the implementer's name */
    char *model_name;
    char *microarchitecture;
    int64_t family, model, stepping; /* on Arm: implementer, part, and variant * 16 + revision */
    char *microcode;
    GPtrArray *extensions; /* vector and matrix, by the kernel's names */
    int64_t issue_width;   /* instructions renamed in a cycle, as published; the narrowest kind's on a hybrid */
    char *hypervisor;      /* NULL on bare metal */
    char *container;
    char *kernel;
    char *libc, *libc_build_id; /* of the system's C library */

    int64_t sockets, dies, cores, threads, numa_nodes;
    int64_t memory_bytes;
    GPtrArray *core_kinds; /* CoreKind; empty when all cores are alike */
    GPtrArray *caches;     /* Cache; those of the first CPU's kind first */
    GPtrArray *tlbs;       /* Tlb */
    int64_t stlb_entries;  /* of the second-level data TLB, for 4 KiB pages; as published if `tlbs` has none */
    double nominal_hz, max_hz, timer_hz, measured_hz;

    char *allowed_cpus; /* to the program */
    int64_t allowed_threads;
    char *allowed_kind; /* the fastest of the core_kinds among them, which the scheduler gives a busy thread; or NULL */
    double cpu_quota;   /* CPUs' worth of time that the program's cgroup allows */
    int64_t memory_limit_bytes;
    char *huge_pages; /* the mode of transparent huge pages: always, madvise or never */

    char *surveyed_cpus;    /* whose settings and idle states were read: all, or some of a large machine's */
    GPtrArray *idle_states; /* IdleState, shallowest first */
    char *poll_only_cpus;   /* on which every idle state but POLL is disabled; NULL when there are none */
    GPtrArray *settings;    /* Setting */
    char *goal;             /* that they were judged by, or NULL */
    GPtrArray *pmus;        /* PmuDescription */
    GPtrArray *sensors;     /* Sensor */
    GPtrArray *changes;     /* Change, in the order of making */
    During during;
    PinnedTrial *trial; /* or NULL */
} Machine;

extern const Schema cache_schema, tlb_schema, core_kind_schema, idle_state_schema, pmu_description_schema,
    sensor_schema, setting_schema, change_schema, during_schema, pinned_trial_schema, machine_schema;

/* NULL when the machine has no such cache, or hides it. */
const Cache *machine_cache(const Machine *machine, const char *name);

/* The value of a setting, or NULL. */
const char *machine_setting(const Machine *machine, const char *name);

/* The kind of core with the highest clock, or else the first; NULL when all cores are alike. */
const CoreKind *machine_fastest_kind(const Machine *machine);

/* The idle state in which a CPU spins, or NULL. */
const IdleState *machine_poll_state(const Machine *machine);

/* Whether cores are seen to run more than one thread. */
bool machine_has_smt(const Machine *machine);
