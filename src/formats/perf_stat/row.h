/* What one line of perf stat's output says, in any of its layouts: aligned text, CSV or JSON. */
#pragma once

#include "formats/perf_stat/pasted_words.h"
#include "model/counts.h"

typedef enum { ROW_NONE, ROW_COUNT, ROW_ELAPSED, ROW_USER, ROW_SYSTEM } RowKind;

/* Its text points into the line. */
typedef struct {
    RowKind kind;
    double time_s;        /* the end of its interval, or NAN */
    const char *scope;    /* the CPU, core, socket, node or thread; or "" */
    const char *instance; /* the PMU or cgroup; or "" */
    const char *event;
    const char *unit;    /* or "" */
    const char *printed; /* the value's text */
    Numeral value;       /* not valid when perf had none, or the text is damaged */
    CountStatus status;
    double running;    /* the share of the time that it was counted, or NAN */
    double spread;     /* the relative standard error over repeated runs, or NAN */
    bool familiar;     /* the event is one of perf's own */
    bool distinct;     /* laid out as only perf lays out a row, so it cannot be the program's output */
    bool machine_form; /* CSV or JSON, where digits are never grouped */
    char metric[64];   /* a top-down share printed on the line, in lower case and without "tma_"; or "" */
    double metric_share;
} Row;

/* Reads a row from the words that start at `first`, and returns where the next one starts: a mailer or a web page may
 * have joined several lines. A line that only continues a row has ROW_NONE, and may still have `running`, `spread` or
 * `metric`. */
int row_from_words(const Words *words, int first, Row *row);

/* Where a value starts that ends the line without its event, or `with_event` but no comment; or else the number of
 * words. */
int row_loose_end(const Words *words, bool with_event);

/* Reads a line of perf stat -j. `words` is scratch space. */
bool row_from_json(char *line, Words *words, Row *row);

/* Whether its scope is a CPU or a group of them, and not a thread. */
bool row_is_of_cpus(const Row *row);

/* Whether the event counts time: task-clock or cpu-clock. */
bool row_is_clock(const Row *row);

/* The name of the top-down share that the words spell, as in Row's `metric`; returns how many words it took, or 0. */
int topdown_name(const Word *words, int count, char name[static 64]);
