#include "model/counter_check.h"

static const char *const trust_names[] = {"missing", "right", "wrong", NULL};

SCHEMA(counter_reading_schema, CounterReading, REQUIRED(CounterReading, name), FIELD(CounterReading, event),
       FIELD(CounterReading, core_type), REQUIRED(CounterReading, loop), MAYBE(CounterReading, value),
       MAYBE(CounterReading, least), MAYBE(CounterReading, most), CHOICE(CounterReading, trust, trust_names),
       FIELD(CounterReading, reason));

SCHEMA(estimate_check_schema, EstimateCheck, REQUIRED(EstimateCheck, metric), REQUIRED(EstimateCheck, loop),
       MAYBE(EstimateCheck, counted), MAYBE(EstimateCheck, estimated), CHOICE(EstimateCheck, source, source_names));

SCHEMA(counter_check_schema, CounterCheck, FIELD(CounterCheck, obstacle),
       LIST(CounterCheck, readings, counter_reading_schema, FEW),
       LIST(CounterCheck, estimates, estimate_check_schema, FEW));

guint counter_check_count(const CounterCheck *check, Trust trust) {
    guint count = 0;
    FOR_EACH (const CounterReading, reading, check->readings) count += reading->trust == trust;
    return count;
}
