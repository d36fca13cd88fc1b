/* What one line of perf stat's output says, in any of its layouts: aligned text, CSV or JSON. */
#pragma once

#include "formats/perf_stat/phrases.h"
#include "model/counts.h"

typedef enum { ROW_NONE, ROW_COUNT, ROW_ELAPSED, ROW_USER, ROW_SYSTEM } RowKind;

#define FIGURE_RATE "rate" /* events a second of CPU time */

/* A metric as it was printed. */
typedef struct {
    const char *name; /* FIGURE_RATE, a key of phrases.ini's [figures], or NULL */
    double value;
    double error; /* from rounding, as a share of it */
} Figure;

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
    double running;          /* the share of the time that it was counted, or NAN */
    double spread;           /* the relative standard error over repeated runs, or NAN */
    bool familiar;           /* the event is one of perf's own */
    bool distinct;           /* laid out as only perf lays out a row, so it cannot be the program's output */
    bool machine_form;       /* CSV or JSON, where digits are never grouped */
    bool tabular;            /* from a table, and not as a tool prints a row */
    bool restated;           /* it counts only where the run does not have the figure yet */
    char metric[NAME_BYTES]; /* a top-down share printed on the line, as topdown_name gives it; or "" */
    double metric_share;
    Figure figure;            /* another metric printed on the line */
    int label_from, label_to; /* the words before it that are none of perf's */
} Row;

#define ROW_EMPTY \
    ((Row){       \
        .time_s = NAN, .scope = "", .instance = "", .unit = "", .running = NAN, .spread = NAN, .value = {{NAN, NAN}}})

/* Whether the text is any of these, which are in lower case, in any case. */
#define ONE_OF(text, ...) text_is_one_of(text, (const char *const[]){__VA_ARGS__, NULL})
bool text_is_one_of(const char *text, const char *const *choices);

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

/* The figure that the words from `name` on spell for the number at `value`, if they spell one. */
Figure figure_read(const Words *words, int value, int name);

/* Whether tools print that figure as a percentage. */
bool figure_is_share(const char *name);

/* task-clock or cpu-clock. */
bool event_is_clock(const char *event);

/* One of perf's own. */
bool event_is_familiar(const char *event);

/* Vendors' events, raw codes and tracepoints do not look like the words of a sentence. */
bool event_is_technical(const char *event);

/* CPU3, S0-D0-C2, N1, or toplev's C0-T1. */
bool text_is_cpus(const char *text);

/* The end of an interval, which perf prints with nine decimals. */
bool text_is_timestamp(const char *text);
