#include "model/comparison.h"

SCHEMA(comparison_schema, Comparison, MAYBE(Comparison, ratio));
