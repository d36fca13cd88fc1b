/* What surrounds the records of a perf.data file: its header, its events and its features. */
#pragma once

#include "formats/perf_data/file.h"

/* Fills `file`, and gives the place of the records. The descriptor is left at their start.
 *
 * A file that is not in the piped form is read out of order. If it arrives through a pipe all the same, it is copied
 * to a temporary file, whose descriptor replaces `*descriptor`; the old one is closed. */
bool perf_header_read(int *descriptor, PerfFile *file, PerfSection *data, GError **error);
