#include "diagnose/run/context.h"

#define RULE(name) extern const Rule name;
#include "rule_list.h"
#undef RULE

const Rule *const rules[] = {
#define RULE(name) &(name),
#include "rule_list.h"
    NULL};
