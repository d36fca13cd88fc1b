/* A recording, read into a Run. */
#pragma once

#include "jobs/report_time.h"
#include "report/callers.h"
#include "report/sample_filter.h"

typedef struct {
    OverviewKey keys[BY_COUNT];
    int count;
} ReportKeys;

typedef struct {
    ReportKeys sort; /* by function if there are none */
    bool children, no_children;
    double least_share; /* of the rows to show, or NAN */
    bool every_row;
    const char *event; /* the only one to tabulate, or NULL */
    ReportTime time;
    SampleFilter filter;
    bool relative; /* shares are of what the filter keeps, and not of all */
    bool inlines;  /* an inlined function has a row of its own */

    /* Any of these takes the place of the tables. */
    const char *callers, *callees;
    bool tree, events;
    bool from_leaves, fractal; /* of the tree */
    const bool *views_asked;   /* for each of `views`, or NULL */

    const RecordingVisitor *const *views; /* ended by NULL; or NULL */
    FoldedLinePrinter print_folded;       /* or NULL */
    void *context;
    FoldedStyle folded_style;
    bool whole;    /* the Run will be saved, diagnosed or compared, so it needs its lines and its call tree too */
    bool as_a_run; /* see aggregation_summarise */
} ReportRequest;

/* Opens it, to be walked for only those samples. */
Recording *report_open(const char *path, const ReportTime *time, const SampleFilter *filter, GError **error);

Run *report_file(const char *path, const ReportRequest *request, GError **error);

/* The same for one that is open, and has been given any range of time. */
Run *report_recording(Recording *recording, const ReportRequest *request, GError **error);
