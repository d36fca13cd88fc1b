#include "jobs/stat.h"
#include "base/units.h"
#include "cli/command.h"
#include "linux/child.h"
#include "linux/files.h"
#include "render/findings.h"
#include "render/perf_rows.h"
#include "render/stat.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>

typedef struct {
    StatRequest request;
    bool topdown, by_cpu, by_core, by_socket, by_thread;
    const char *separator, *output;
    bool json_rows, append, each_run, only_metrics, plain_numbers, all_user, all_kernel;
    Natural log;
} Settings;

static bool option_delay(const char *value, void *member, GError **error) {
    return g_str_equal(value, "0") || option_positive(value, member, error);
}

#define REQUEST(member) offsetof(Settings, request.member)
#define OWN(member) offsetof(Settings, member)

static const Option options[] = {
    {"event", 'e', "EVENTS", option_list, REQUEST(events), "the events to count, in perf's syntax (see cpuwhy list)"},
    {"metrics", 'M', "METRICS", option_list, REQUEST(metrics), "count what these metrics, or sets of them, need"},
    {"detailed", 'd', NULL, option_tally, REQUEST(detail),
     "add L1d and LLC events; twice, L1i and TLBs; three times, prefetches"},
    {"topdown", 0, NULL, option_flag, OWN(topdown), "where the core's issue slots went: top-down levels 1 and 2"},
    {"td-level", 0, "N", option_positive, REQUEST(topdown_level), "top-down to this level; past 2 it needs --tables"},
    {"tables", 0, "DIR", option_text, REQUEST(tables), "add the events and metrics of a vendor's JSON tables"},
    {"estimate", 0, NULL, option_flag, REQUEST(estimate),
     "with no counters: estimate instructions and IPC from replays, with -e, -x and -j too"},
    {"simulate", 0, NULL, option_flag, REQUEST(simulate),
     "with no counters: run the command again under Cachegrind, for IPC and misses"},
    {"null", 'n', NULL, option_flag, REQUEST(no_events), "count nothing by default, and only time the command"},
    {"repeat", 'r', "N", option_positive, REQUEST(repeats), "run the command N times; show means and standard errors"},
    {"table", 0, NULL, option_flag, OWN(each_run), "with -r, also show each run's time"},
    {"pre", 0, "COMMAND", option_text, REQUEST(before), "run this before each run, uncounted"},
    {"post", 0, "COMMAND", option_text, REQUEST(after), "and this after each"},
    {"sync", 'S', NULL, option_flag, REQUEST(sync), "flush the file systems before each run"},
    {"all-user", 0, NULL, option_flag, OWN(all_user), "count only in user space"},
    {"all-kernel", 0, NULL, option_flag, OWN(all_kernel), "count only in the kernel"},
    {"no-multiplex", 0, NULL, option_flag, REQUEST(no_multiplex),
     "run the command again for events that do not fit the counters"},
    {"no-phases", 0, NULL, option_flag, REQUEST(no_phases), "read the counters only at the end"},
    {"pid", 'p', "PIDS", option_list, REQUEST(processes), "count these running processes"},
    {"tid", 't', "TIDS", option_list, REQUEST(threads), "count these running threads"},
    {"all-cpus", 'a', NULL, option_flag, REQUEST(all_cpus), "count everything on every CPU"},
    {"cpu", 'C', "CPUS", option_list, REQUEST(cpus), "count everything on these CPUs, such as 0-3,8"},
    {"cgroup", 'G', "CGROUPS", option_list, REQUEST(cgroups), "count each of these cgroups"},
    {"no-inherit", 'i', NULL, option_flag, REQUEST(no_inherit), "leave out threads and processes that start later"},
    {"no-aggr", 'A', NULL, option_flag, OWN(by_cpu), "show each CPU"},
    {"per-core", 0, NULL, option_flag, OWN(by_core), "show each core"},
    {"per-socket", 0, NULL, option_flag, OWN(by_socket), "show each socket"},
    {"per-thread", 0, NULL, option_flag, OWN(by_thread), "show each thread of -p or -t"},
    {"interval-print", 'I', "MS", option_positive, REQUEST(interval_ms), "print the counts of each interval"},
    {"interval-count", 0, "N", option_positive, REQUEST(interval_count), "stop after N intervals, and end the command"},
    {"timeout", 0, "MS", option_positive, REQUEST(timeout_ms), "stop after this long, and end the command"},
    {"delay", 'D', "MS", option_delay, REQUEST(delay_ms), "start counting this long after the command starts"},
    {"field-separator", 'x', "TEXT", option_text, OWN(separator), "print perf's CSV columns"},
    {"json", 'j', NULL, option_flag, OWN(json_rows), "print perf's JSON lines; --save gives cpuwhy's document"},
    {"output", 'o', "FILE", option_text, OWN(output), "report to this file, not to standard error"},
    {"append", 0, NULL, option_flag, OWN(append), "add to the file of -o"},
    {"log-fd", 0, "N", option_natural, OWN(log), "report to this file descriptor"},
    {"metric-only", 0, NULL, option_flag, OWN(only_metrics), "print only the metrics, in one row"},
    {"no-big-num", 0, NULL, option_flag, OWN(plain_numbers), "print counts without commas"},
    {"big-num", 'B', NULL, option_ignored},
    {"scale", 0, NULL, option_ignored},
    {"summary", 0, NULL, option_ignored},
    {0},
};

/* What is wrong with this mix of options, or NULL. */
static const char *conflict_in(const Settings *settings) {
    const StatRequest *request = &settings->request;
    const bool cpus = stat_counts_cpus(request), tasks = request->processes || request->threads;
    const int by_place = settings->by_cpu + settings->by_core + settings->by_socket;
    const bool reruns = request->repeats > 1 || request->no_multiplex;
    if (!*request->command && !cpus && !tasks) return "give a command, or one of -p, -t, -a, -C and -G";
    if (cpus && tasks) return "-p and -t cannot go with -a, -C or -G";
    if (by_place + settings->by_thread > 1) return "give only one of -A, --per-core, --per-socket and --per-thread";
    if (by_place && !cpus) return "-A, --per-core and --per-socket need -a, -C or -G";
    if (settings->by_thread && !tasks) return "--per-thread needs -p or -t";
    if (reruns && !*request->command) return "-r and --no-multiplex need a command to run again";
    if (reruns && request->interval_ms) return "-I cannot go with -r or --no-multiplex";
    if (request->simulate &&
        (cpus || tasks || request->no_inherit || request->interval_ms || request->delay_ms || request->timeout_ms))
        return "--simulate covers one whole command, so it cannot go with -p, -t, -a, -C, -G, -i, -I, -D or --timeout";
    if (request->estimate && !stat_can_estimate(request))
        return "--estimate covers one whole run of a command, so it cannot go with -p, -t, -a, -C, -G, -i, -I, -D, -r, "
               "--timeout, --no-multiplex or --simulate";
    if (settings->each_run && (request->repeats < 2 || settings->separator || settings->json_rows))
        return "--table needs -r, and cannot go with -x or -j";
    if (settings->all_user && settings->all_kernel) return "give --all-user or --all-kernel, not both";
    if (settings->log.given && settings->output) return "give -o or --log-fd, not both";
    if (settings->only_metrics && settings->json_rows)
        return "--metric-only cannot go with -j; --save gives the metrics as JSON";
    if (request->interval_count && !request->interval_ms) return "--interval-count needs -I";
    if (settings->separator && (settings->json_rows || !*settings->separator))
        return "-x needs a separator, and cannot go with -j";
    return NULL;
}

static bool for_scripts(const Settings *settings) {
    return settings->separator || settings->json_rows;
}

static void complete(Settings *settings) {
    StatRequest *request = &settings->request;
    request->breakdown = settings->by_cpu      ? BY_CPU
                         : settings->by_core   ? BY_CORE
                         : settings->by_socket ? BY_SOCKET
                         : settings->by_thread ? BY_THREAD
                                               : BY_NOTHING;
    request->privilege = settings->all_user ? "u" : settings->all_kernel ? "k" : NULL;
    request->estimate |= !for_scripts(settings) && !request->events && !request->metrics && !request->no_events &&
                         !settings->all_kernel && stat_can_estimate(request);
    if (settings->plain_numbers) units_stop_grouping();
    if (settings->topdown && !request->topdown_level) request->topdown_level = 2;
    if (g_strcmp0(settings->separator, "\\t") == 0) settings->separator = "\t";
    if (g_strcmp0(settings->output, "-") == 0) settings->output = NULL;
}

/* The report is gathered in memory and written in one piece: it then replaces a file atomically, and does not mingle
 * with the program's own output. Intervals, and what is appended, go out as they come. */
typedef struct {
    const Settings *settings;
    Terminal terminal; /* writes to the buffer */
    char *buffer;
    size_t length;
    FILE *destination; /* NULL for a file that is replaced at the end */
    int intervals;
} Report;

static bool report_open(Report *report, const Invocation *invocation, GError **error) {
    const Settings *settings = invocation->settings;
    *report = (Report){settings, invocation->terminal, .destination = settings->output ? NULL : stderr};
    if (settings->log.given) {
        report->destination = fdopen(fcntl(settings->log.value, F_DUPFD_CLOEXEC, 0), "w");
        if (!report->destination) return fail(error, "descriptor %d is not open for writing", settings->log.value);
    } else if (settings->output && (settings->append || settings->request.interval_ms)) {
        report->destination = fopen(settings->output, settings->append ? "ae" : "we");
        if (!report->destination) return fail_errno(error, "cannot write %s", settings->output);
    } else if (settings->output && !file_check_writable(settings->output, error)) {
        return false;
    }
    FILE *memory = open_memstream(&report->buffer, &report->length);
    if (report->destination != stderr) report->terminal = terminal_open(memory, invocation->verbose);
    report->terminal.stream = memory;
    if (settings->output && !settings->json_rows) fprintf(memory, "# started on %s\n", ctime(&(time_t){time(NULL)}));
    return true;
}

static void report_flush(Report *report) {
    fflush(report->terminal.stream);
    if (!report->destination) return;
    fwrite(report->buffer, 1, report->length, report->destination);
    fflush(report->destination);
    rewind(report->terminal.stream);
}

/* Without `keep`, a file that was to be replaced is left as it was. */
static bool report_close(Report *report, bool keep, GError **error) {
    const char *path = report->settings->output;
    if (keep) report_flush(report);
    bool written = report->destination || !keep || file_replace(path, report->buffer, report->length, error);
    if (report->destination && report->destination != stderr &&
        (ferror(report->destination) | fclose(report->destination)))
        written = fail_errno(error, "cannot write %s", path ?: "the report");
    fclose(report->terminal.stream);
    free(report->buffer);
    return written;
}

static void print_interval(void *context, const Run *interval, double at_s) {
    Report *report = context;
    const bool is_first = report->intervals++ == 0;
    if (is_first && !for_scripts(report->settings) && !report->settings->only_metrics)
        render_stat_interval_heading(&report->terminal);
    if (report->settings->only_metrics)
        render_stat_metrics(&report->terminal, interval, report->settings->separator, at_s, is_first);
    else if (for_scripts(report->settings))
        render_perf_rows(report->terminal.stream, report->settings->separator, interval, at_s);
    else
        render_stat_interval(&report->terminal, interval, at_s);
    report_flush(report);
}

static bool deliver(const Invocation *invocation, Report *report, Run *run, GError **error) {
    const Settings *settings = invocation->settings;
    if (settings->only_metrics && !settings->request.interval_ms)
        render_stat_metrics(&report->terminal, run, settings->separator, NAN, true);
    else if (!for_scripts(settings) && !settings->only_metrics)
        render_stat(&report->terminal, run);
    else if (!settings->request.interval_ms)
        render_perf_rows(report->terminal.stream, settings->separator, run, NAN);
    if (settings->each_run) render_stat_repeats(&report->terminal, run);
    if (settings->only_metrics && !for_scripts(settings)) render_warnings(&report->terminal, run);
    const bool written = report_close(report, true, error);
    /* Scripts get nothing but rows, so warnings are printed only where the rows are not. */
    const Renderer rest = for_scripts(settings) && settings->output ? render_warnings : render_nothing;
    return command_deliver(invocation, run, rest, written ? error : NULL) && written;
}

static int stat_main(Invocation *invocation) {
    Settings *settings = invocation->settings;
    settings->request.command = invocation->words;
    const char *conflict = conflict_in(settings);
    if (conflict) return command_misuse(invocation, "%s", conflict);
    complete(settings);
    const bool shows_phases = !settings->request.interval_ms && (!for_scripts(settings) || invocation->save);
    settings->request.no_phases |= !shows_phases && !invocation->html;
    invocation->page_renderer = render_stat;
    Report report;
    g_autoptr(GError) error = NULL;
    if (!command_spares(invocation, settings->output, &error) || !report_open(&report, invocation, &error))
        return command_fail(invocation, error);
    settings->request.on_interval = print_interval;
    settings->request.context = &report;
    int status;
    g_autoptr(Run) run = stat_job(&settings->request, &status, &error);
    if (run) return deliver(invocation, &report, run, &error) ? child_pass_on(status) : command_fail(invocation, error);
    report_close(&report, false, NULL);
    const int failure = command_fail(invocation, error);
    return status ? child_pass_on(status) : failure;
}

const Command stat_command = {
    .name = "stat",
    .summary = "count events as perf stat does, and say what the counts mean",
    .usage =
        "stat [OPTION...] [--] PROGRAM [ARGUMENT...]\nstat [OPTION...] -p PID\nstat [OPTION...] -a [sleep SECONDS]",
    .examples = "cpuwhy stat -d ./solver\ncpuwhy stat -r 5 -e cycles:u,instructions:u ./solver\ncpuwhy stat --topdown "
                "./solver\n"
                "cpuwhy stat --simulate ./solver\n"
                "cpuwhy stat -M cache,tlb --no-multiplex ./solver\ncpuwhy stat -a -A -I 1000 -x, -e context-switches",
    .options = options,
    .settings_size = sizeof(Settings),
    .wraps_program = true,
    .main = stat_main,
};
