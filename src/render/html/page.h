/* The page while it is being written, and the parts that write it. */
#pragma once

#include "model/run.h"
#include "render/table.h"

typedef struct Terms Terms;

/* Where a block goes, which need not be where it was printed. */
typedef enum { BELOW_VERDICT, BELOW_FINDINGS, END_OF_SECTION, HERE } Destination;

typedef struct {
    Surface surface;   /* first, so that its functions can find the page */
    Terminal terminal; /* prints on the page */
    const Run *run;
    GString *out;
    GString *moved[HERE];             /* by Destination */
    size_t verdict_end, findings_end; /* in `out` */
    GPtrArray *headings;              /* texts */
    GArray *line;                     /* the spans printed since the last newline */
    bool listing;                     /* in a block of preformatted lines */
    size_t listing_start, listed_lines;
    bool has_verdict;     /* the first line has been seen */
    bool in_findings;     /* this section has one */
    char *verdict;        /* or NULL */
    GHashTable *subjects; /* the set of charts that were drawn */
    bool drawn[PICTURE_COUNT];
    Terms *terms;
} Page;

/* The format is markup and its arguments are text, fit for an element or a quoted attribute. Nothing from a Run reaches
 * the page in any other way. GLib misreads a precision of '*' here, so the start of a text has a function of its own.
 */
void page_add(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
void page_add_start(Page *page, const char *text, size_t length);

/* flow.c: lines of text become headings, paragraphs and listings. */
void flow_init(Page *page);
void flow_deinit(Page *page);
void flow_print(Surface *surface, Style style, const char *text);
void flow_paragraph(Surface *surface, Style style, const char *text);
void flow_fact(Surface *surface, const char *label, const char *text);
void flow_heading(Page *page, const char *text);

/* Ends the line and the listing that are open, so that a block can follow. */
void flow_break(Page *page);

/* The same, and puts what was moved in its place. */
void flow_finish(Page *page);

const char *style_class(Style style);

/* terms.c: text, in which the first use of each term of the glossary carries its meaning. */
Terms *terms_create(const Run *run);
void terms_destroy(Terms *terms);
void terms_begin_section(Terms *terms);
void page_add_prose(Page *page, const char *text);
void page_add_glossary(Page *page);

/* A column's heading, with its meaning: the list of columns', or the glossary's, or else `otherwise`, which may be
 * NULL. */
void page_add_heading(Page *page, const char *heading, const char *otherwise);

/* names.c: the set of the Run's commands, functions, files and threads, and of the words in them. */
GHashTable *names_in_run(const Run *run);

void page_add_table(Surface *surface, const Table *table);

/* Each takes the subject of its Picture, and draws nothing where that has nothing to show. */
void draw_finding(Page *page, const void *subject);    /* a RankedFinding */
void draw_chart(Page *page, const void *subject);      /* a Chart */
void draw_time_split(Page *page, const void *subject); /* a Run */
void draw_sides(Page *page, const void *subject);      /* a Comparison */
void draw_timeline(Page *page, const void *subject);   /* a Run */
void draw_flame(Page *page, const void *run);
void draw_top_down(Page *page, const void *subject); /* an array of Metric */
void draw_topology(Page *page, const void *subject); /* a Machine */

/* The number of the flame graph's frame that holds the most of a path's time, or 0 if none does. */
guint flame_frame_of(const Run *run, const HotPath *path);

/* How many series can be told apart: the stylesheet has s0 to s7, and `rest` for all others. */
enum { COLOURS = 8 };

/* A share for a length on the page: from 0 to 100, whatever a Run holds. */
static inline double percent_within(double share) {
    return fmin(fmax(100 * share, 0), 100);
}
