#include "model/capture.h"

const char *const stack_method_names[] = {"none", "fp", "dwarf", "lbr", NULL};

SCHEMA(captured_event_schema, CapturedEvent, REQUIRED(CapturedEvent, name), FIELD(CapturedEvent, samples),
       MAYBE(CapturedEvent, frequency), MAYBE(CapturedEvent, period), FIELD(CapturedEvent, precise));

SCHEMA(capture_schema, Capture, REQUIRED(Capture, file), FIELD(Capture, old_file), FIELD(Capture, bytes),
       CHOICE(Capture, method, method_names), FIELD(Capture, no_counters), FIELD(Capture, no_perf),
       LIST(Capture, events, captured_event_schema), CHOICE(Capture, stacks, stack_method_names),
       FIELD(Capture, no_kernel), FIELD(Capture, branches), FIELD(Capture, off_cpu), FIELD(Capture, lost_samples),
       FIELD(Capture, throttles));
