#include "jobs/simulate.h"

#include "arch/probes.h"
#include "base/units.h"
#include "count/cachegrind.h"
#include "linux/child.h"
#include "linux/descriptors.h"
#include "linux/signal_forwarding.h"
#include "machine/describe.h"
#include "metrics/metrics.h"
#include "metrics/spelling.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define SHORTEST_USER_S 0.05 /* the kernel tells user time from its own by ticks of up to 10 ms */
#define MOST_DOUBT 0.05

typedef struct {
    const Simulator *simulator;
    int input[2]; /* a stand-in for standard input, and its other end; or -1 */
} Rerun;

static double measure_clock_hz(void) {
    enum { READINGS = 20, TRIES = 5 };
    double sum = 0;
    for (int reading = 0; reading < READINGS; reading++) {
        double best = 0;
        for (int try = 0; try < TRIES; try++) best = fmax(best, probe_clock_hz());
        sum += best;
    }
    return sum / READINGS;
}

bool simulator_prepare(Simulator *simulator, GError **error) {
    g_autofree char *valgrind = g_find_program_in_path("valgrind");
    if (!valgrind)
        return fail(error, "--simulate needs Valgrind, which is not on the PATH: install the valgrind package");
    *simulator = (Simulator){measure_clock_hz(), lseek(STDIN_FILENO, 0, SEEK_CUR)};
    getrlimit(RLIMIT_NOFILE, &simulator->open_files);
    return true;
}

/* The user has had the program's output once already. */
static int set_up_rerun(void *context) {
    const Rerun *rerun = context;
    if (rerun->input[0] >= 0 && dup2(rerun->input[0], STDIN_FILENO) < 0) return errno;
    const int nowhere = descriptor_of_nothing();
    if (nowhere < 0 || dup2(nowhere, STDOUT_FILENO) < 0 || dup2(nowhere, STDERR_FILENO) < 0) return errno;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    setrlimit(RLIMIT_NOFILE, &rerun->simulator->open_files);
    return 0;
}

/* An empty message reads as the end of the input, and its absence afterwards shows that the program tried to read. */
static bool open_empty_input(int ends[2], GError **error) {
    return (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 && send(ends[1], "", 0, 0) == 0 &&
            shutdown(ends[1], SHUT_WR) == 0) ||
           fail_errno(error, "cannot make a socket");
}

static bool close_empty_input(const int ends[2], GError **error) {
    int unread = 0;
    ioctl(ends[1], SIOCOUTQ, &unread);
    close(ends[0]);
    close(ends[1]);
    return unread || fail(error, "the program reads standard input, which can be read again only from a file");
}

static bool run_again(const Simulator *simulator, char *const *command, Run *outcome, GError **error) {
    Rerun rerun = {simulator, {-1, -1}};
    const off_t consumed = lseek(STDIN_FILENO, 0, SEEK_CUR);
    const bool rewound = lseek(STDIN_FILENO, simulator->input_offset, SEEK_SET) >= 0 && consumed >= 0;
    if (!rewound && !open_empty_input(rerun.input, error)) return false;
    Child child;
    const bool ran = child_prepare(&child, command, set_up_rerun, &rerun, error) && child_release(&child, error) &&
                     child_wait(&child, INFINITY);
    if (ran) child_account(&child, outcome);
    if (rewound) lseek(STDIN_FILENO, consumed, SEEK_SET);
    return (rewound || close_empty_input(rerun.input, ran ? error : NULL)) && ran;
}

/* A run that ended otherwise did other work. */
static bool check_outcome(const Simulation *simulation, const Run *outcome, const Run *native, GError **error) {
    if (signals_interrupted()) return fail(error, "the run under Valgrind was interrupted");
    if (simulation->undecodable)
        return fail(error,
                    "the program uses an instruction that Valgrind does not know, such as one of AVX-512 or SVE");
    if (!simulation->counts->len)
        return fail(error, "Valgrind could not run the program; `valgrind --tool=cachegrind` before it shows why");
    if (outcome->signal != UNKNOWN)
        return fail(error, "under Valgrind the program ended by signal %d", (int)outcome->signal);
    return outcome->exit_code == native->exit_code ||
           fail(error, "under Valgrind the program exited with status %d, not %d", (int)outcome->exit_code,
                (int)native->exit_code);
}

/* A count takes the place of the same event where that has no value, and gives way where it has. */
static void merge_count(Run *run, const Count *count) {
    for (guint i = run->counts->len; i--;) {
        const Count *native = run->counts->pdata[i];
        if (!g_str_equal(spelling_of(native->name).key, spelling_of(count->name).key)) continue;
        if (!isnan(native->value)) return;
        g_ptr_array_remove_index(run->counts, i);
    }
    g_ptr_array_add(run->counts, schema_copy(&count_schema, count));
}

static void estimate_cycles(Run *run, double clock_hz, const Simulation *simulation) {
    Count *cycles = schema_create(&count_schema);
    cycles->name = g_strdup("cycles:u");
    cycles->source = SOURCE_ESTIMATED;
    if (simulation->doubtful > MOST_DOUBT)
        cycles->reason = g_strdup("not estimated, as the instructions are in doubt");
    else if (!(run->user_s >= SHORTEST_USER_S))
        cycles->reason = g_strdup("an estimate needs 50 ms in user space");
    else
        cycles->value = round(run->user_s * clock_hz);
    cycles->status = cycles->reason ? COUNT_NOT_COUNTED : COUNT_OK;
    merge_count(run, cycles);
    schema_destroy(&count_schema, cycles);
}

static void report(Run *run, const Simulation *simulation, const SimulatedCache caches[3], double clock_hz) {
    estimate_cycles(run, clock_hz, simulation);
    FOR_EACH (const Count, count, simulation->counts) merge_count(run, count);
    metrics_fill(run);
    texts_add(run->warnings,
              "Cachegrind simulated %s of L1i, %s of L1d and %s of last-level cache. It has no prefetcher and a simple "
              "branch predictor, so a real CPU often misses less.",
              format_bytes(caches[0].bytes).text, format_bytes(caches[1].bytes).text,
              format_bytes(caches[2].bytes).text);
    if (simulation->doubtful > MOST_DOUBT)
        texts_add(
            run->warnings,
            "Several processes ran the same command. Cachegrind counts what came before a fork in both parent and "
            "child, so up to %.0f%% of the simulated instructions may be repeats.",
            100 * simulation->doubtful);
}

static bool simulate(const Simulator *simulator, char *const *words, Run *run, GError **error) {
    if (run->signal != UNKNOWN || signals_interrupted()) return fail(error, "a signal ended the first run");
    const double clock_hz = (simulator->clock_hz + measure_clock_hz()) / 2;
    g_autoptr(Run) outcome = run_create("stat");
    const Machine *machine = outcome->machine = machine_describe(0, DETAIL_BRIEF, NULL);
    const SimulatedCache caches[] = {
        cachegrind_nearest(machine_cache(machine, "L1i"), 32 * KIB),
        cachegrind_nearest(machine_cache(machine, "L1d"), 32 * KIB),
        cachegrind_nearest(machine_cache(machine, "L3") ?: machine_cache(machine, "L2"), 16 * MIB)};
    g_autofree char *made = g_dir_make_tmp("cpuwhy-XXXXXX", error);
    if (!made) return false;
    g_autofree char *directory = g_canonicalize_filename(made, NULL);
    g_auto(GStrv) command = cachegrind_command(words, caches, directory);
    const bool ran = run_again(simulator, command, outcome, error);
    const Simulation simulation = cachegrind_collect(directory);
    const bool sound = ran && check_outcome(&simulation, outcome, run, error);
    if (sound) report(run, &simulation, caches, clock_hz);
    g_ptr_array_unref(simulation.counts);
    return sound;
}

void simulator_run(const Simulator *simulator, char *const *words, Run *run) {
    g_autoptr(GError) error = NULL;
    if (!simulate(simulator, words, run, &error))
        texts_add(run->warnings, "Nothing was simulated: %s.", error->message);
}
