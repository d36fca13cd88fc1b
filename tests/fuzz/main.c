/* The entry for libFuzzer. $READER names the reader, and $CPU_SECONDS says when to stop. */
#include "fuzz.h"

#include <locale.h>
#include <sanitizer/lsan_interface.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

enum { SLOWEST_S = 5 }; /* for one input of a few KiB, under the sanitizers */

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const char *bytes, size_t length);
size_t LLVMFuzzerCustomMutator(char *bytes, size_t length, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(char *bytes, size_t length, size_t room);

/* libFuzzer soon gives up looking for leaks where there are caches, and this way out skips the look at exit. */
static void finish(void) {
    __lsan_do_leak_check();
    raise(SIGUSR1);
}

static void report_hang(int signal G_GNUC_UNUSED) {
    abort();
}

static const Reader *reader = readers;

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED) {
    signal(SIGPROF, report_hang);
    setlocale(LC_CTYPE, "C.UTF-8");
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    while (reader->name && g_strcmp0(reader->name, g_getenv("READER")) != 0) reader++;
    if (!reader->name) g_error("READER names no reader");
    return 0;
}

/* libFuzzer's own limits are on the wall clock, which says little on a busy machine. */
int LLVMFuzzerTestOneInput(const char *bytes, size_t length) {
    g_autoptr(GString) input = g_string_new_len(bytes, length);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = SLOWEST_S}, NULL);
    reader->read(input);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    if (clock() / CLOCKS_PER_SEC >= atoi(g_getenv("CPU_SECONDS") ?: "600")) finish();
    return 0;
}

/* libFuzzer's own changes are to bytes, and few of them leave JSON that parses. */
size_t LLVMFuzzerCustomMutator(char *bytes, size_t length, size_t room, unsigned seed) {
    if (seed % 3 == 0) return LLVMFuzzerMutate(bytes, length, room);
    g_autoptr(GString) text = g_string_new_len(bytes, length);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    reader->mutate(text, random);
    return (char *)mempcpy(bytes, text->str, MIN(text->len, room)) - bytes;
}
