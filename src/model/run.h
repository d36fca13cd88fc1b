/* The Run: everything that one command measured, and what was concluded from it. */
#pragma once

#include "model/call_tree.h"
#include "model/chart.h"
#include "model/comparison.h"
#include "model/counts.h"
#include "model/finding.h"
#include "model/hot_path.h"
#include "model/profile.h"

#define RUN_FORMAT 1
#define RUN_MAX_BYTES (64 * MIB)

typedef struct Overview Overview;
typedef struct Annotation Annotation;
typedef struct BranchProfile BranchProfile;
typedef struct AccessProfile AccessProfile;
typedef struct Calibration Calibration;
typedef struct Contention Contention;
typedef struct Capture Capture;
typedef struct OffCpu OffCpu;
typedef struct CounterCheck CounterCheck;

typedef struct {
    int64_t format;
    char *version;          /* of the cpuwhy that made it */
    char *job;              /* the cpuwhy command that made it */
    GPtrArray *command;     /* the words of the measured command */
    GPtrArray *environment; /* NAME=value, for the few variables that affect speed */
    int64_t exit_code;      /* UNKNOWN when a signal ended the program, or it still runs */
    int64_t signal;         /* that ended it, or UNKNOWN */
    double elapsed_s;
    double user_s, kernel_s; /* CPU time of all threads and children, from the kernel's accounting */
    GPtrArray *counts;       /* Count */
    GPtrArray *metrics;      /* Metric */
    GPtrArray *hot_paths;    /* HotPath, largest first */
    GPtrArray *runtime_work; /* HotPath: a runtime's own threads, such as its compiler's and its collector's */
    GPtrArray *processes;    /* ProcessUse, most CPU time first */
    GPtrArray *findings;     /* Finding, most costly first */
    GPtrArray *warnings;     /* sentences about the measurement or the machine */
    char *try_problem;       /* the one among those that says why --try fell short, or NULL */
    char *slower;            /* in a diff of two: "a", "b", or NULL when no difference is shown */
    GPtrArray *charts;       /* Chart */
    GPtrArray *experiments;  /* Experiment */
    GPtrArray *memory_tests; /* MemoryTest */
    Machine *machine;        /* this and the sections below are NULL when the job has nothing to put in them */
    Counting *counting;
    Comparison *comparison;
    Profile *profile;
    CallTree *call_tree;
    Calibration *calibration;
    Overview *report;
    Annotation *annotation;
    BranchProfile *branch_profile;
    AccessProfile *access_profile;
    Contention *contention;
    Capture *capture;
    OffCpu *off_cpu;
    CounterCheck *counter_check;
} Run;

extern const Schema run_schema;

Run *run_create(const char *job);
void run_destroy(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_destroy)

/* Notes the command that is measured, and the variables of this process's environment that affect its speed. */
void run_set_command(Run *run, char *const *words);

/* Notes how the command ended, from a status of wait(2). */
void run_set_status(Run *run, int wait_status);

/* The document, ending in a newline. The caller frees it. */
char *run_to_text(const Run *run);

/* NULL when the document is damaged, too large or of a newer format. */
Run *run_from_text(const char *text, size_t length, GError **error);
