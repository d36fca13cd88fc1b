#include "jobs/mem.h"

#include "cli/command.h"
#include "cli/mem_values.h"
#include "render/mem.h"
#include "render/progress.h"

typedef struct {
    MemRequest request;
    bool legacy, keep_prefetchers, random, reads;
} Settings;

#define AT(member) offsetof(Settings, request.member)
#define MODE(name, mode, help) \
    { name, 0, NULL, option_flag, AT(modes[mode]), help }

static const Option options[] = {
    MODE("idle_latency", TEST_IDLE_LATENCY, "the latency of a load, with nothing else going on"),
    MODE("latency_matrix", TEST_LATENCY_MATRIX, "the same from each NUMA node to each node's memory"),
    MODE("bandwidth_matrix", TEST_BANDWIDTH_MATRIX, "bandwidth from each node's threads to each node's memory"),
    MODE("peak_injection_bandwidth", TEST_PEAK_INJECTION_BANDWIDTH,
         "bandwidth of five mixes of traffic, at full speed"),
    MODE("max_bandwidth", TEST_MAX_BANDWIDTH, "the same, at the best of several delays"),
    MODE("loaded_latency", TEST_LOADED_LATENCY, "latency while the other threads make more and less traffic"),
    MODE("c2c_latency", TEST_C2C_LATENCY, "the latency of a line in another core's cache"),
    {"legacy_mode", 0, NULL, option_flag, offsetof(Settings, legacy),
     "the five tests that MLC runs when given no mode"},
    {"kernel", 0, "load|store|copy|triad|vector-triad", option_kernels, AT(kernels),
     "bandwidth of these tuned kernels; a list, or all"},
    {"all-cpus", 'a', NULL, option_flag, AT(every_cpu), "measure idle latency from every CPU"},
    {"buffer", 'b', "SIZE", option_buffer, AT(bytes),
     "for each thread, in KiB, or with k, m or g; the survey's largest"},
    {"cpu", 'c', "N", option_index, AT(cpu), "the CPU that measures latency; in --c2c_latency, the reader"},
    {"delay", 'd', "CYCLES", option_delay, AT(delay), "one delay for --loaded_latency, after every four lines"},
    {"window", 'D', "LINES", option_window, AT(window), "how many links of the chain are shuffled together (4096)"},
    {"keep-prefetchers", 'e', NULL, option_flag, offsetof(Settings, keep_prefetchers),
     "leave the prefetchers alone, as always"},
    {"delay-file", 'g', "FILE", option_text, AT(delay_file), "delays for --loaded_latency, one a line"},
    {"gigantic-pages", 'h', NULL, option_flag, AT(gigantic), "reserved 1 GiB pages, else as -L"},
    {"clean", 'H', NULL, option_flag, AT(clean), "--c2c_latency of clean lines only"},
    {"memory-of-cpu", 'i', "N", option_index, AT(touching_cpu), "place memory on the node of this CPU"},
    {"memory-node", 'j', "N", option_index, AT(node), "place memory on this NUMA node"},
    {"cpus", 'k', "LIST", option_text, AT(cpu_list), "the CPUs that make traffic, such as 3-6,9"},
    {"stride", 'l', "BYTES", option_stride, AT(stride), "from one access to the next in memory (64)"},
    {"huge-pages", 'L', NULL, option_flag, AT(huge), "reserved 2 MiB pages, else transparent ones; says which it got"},
    {"cpu-mask", 'm', "HEX", option_text, AT(cpu_mask), "the CPUs that make traffic, as a mask"},
    {"random", 'r', NULL, option_flag, offsetof(Settings, random), "measure latency in random order, as always"},
    {"reads", 'R', NULL, option_flag, offsetof(Settings, reads), "traffic that only reads"},
    {"duration", 't', "TIME", option_measuring_time, AT(seconds),
     "seconds for each measurement (2), or for the whole survey (12)"},
    {"traffic-only", 'T', NULL, option_flag, AT(traffic_only), "--loaded_latency with no thread that measures latency"},
    {"shared-buffer", 'u', NULL, option_flag, AT(shared), "all traffic goes to one buffer"},
    {"random-traffic", 'U', NULL, option_flag, AT(random_traffic), "traffic in random order"},
    {"writer", 'w', "N", option_index, AT(writer_cpu), "the CPU that holds the lines in --c2c_latency"},
    {"mix", 'W', "N", option_mix, AT(mix), "MLC's mix of reads and writes: 2 to 12, or 19"},
    {"iterations", 'x', "MILLIONS", option_index, AT(million_loads), "of loads to time, in place of -t; 0 is one pass"},
    {"one-per-core", 'X', NULL, option_flag, AT(one_per_core), "use one thread of each core"},
    {"avx2", 'Y', NULL, option_flag, AT(avx2), "32-byte accesses; MLC's modes otherwise use 16"},
    {"avx512", 'Z', NULL, option_flag, AT(avx512), "64-byte accesses"},
    {0},
};

static const char *conflict_in(const Settings *settings) {
    const MemRequest *request = &settings->request;
    return request->cpu_list && request->cpu_mask                 ? "-k and -m"
           : request->seconds > 0 && request->million_loads.given ? "-t and -x"
           : settings->reads && request->mix                      ? "-R and -W"
           : request->delay.given && request->delay_file          ? "-d and -g"
           : request->avx2 && request->avx512                     ? "-Y and -Z"
           : request->huge && request->gigantic                   ? "-L and -h"
                                                                  : NULL;
}

/* The first flag that was given and means nothing to the survey, or 0. */
static char flag_needing_mode(const Settings *settings) {
    const MemRequest *request = &settings->request;
    const struct {
        char letter;
        bool given;
    } flags[] = {{'a', request->every_cpu},
                 {'d', request->delay.given},
                 {'D', request->window},
                 {'g', request->delay_file},
                 {'h', request->gigantic},
                 {'H', request->clean},
                 {'l', request->stride},
                 {'R', settings->reads},
                 {'T', request->traffic_only},
                 {'u', request->shared},
                 {'U', request->random_traffic},
                 {'w', request->writer_cpu.given},
                 {'W', request->mix},
                 {'x', request->million_loads.given}};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i].given) return flags[i].letter;
    return 0;
}

/* With no mode, MLC takes -e, -r and -X and runs five tests. Returns whether any test is wanted. */
static bool choose_modes(Settings *settings) {
    static const MemoryMode legacy[] = {TEST_LATENCY_MATRIX, TEST_PEAK_INJECTION_BANDWIDTH, TEST_BANDWIDTH_MATRIX,
                                        TEST_LOADED_LATENCY, TEST_C2C_LATENCY};
    MemRequest *request = &settings->request;
    request->modes[TEST_KERNEL] = request->kernels;
    if (settings->reads) request->mix = mlc_mixes;
    bool any = false;
    for (MemoryMode mode = 0; mode < TEST_COUNT; mode++) any |= request->modes[mode];
    settings->legacy |= !any && (settings->keep_prefetchers || settings->random || request->one_per_core);
    for (size_t i = 0; settings->legacy && i < G_N_ELEMENTS(legacy); i++) request->modes[legacy[i]] = true;
    return any || settings->legacy;
}

static int mem_main(Invocation *invocation) {
    Settings *settings = invocation->settings;
    if (invocation->word_count) return command_misuse(invocation, "unexpected '%s'", invocation->words[0]);
    if (conflict_in(settings)) return command_misuse(invocation, "%s cannot go together", conflict_in(settings));
    const bool tests = choose_modes(settings);
    const char flag = tests ? 0 : flag_needing_mode(settings);
    if (flag == 'h') return command_misuse(invocation, "as in MLC, -h means 1 GiB pages, and needs a mode");
    if (flag) return command_misuse(invocation, "-%c needs one of MLC's modes, such as --loaded_latency", flag);
    g_autoptr(GError) error = NULL;
    g_autoptr(Run) run = mem_job(&settings->request, render_progress, &error);
    if (!run) return command_fail(invocation, error);
    for (char **word = invocation->arguments; *word; word++) texts_add(run->command, "%s", *word);
    /* Scripts take MLC's last line for its result. */
    if (tests && !invocation->json)
        FOR_EACH (const char, warning, run->warnings) terminal_complain(warning);
    return command_deliver(invocation, run, render_mem, &error) ? 0 : command_fail(invocation, error);
}

const Command mem_command = {
    .name = "mem",
    .summary = "measure the latency and bandwidth of caches and memory; takes Intel MLC's command lines",
    .usage = "mem [OPTION...]\nmem --MODE [OPTION...]\nmem --kernel NAME,... [OPTION...]",
    .examples = "cpuwhy mem\n"
                "cpuwhy mem --idle_latency -c0 -L -b10m\n"
                "cpuwhy mem --max_bandwidth -k0-1 -Y -L -u -b18m\n"
                "cpuwhy mem --loaded_latency -d0 -W2 -t10\n"
                "cpuwhy mem --kernel load,triad -b1g -k0",
    .options = options,
    .settings_size = sizeof(Settings),
    .why_not_offered = mlc_refusal,
    .main = mem_main,
};
