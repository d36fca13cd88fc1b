#include "model/comparison.h"

const char *const bearing_names[] = {"fits", "unknown", "ruled out", NULL};

static const char *const law_names[] = {"unclear", "flat", "power", "exponential", NULL};
static const char *const gate_names[] = {"none", "passed", "undecided", "failed", NULL};

SCHEMA(parameter_schema, Parameter, REQUIRED(Parameter, name), REQUIRED(Parameter, value));

SCHEMA(growth_schema, Growth, REQUIRED(Growth, command), REQUIRED(Growth, parameter), CHOICE(Growth, law, law_names),
       MAYBE(Growth, exponent), MAYBE(Growth, low), MAYBE(Growth, high), MAYBE(Growth, fixed), MAYBE(Growth, first),
       MAYBE(Growth, last), MAYBE(Growth, ratio));

SCHEMA(side_schema, Side, FIELD(Side, name), MAYBE(Side, value), FIELD(Side, values), FIELD(Side, outliers),
       FIELD(Side, drift), FIELD(Side, command), LIST(Side, parameters, parameter_schema), MAYBE(Side, elapsed_s),
       MAYBE(Side, user_s), MAYBE(Side, kernel_s), MAYBE(Side, peak_bytes), FIELD(Side, failures),
       MAYBE(Side, reference), MAYBE(Side, ratio), MAYBE(Side, low), MAYBE(Side, high));

SCHEMA(factor_schema, Factor, REQUIRED(Factor, name), FIELD(Factor, unit), MAYBE(Factor, a), MAYBE(Factor, b),
       MAYBE(Factor, ratio), MAYBE(Factor, share));

SCHEMA(difference_schema, Difference, REQUIRED(Difference, name), REQUIRED(Difference, a), REQUIRED(Difference, b),
       CHOICE(Difference, bearing, bearing_names), MAYBE(Difference, share), FIELD(Difference, reason));

SCHEMA(shift_schema, Shift, OPTIONAL(Shift, where, place_schema), FIELD(Shift, a_s), FIELD(Shift, b_s),
       FIELD(Shift, error_s), MAYBE(Shift, a_events), MAYBE(Shift, b_events), MAYBE(Shift, error_events));

SCHEMA(group_schema, Group, FIELD(Group, members), REQUIRED(Group, typical), MAYBE(Group, value), MAYBE(Group, least),
       MAYBE(Group, most), MAYBE(Group, ratio), LIST(Group, findings, finding_schema),
       LIST(Group, differences, difference_schema));

// clang-format off
SCHEMA(comparison_schema, Comparison,
       RECORD(Comparison, a, side_schema), RECORD(Comparison, b, side_schema),
       FIELD(Comparison, measure), CHOICE(Comparison, source, source_names), FIELD(Comparison, higher_is_better),
       MAYBE(Comparison, ratio), MAYBE(Comparison, low), MAYBE(Comparison, high), FIELD(Comparison, pairs),
       MAYBE(Comparison, limit), CHOICE(Comparison, gate, gate_names), FIELD(Comparison, over_limit),
       LIST(Comparison, commands, side_schema, FEW), LIST(Comparison, growth, growth_schema, FEW),
       LIST(Comparison, factors, factor_schema), LIST(Comparison, differences, difference_schema),
       LIST(Comparison, functions, shift_schema), LIST(Comparison, lines, shift_schema),
       LIST(Comparison, groups, group_schema));
// clang-format on
