/* The rows of data/settings.ini, whose head explains each member. */
#pragma once

#include "model/machine.h"

typedef enum { GOAL_REPEATABLE, GOAL_LATENCY, GOAL_THROUGHPUT, GOAL_COUNT } Goal;

extern const char *const goal_names[];

/* Files that hold a setting, and the names of the values in them. */
typedef struct {
    char *pattern;
    char **names; /* RAW=NAME */
} SettingFiles;

typedef struct {
    char *name, *title;
    GPtrArray *files; /* SettingFiles */
    char *each, *boot, *reader, *argument;
    char *wants[GOAL_COUNT];
    char *why, *fix, *cause;
    bool minor, host, tune, slow;
} SettingRule;

/* Every SettingRule, in the file's order. */
const GPtrArray *setting_rules(void);

/* The rule behind a setting; NULL for one that a newer cpuwhy saved. */
const SettingRule *setting_rule(const char *name);

/* "Frequency governor". The caller frees it. */
char *setting_title(const char *name);

/* Whether a value, or each of several joined by SETTING_SEPARATOR, is what a goal wants. */
bool setting_satisfies(const char *value, const char *want);

/* A value that satisfies the want, or NULL when it only rules some out. The caller frees it. */
char *setting_target(const char *want);

/* From a file's text to the setting's value, and back. The caller frees them. */
char *setting_value_of(const SettingFiles *files, const char *raw);
char *setting_raw_of(const SettingFiles *files, const char *value);

/* The tightest limit on how long an idle CPU may take to wake, or UNKNOWN. `setting` gets the name of its source. */
int64_t latency_limit_us(const Machine *machine, const char **setting);
