#include "jobs/record.h"
#include "cli/command.h"
#include "linux/child.h"
#include "linux/files.h"
#include "render/capture.h"

#include <string.h>
#include <unistd.h>

enum { LEAST_RING_BYTES = 128 * KIB, MOST_RING_BYTES = 1024 * MIB }; /* the first holds a sample of any size */
enum { MOST_STACK_BYTES = 65528 };                                   /* a record's size has 16 bits */

typedef struct {
    RecordRequest request;
    bool stacks, quiet;
    Natural delay_ms;
} Settings;

static bool option_count(const char *value, void *member, GError **error) {
    return g_ascii_string_to_signed(value, 10, 1, INT64_MAX, member, NULL) ||
           fail(error, "'%s' is not a whole number above 0", value);
}

static bool option_frequency(const char *value, void *member, GError **error) {
    *(int64_t *)member = INT64_MAX;
    return g_ascii_strcasecmp(value, "max") == 0 || option_count(value, member, error);
}

static bool parse_stack_bytes(const char *value, SamplingRequest *sampling, GError **error) {
    if (sampling->stacks != STACKS_DWARF) return fail(error, "only dwarf takes a size");
    if (!option_positive(value, &sampling->stack_bytes, error)) return false;
    if (sampling->stack_bytes > MOST_STACK_BYTES)
        return fail(error, "at most %d bytes can be copied", MOST_STACK_BYTES);
    sampling->stack_bytes = (sampling->stack_bytes + 7) & ~7;
    return true;
}

static bool option_call_graph(const char *value, void *member, GError **error) {
    SamplingRequest *sampling = member;
    g_auto(GStrv) words = g_strsplit(value, ",", 2);
    for (StackMethod method = STACKS_FP; *words && stack_method_names[method]; method++) {
        if (g_ascii_strcasecmp(g_strstrip(words[0]), stack_method_names[method]) != 0) continue;
        sampling->stacks = method;
        return !words[1] || parse_stack_bytes(g_strstrip(words[1]), sampling, error);
    }
    return fail(error, "'%s' is not fp, dwarf or lbr", value);
}

static bool option_clock(const char *value, void *member G_GNUC_UNUSED, GError **error) {
    return g_regex_match_simple("^(1|(clock_)?mono(tonic)?)$", value, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           fail(error, "times are always on the monotonic clock, so give mono or leave it out");
}

/* Pages, or a size such as 8M. */
static bool option_ring(const char *value, void *member, GError **error) {
    static const char units[] = "BKMG";
    char *unit;
    const double number = g_ascii_strtod(value, &unit);
    const char *known = *unit && !unit[1] ? strchr(units, g_ascii_toupper(*unit)) : NULL;
    const double bytes = known ? ldexp(number, 10 * (int)(known - units)) : *unit ? NAN : number * getpagesize();
    if (!(bytes > 0 && bytes <= MOST_RING_BYTES))
        return fail(error, "'%s' is not a number of pages, or a size up to 1G", value);
    *(size_t *)member = (size_t)exp2(ceil(log2(fmax(bytes, LEAST_RING_BYTES))));
    return true;
}

#define REQUEST(member) offsetof(Settings, request.member)

static const Option options[] = {
    {"event", 'e', "EVENTS", option_list, REQUEST(sampling.events),
     "the events to sample, in perf's syntax; by default the most precise on offer"},
    {"freq", 'F', "HZ", option_frequency, REQUEST(sampling.frequency),
     "take this many samples a second (4000), or max"},
    {"count", 'c', "N", option_count, REQUEST(sampling.period),
     "take a sample every N events; a timer's are nanoseconds"},
    {"stacks", 'g', NULL, option_flag, offsetof(Settings, stacks), "record stacks, with or without frame pointers"},
    {"call-graph", 0, "fp|dwarf|lbr", option_call_graph, REQUEST(sampling),
     "record them by this method; dwarf,BYTES sets how far it sees (16384)"},
    {"off-cpu", 0, NULL, option_flag, REQUEST(off_cpu), "also record where threads wait, and for what; implies -g"},
    {"branch-any", 'b', NULL, option_flag, REQUEST(sampling.branches), "record the last branches before each sample"},
    {"data", 'd', NULL, option_flag, REQUEST(sampling.data), "record data addresses, and where the data was found"},
    {"pid", 'p', "PIDS", option_list, REQUEST(processes), "sample these running processes"},
    {"tid", 't', "TIDS", option_list, REQUEST(threads), "sample these running threads"},
    {"all-cpus", 'a', NULL, option_flag, REQUEST(all_cpus), "sample everything on every CPU"},
    {"cpu", 'C', "CPUS", option_list, REQUEST(cpus), "sample everything on these CPUs, such as 0-3,8"},
    {"output", 'o', "FILE", option_text, REQUEST(output), "write this file (perf.data); - is standard output"},
    {"no-buildid-cache", 'N', NULL, option_flag, REQUEST(no_cache), "keep no copy of the sampled binaries in ~/.debug"},
    {"no-inherit", 'i', NULL, option_flag, REQUEST(no_inherit), "leave out threads and processes that start later"},
    {"delay", 'D', "MS", option_natural, offsetof(Settings, delay_ms),
     "start sampling this long after the command starts"},
    {"all-user", 0, NULL, option_flag, REQUEST(sampling.only_user), "sample only in user space"},
    {"all-kernel", 0, NULL, option_flag, REQUEST(sampling.only_kernel), "sample only in the kernel"},
    {"switch-events", 0, NULL, option_flag, REQUEST(sampling.switches),
     "also record each context switch, for other viewers"},
    {"mmap-pages", 'm', "PAGES", option_ring, REQUEST(sampling.ring_bytes),
     "the size of the kernel's buffer for each CPU, such as 512 or 8M"},
    {"quiet", 'q', NULL, option_flag, offsetof(Settings, quiet), "print nothing but errors"},
    {"clockid", 'k', "CLOCK", option_clock},
    {"weight", 'W', NULL, option_flag, REQUEST(sampling.data)},
    {"compression-level", 'z', "[N]", option_ignored},
    {"aio", 0, "[N]", option_ignored},
    {"sample-cpu", 0, NULL, option_ignored},
    {"timestamp", 'T', NULL, option_ignored},
    {"period", 'P', NULL, option_ignored},
    {"stat", 's', NULL, option_ignored},
    {"raw-samples", 'R', NULL, option_ignored},
    {"no-buildid", 'B', NULL, option_flag, REQUEST(no_cache)},
    {"buildid-mmap", 0, NULL, option_ignored},
    {0},
};

/* What is wrong with this mix of options, or NULL. */
static const char *conflict_in(const RecordRequest *request) {
    const SamplingRequest *sampling = &request->sampling;
    const bool cpus = request->all_cpus || request->cpus, tasks = request->processes || request->threads;
    if (!*request->command && !cpus && !tasks) return "give a command, or one of -p, -t, -a and -C";
    if (cpus && tasks) return "-p and -t cannot go with -a or -C";
    if (sampling->only_user && sampling->only_kernel) return "give --all-user or --all-kernel, not both";
    if (sampling->frequency && sampling->period) return "give -F or -c, not both";
    if (sampling->branches && sampling->stacks == STACKS_LBR)
        return "-b and --call-graph lbr both need the same hardware";
    if (request->off_cpu && request->cpus) return "--off-cpu follows threads from CPU to CPU, so it cannot go with -C";
    return NULL;
}

static int record_main(Invocation *invocation) {
    Settings *settings = invocation->settings;
    RecordRequest *request = &settings->request;
    request->command = invocation->words;
    request->sampling.delay_s = settings->delay_ms.value / 1e3;
    request->output = request->output ?: "perf.data";
    if (!request->sampling.stacks && (settings->stacks || request->off_cpu)) request->sampling.stacks = STACKS_DWARF;
    const char *conflict = conflict_in(request);
    if (conflict) return command_misuse(invocation, "%s", conflict);
    if (is_same_file(invocation->save, request->output) && !file_is_written_in_place(request->output))
        return command_misuse(invocation, "--save would overwrite the recording");
    g_autoptr(GError) error = NULL;
    int status;
    if (!command_spares(invocation, request->output, &error)) return command_fail(invocation, error);
    g_autoptr(Run) run = record_job(request, &status, &error);
    invocation->page_renderer = render_capture;
    if (run && command_deliver(invocation, run, settings->quiet ? render_nothing : render_capture, &error))
        return child_pass_on(status);
    const int own_failure = command_fail(invocation, error);
    return !run && status ? child_pass_on(status) : own_failure;
}

const Command record_command = {
    .name = "record",
    .summary = "sample a program into perf.data, for cpuwhy report or perf",
    .usage = "record [OPTION...] [--] PROGRAM [ARGUMENT...]\nrecord [OPTION...] -p PID [sleep SECONDS]\n"
             "record [OPTION...] -a [sleep SECONDS]",
    .examples = "cpuwhy record -g ./solver\n"
                "cpuwhy record --off-cpu -p 4242 sleep 10\n"
                "cpuwhy record -e cache-misses -c 10000 -o misses.data ./solver\n"
                "cpuwhy record -a -F 999 sleep 5",
    .options = options,
    .settings_size = sizeof(Settings),
    .wraps_program = true,
    .main = record_main,
};
