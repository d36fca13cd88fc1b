/* Slow cases of ordinary instructions, each beside a control that differs from it in one thing. */
#include "arch/lab_loops.h"
#include "bench/buffer.h"
#include "bench/lab/protocol.h"
#include "bench/lab/reasoning.h"
#include "model/costs.h"

#include <float.h>
#include <unistd.h>

enum { ACCESSES = 128, WORD = sizeof(uint64_t) };

typedef struct {
    char *page;      /* the first of two */
    intptr_t offset; /* of the access in it */
} Setup;

static double forward_whole(void *context, int batch G_GNUC_UNUSED, uint64_t rounds) {
    loop_forward_whole((uint64_t *)((const Setup *)context)->page, rounds);
    return (double)rounds * CHAIN_UNROLL;
}

static double forward_byte(void *context, int batch G_GNUC_UNUSED, uint64_t rounds) {
    loop_forward_byte((uint64_t *)((const Setup *)context)->page, rounds);
    return (double)rounds * CHAIN_UNROLL;
}

static double load(void *context, int batch G_GNUC_UNUSED, uint64_t passes) {
    const Setup *setup = context;
    loop_load(&(Packets){.in = setup->page + setup->offset, .count = ACCESSES}, passes);
    return (double)passes * ACCESSES;
}

static double store(void *context, int batch G_GNUC_UNUSED, uint64_t passes) {
    const Setup *setup = context;
    loop_store(&(Packets){.out = setup->page + setup->offset, .count = ACCESSES}, passes);
    return (double)passes * ACCESSES;
}

/* With the output 4,096 + 8 bytes on, each load has the same low 12 bits as the store just before it. */
static double copy(void *context, int batch G_GNUC_UNUSED, uint64_t passes) {
    const Setup *setup = context;
    loop_copy(&(Packets){setup->page, setup->page + setup->offset, WORD, ACCESSES}, passes);
    return (double)passes * ACCESSES;
}

/* The top bit keeps the quotient long: many dividers finish early on a short one. */
static double multiply(void *context G_GNUC_UNUSED, int batch G_GNUC_UNUSED, uint64_t rounds) {
    loop_multiply(1, 7, UINT64_C(1) << 63, rounds);
    return (double)rounds * CHAIN_UNROLL;
}

static double divide(void *context G_GNUC_UNUSED, int batch G_GNUC_UNUSED, uint64_t rounds) {
    loop_divide(1, 7, UINT64_C(1) << 63, rounds);
    return (double)rounds * CHAIN_UNROLL;
}

static double scale_normal(void *context G_GNUC_UNUSED, int batch G_GNUC_UNUSED, uint64_t rounds) {
    loop_scale(1, 0.75, 1 / 0.75, rounds);
    return (double)rounds * CHAIN_UNROLL;
}

static double scale_denormal(void *context G_GNUC_UNUSED, int batch G_GNUC_UNUSED, uint64_t rounds) {
    loop_scale(DBL_MIN / 16, 0.75, 1 / 0.75, rounds);
    return (double)rounds * CHAIN_UNROLL;
}

/* A negative offset counts back from the end of the page. */
static const struct {
    const char *name;
    LabLoop loop;
    intptr_t offset;
    const char *control, *hazard; /* for a hazard: its control, and what it is called */
} cases[] = {
    {"store 8 bytes, load 8", forward_whole},
    {"store 1 byte, load 8", forward_byte, 0, "store 8 bytes, load 8", "Store forwarding that fails"},
    {"load", load},
    {"load across lines", load, LINE_BYTES - WORD / 2, "load", "A load split across lines"},
    {"load across pages", load, -WORD / 2, "load", "A load split across pages"},
    {"store", store},
    {"store across lines", store, LINE_BYTES - WORD / 2, "store", "A store split across lines"},
    {"store across pages", store, -WORD / 2, "store", "A store split across pages"},
    {"copy, 6 KiB apart", copy, 6 * KIB + WORD},
    {"copy, 4 KiB apart", copy, 4 * KIB + WORD, "copy, 6 KiB apart", "A copy with 4K aliasing"},
    {"multiply integers", multiply},
    {"divide integers", divide, 0, "multiply integers", "A 64-bit division"},
    {"multiply doubles", scale_normal},
    {"multiply denormals", scale_denormal, 0, "multiply doubles", "Multiplying a denormal"},
};

static bool measure(Lab *lab, GError **error) {
    g_autoptr(Buffer) buffer = buffer_create(2L * getpagesize(), PAGES_SMALL, ANY_NODE, error);
    if (!buffer) return false;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Setup setup = {buffer->bytes, cases[i].offset + (cases[i].offset < 0 ? getpagesize() : 0)};
        lab_add_loop(lab, cases[i].name, NAN, cases[i].loop, &setup, sizeof setup);
    }
    return lab_measure(lab, error);
}

static void say_hazard(GString *text, const Experiment *experiment, const char *name, const char *control) {
    const Quantity ns = ns_of(experiment, name, NAN), control_ns = ns_of(experiment, control, NAN);
    const double cycles = experiment_figure(experiment, name, NAN, "cycles").value -
                          experiment_figure(experiment, control, NAN, "cycles").value;
    switch (contrast(ns, control_ns)) {
    case CONTRAST_HIGHER:
        g_string_append_printf(text, " takes %s times as long: %s cycles more.\n",
                               format_times(ns.value / control_ns.value).text, format_times(cycles).text);
        break;
    case CONTRAST_UNCLEAR: g_string_append(text, ": too noisy to tell.\n"); break;
    default: g_string_append(text, " costs nothing more.\n");
    }
}

static void conclude(const Experiment *experiment, Run *run) {
    Chart *chart = lab_chart(experiment, run, CHART_BARS, "hazards", "Each hazard, below its control");
    chart_add_bars(chart, experiment);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (cases[i].control)
            say_hazard(g_string_append(text, cases[i].hazard), experiment, cases[i].name, cases[i].control);
    chart_conclude(chart, text);
}

const Protocol hazards_protocol = {
    .name = "hazards",
    .summary = "store forwarding, split accesses, 4K aliasing, division and denormals",
    .unit = "operation",
    .measure = measure,
    .conclude = conclude,
};
