/* The option that `check` and `tune` share. */
#pragma once

#include "cli/command.h"
#include "model/setting_rules.h"

#define GOAL_OPTION(Settings) \
    { "for", 0, "GOAL", option_goal, offsetof(Settings, goal), "repeatable (the default), latency or throughput" }

bool option_goal(const char *value, void *member, GError **error); /* Goal */
