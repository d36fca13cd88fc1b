#include "diagnose/run/thresholds.h"

const Thresholds thresholds = {
#define THRESHOLD(name, value) .name = (value),
#include "diagnose/run/thresholds.inc"
};
