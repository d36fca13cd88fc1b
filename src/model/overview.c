#include "model/overview.h"

const char *const overview_key_names[] = {"function", "line", "library", "command", "process", "thread", "cpu", NULL};

SCHEMA(overview_row_schema, OverviewRow, FIELD(OverviewRow, function), FIELD(OverviewRow, file),
       MAYBE(OverviewRow, line), FIELD(OverviewRow, text), FIELD(OverviewRow, library), FIELD(OverviewRow, command),
       MAYBE(OverviewRow, process), MAYBE(OverviewRow, thread), MAYBE(OverviewRow, cpu), FIELD(OverviewRow, samples),
       FIELD(OverviewRow, period), MAYBE(OverviewRow, children_period));

SCHEMA(overview_table_schema, OverviewTable, REQUIRED(OverviewTable, event), FIELD(OverviewTable, samples),
       FIELD(OverviewTable, period), FIELD(OverviewTable, period_is_ns), FIELD(OverviewTable, row_count),
       LIST(OverviewTable, rows, overview_row_schema));

SCHEMA(event_description_schema, EventDescription, REQUIRED(EventDescription, name),
       REQUIRED(EventDescription, attributes));

SCHEMA(overview_schema, Overview, REQUIRED(Overview, file), FIELD(Overview, host), FIELD(Overview, kernel),
       FIELD(Overview, arch), FIELD(Overview, cpu), FIELD(Overview, recorder),
       LIST(Overview, events, event_description_schema), FIELD(Overview, lists_events), EXACT(Overview, first_s),
       EXACT(Overview, last_s), FIELD(Overview, main_event), EXACT(Overview, main_period),
       FIELD(Overview, effective_samples), FIELD(Overview, unnamed_share),
       CHOICE(Overview, seconds_source, source_names), FIELD(Overview, has_seconds), FIELD(Overview, has_stacks),
       FIELD(Overview, has_kernel), FIELD(Overview, has_waits), FIELD(Overview, is_whole_run), FIELD(Overview, keys),
       FIELD(Overview, children_first), MAYBE(Overview, least_share), LIST(Overview, tables, overview_table_schema),
       FIELD(Overview, shows_tree), FIELD(Overview, fractal), FIELD(Overview, filtered_period),
       OPTIONAL(Overview, callers, call_tree_schema), OPTIONAL(Overview, callees, call_tree_schema),
       FIELD(Overview, notes));
