/* An event's attributes in words, under the names that linux/perf_event.h gives them. */
#pragma once

#include "formats/perf_data/layout.h"

/* "type: 1, sample_freq: 4000, sample_type: IP|TID", with whatever is not zero. The caller frees it. */
char *perf_attr_text(const struct perf_event_attr *attr);
