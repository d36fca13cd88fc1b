/* Each of the project's readers as a function that must survive any bytes. libFuzzer drives them from main.c, and the
 * test suite from test_readers.c. */
#pragma once

#include "cli/invoke.h"

typedef struct {
    const char *name; /* of its seeds' directory too */
    void (*read)(const GString *input);
    void (*mutate)(GString *input, GRand *random);
} Reader;

extern const Reader readers[]; /* ended by one with no name */

void fuzz_bash(const GString *input);
void fuzz_cpuid(const GString *input);
void fuzz_cpython(const GString *input);
void mutate_cpython(GString *changes, GRand *random);
void fuzz_events(const GString *input);
void fuzz_hotspot(const GString *input);
void fuzz_go(const GString *input);
void fuzz_jitdump(const GString *input);
void fuzz_machine(const GString *input);
void fuzz_metrics(const GString *input);
void fuzz_perf_data(const GString *input);
void fuzz_perf_stat(const GString *input);
void fuzz_run(const GString *input);
void fuzz_v8(const GString *input);

/* Makes one change of the kind that damages text: to a line, a word or a number. */
void mutate(GString *text, GRand *random);

/* The same for a Run, and for a binary file. */
void mutate_run(GString *text, GRand *random);
void mutate_words(GString *bytes, GRand *random);

/* Adds changes to a HotSpot's memory. */
void mutate_hotspot(GString *changes, GRand *random);

/* Changes a made-up memory, whose first byte has the address `start`. Each eight bytes of `changes` are one change. */
void damage_image(uint8_t *bytes, size_t size, uint64_t start, const GString *changes);

/* The path of a file that holds the input, until the next call. */
const char *scratch_file(const GString *input);

/* The path of a directory that holds the files of the input, until the next call. A line "/a/b text" starts a file, and
 * lines that do not start with a slash continue it. */
const char *scratch_tree(const GString *input);

/* Runs a command in this process, and checks that it prints only text. Returns the exit code. */
#define INVOKE(command, ...) invoke(&(command), (const char *[]){"", __VA_ARGS__, NULL})
int invoke(const Command *command, const char **words);

/* Runs one of the commands that take a saved file, chosen by the file's length. */
void explain_or_compare(const GString *input, const char *other);
