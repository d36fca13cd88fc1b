/* The timed commands as tables for other programs, with hyperfine's columns. */
#pragma once

#include "model/comparison.h"

typedef enum { EXPORT_MARKDOWN, EXPORT_CSV, EXPORT_JSON, EXPORT_KINDS } ComparisonExport;

bool export_knows_unit(const char *name);

/* `unit` is for Markdown's times; NULL chooses one. The caller frees it. */
char *comparison_export(const Comparison *comparison, ComparisonExport kind, const char *unit);

/* Text that stays text in Markdown, and in HTML within it. The caller frees it. */
char *markdown_text(const char *text);
