#include "diagnose/diff/gate.h"

Gate gate_judge(Estimate estimate, double limit) {
    if (isnan(limit)) return GATE_NONE;
    if (estimate.high <= 1 + limit) return GATE_PASSED;
    return estimate.low > 1 && estimate.ratio > 1 + limit ? GATE_FAILED : GATE_UNDECIDED;
}

void gate_set(Comparison *comparison, Gate gate) {
    comparison->gate = gate;
    comparison->over_limit = gate == GATE_FAILED;
}
