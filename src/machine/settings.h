/* Reads the settings that data/settings.ini lists. */
#pragma once

#include "machine/cpus.h"
#include "model/setting_rules.h"

typedef struct {
    const Machine *machine; /* with the settings of the rows before this one */
    const Cpus *cpus;       /* to read it for */
    const char *cpuinfo;
    const char *argument;
    bool refused; /* set by a reader that lacked the privilege */
} SettingQuery;

/* Returns the value, which the caller frees, or NULL. */
typedef char *(*SettingReader)(SettingQuery *query);

/* The reader must exist. */
SettingReader setting_reader(const char *name);

/* Fills machine->settings, and leaves them unjudged. Needs the rest of the description. */
void settings_read(Machine *machine, const Cpus *cpus, const char *cpuinfo, bool slow_too);

/* The value that a file of a setting holds, or NULL with errno set. The caller frees it. */
char *settings_read_file(const SettingFiles *files, const char *path);

/* A parameter of a kernel command line: its value, "set" if it has none, or NULL. The caller frees it. */
char *settings_boot_option(const char *command_line, const char *name);

/* A model-specific register. False, with errno set, without root or the msr module. */
bool settings_read_msr(int cpu, uint32_t number, uint64_t *value);
