/* The ways into the kernel, from the cheapest to the dearest. */
#include "arch/lab_loops.h"
#include "bench/buffer.h"
#include "bench/lab/protocol.h"
#include "bench/lab/reasoning.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL "function call"
#define CLOCK "read the clock"
#define SYSCALL "system call"
#define FAULT "page fault"
#define SWITCH "context switch"
#define WAKE "wake another core"

enum { FAULTED_PAGES = 64 };

HOT_LOOP static void do_nothing(void) {
    __asm__ volatile("");
}

HOT_LOOP static double call(void *context G_GNUC_UNUSED, int batch G_GNUC_UNUSED, uint64_t repeats) {
    for (uint64_t i = 0; i < repeats; i++) do_nothing();
    return repeats;
}

/* The vDSO answers without the kernel, unless the clock source is one that only the kernel can read. */
HOT_LOOP static double read_clock(void *context G_GNUC_UNUSED, int batch G_GNUC_UNUSED, uint64_t repeats) {
    struct timespec time;
    for (uint64_t i = 0; i < repeats; i++) clock_gettime(CLOCK_MONOTONIC, &time);
    return repeats;
}

HOT_LOOP static double enter_kernel(void *context G_GNUC_UNUSED, int batch G_GNUC_UNUSED, uint64_t repeats) {
    for (uint64_t i = 0; i < repeats; i++) syscall(SYS_getppid);
    return repeats;
}

/* The cost includes zeroing the page and, later, giving it back. */
HOT_LOOP static double fault(void *context, int batch G_GNUC_UNUSED, uint64_t repeats) {
    const Buffer *buffer = *(const Buffer **)context;
    for (uint64_t i = 0; i < repeats; i++) {
        madvise(buffer->bytes, buffer->size, MADV_DONTNEED);
        for (size_t at = 0; at < buffer->size; at += buffer->size / FAULTED_PAGES)
            ((volatile char *)buffer->bytes)[at] = 1;
    }
    return (double)repeats * FAULTED_PAGES;
}

/* Two threads, each asleep until the other hands it the turn. */
typedef struct {
    sem_t turn[2];
    bool over;
    uint64_t handovers;
} Rally;

static void play(const Member *member, void *context) {
    Rally *rally = context;
    for (bool over = false; !over; sem_post(&rally->turn[1 - member->index])) {
        while (sem_wait(&rally->turn[member->index]) != 0) continue;
        over = rally->over = rally->over || member_must_stop(member);
        rally->handovers++;
    }
}

static Effort hand_over(void *context, double seconds) {
    Rally rally = {0};
    sem_init(&rally.turn[0], 0, 1);
    sem_init(&rally.turn[1], 0, 0);
    const double taken = team_run_for(*(Team **)context, seconds, play, &rally);
    return (Effort){rally.handovers, taken};
}

static bool measure(Lab *lab, GError **error) {
    g_autoptr(Cpus) cores = team_one_per_core(lab->cpus);
    const int cpu = cpus_first(cores), other = cpus_next(cores, cpu);
    g_autoptr(Buffer) buffer = buffer_create((size_t)FAULTED_PAGES * getpagesize(), PAGES_SMALL, ANY_NODE, error);
    g_autoptr(Team) together = buffer ? team_create((const int[]){cpu, cpu}, 2, error) : NULL;
    g_autoptr(Team) apart = together && other >= 0 ? team_create((const int[]){cpu, other}, 2, error) : NULL;
    if (!together || (other >= 0 && !apart)) return false;
    lab_add_loop(lab, CALL, NAN, call, NULL, 0);
    lab_add_loop(lab, CLOCK, NAN, read_clock, NULL, 0);
    lab_add_loop(lab, SYSCALL, NAN, enter_kernel, NULL, 0);
    lab_add_loop(lab, FAULT, NAN, fault, &buffer, sizeof buffer);
    lab_add_contest(lab, SWITCH, NAN, hand_over, &together, sizeof together);
    if (apart) {
        lab_add_contest(lab, WAKE, NAN, hand_over, &apart, sizeof apart);
        lab->experiment->cpus = g_strdup_printf("%d,%d", cpu, other);
    } else {
        texts_add(lab->warnings, "Waking another core was left out: only one may be used.");
    }
    return lab_measure(lab, error);
}

static void say(GString *text, const Experiment *experiment, const char *subject, const char *name, const char *base) {
    if (!condition_find(experiment, name, NAN)) return;
    g_autofree char *phrase = g_strconcat("a ", base, NULL);
    g_string_append_printf(text, "%s ", subject);
    say_contrast(text, ns_of(experiment, name, NAN), ns_of(experiment, base, NAN), phrase);
    g_string_append(text, ".\n");
}

static void conclude(const Experiment *experiment, Run *run) {
    Chart *chart = lab_chart(experiment, run, CHART_BARS, "syscall", "Into the kernel and back");
    chart->y.logarithmic = true;
    chart_add_bars(chart, experiment);
    GString *text = g_string_new(NULL);
    say(text, experiment, "A system call", SYSCALL, CALL);
    say(text, experiment, "A page fault", FAULT, SYSCALL);
    say(text, experiment, "A context switch", SWITCH, SYSCALL);
    say(text, experiment, "Waking a thread on another core", WAKE, SWITCH);
    if (ns_of(experiment, CLOCK, NAN).low > ns_of(experiment, SYSCALL, NAN).high)
        g_string_append(text,
                        "Reading the clock costs more than a system call, so it probably makes one: see the clock "
                        "source in `cpuwhy check`.");
    chart_conclude(chart, text);
}

const Protocol syscall_protocol = {
    .name = "syscall",
    .summary = "what a system call, a page fault and a context switch cost",
    .unit = "operation",
    .events = "page-faults",
    .measure = measure,
    .conclude = conclude,
};
