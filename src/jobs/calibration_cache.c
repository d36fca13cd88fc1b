#include "jobs/calibration_cache.h"

#include "bench/costs/measure.h"
#include "linux/clock.h"
#include "linux/files.h"
#include "linux/sysroot.h"
#include "linux/user_folders.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COSTS_LAST_S (7 * 24 * 3600.0) /* a host's other guests disturb a measurement unseen */
#define DOUBTFUL_COSTS_LAST_S 3600.0
#define UNDISTURBED 0.8 /* of the measurement's time, spent on a CPU */

enum { ID_DIGITS = 16 };

/* A home directory may be shared between machines, and a container has a new host name each time, so the hardware
 * itself is the key. The size of memory stands for the modules; the kernel's own share of it varies a little. */
static char *id_of(const Machine *machine) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s|%s|%s|%" PRId64 "|%" PRId64 "|%" PRId64 "|%" PRId64 "|%" PRId64 "|%.0f",
                    machine->vendor ?: "", machine->model_name ?: "", machine->hypervisor ?: "", machine->family,
                    machine->model, machine->stepping, machine->sockets, machine->numa_nodes,
                    round(4 * log2(fmax(machine->memory_bytes, 1))));
    FOR_EACH (const Cache, cache, machine->caches)
        g_string_append_printf(text, "|%s %" PRId64, cache->name, cache->bytes);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    digest[ID_DIGITS] = '\0';
    return digest;
}

static char *path_for(const char *subject, const char *id) {
    g_autofree char *folder = cache_folder();
    return g_strdup_printf("%s/cpuwhy/%s-%s.json", folder, subject, id);
}

static bool make_folder_for(const char *path, GError **error) {
    g_autofree char *directory = g_path_get_dirname(path);
    return g_mkdir_with_parents(directory, 0700) == 0 || fail_errno(error, "cannot make %s", directory);
}

static bool store(const Run *run, const char *path, GError **error) {
    g_autofree char *text = run_to_text(run);
    HOLD_SIGNALS();
    return g_file_set_contents(path, text, -1, error); /* by renaming, so that it replaces even a pipe */
}

static bool is_newer(const char *path, double age_s) {
    struct stat file;
    return stat(path, &file) == 0 && fabs(difftime(time(NULL), file.st_mtime)) <= age_s;
}

/* NULL when there is none, or it is damaged. */
static Run *load(const char *path) {
    struct stat file;
    const bool usable = stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= MIB;
    return usable ? file_read_run(path, NULL) : NULL;
}

void calibration_stamp(Calibration *calibration, const Machine *machine) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    calibration->machine_id = id_of(machine);
    calibration->date = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
}

bool calibration_store(const Calibration *calibration, GError **error) {
    g_autofree char *path = path_for("calibration", calibration->machine_id);
    g_autoptr(Run) run = run_create("mem");
    run->calibration = schema_copy(&calibration_schema, calibration);
    return make_folder_for(path, error) && store(run, path, error);
}

Calibration *calibration_load(const Machine *machine) {
    g_autofree char *id = id_of(machine), *path = path_for("calibration", id);
    g_autoptr(Run) run = load(path);
    if (!run || !run->calibration || g_strcmp0(run->calibration->machine_id, id) != 0) return NULL;
    return g_steal_pointer(&run->calibration);
}

/* Under sudo the home may be another user's, who could not then use a folder that was made there. */
static bool is_own_folder(const char *folder) {
    struct stat status;
    return stat(folder, &status) == 0 && (status.st_uid == geteuid() || (status.st_mode & S_ISVTX)) &&
           access(folder, W_OK) == 0;
}

/* The program is about to start, and must find neither a home that it lacked nor a new folder where it runs. */
static bool can_be_kept(const char *path) {
    g_autofree char *own = g_path_get_dirname(path), *cache = g_path_get_dirname(own),
                    *home = g_path_get_dirname(cache);
    const char *nearest = access(own, F_OK) == 0 ? own : access(cache, F_OK) == 0 ? cache : home;
    return g_path_is_absolute(path) && is_own_folder(nearest);
}

/* A limit on memory can cut a measurement short, and work that takes turns with it empties the caches and the TLB. The
 * next run may meet neither. */
static bool is_doubtful(const Run *kept) {
    return !cost_is_calibrated(kept->profile->costs, "page_walk") || costs_are_guessed(kept->profile->costs) ||
           kept->profile->observer_s < UNDISTURBED * kept->elapsed_s;
}

static Run *load_costs(const char *path, bool may_measure) {
    g_autoptr(Run) kept = load(path);
    if (!kept || !kept->profile || !kept->profile->costs) return NULL;
    const bool fresh = is_newer(path, is_doubtful(kept) ? DOUBTFUL_COSTS_LAST_S : COSTS_LAST_S);
    return fresh || !may_measure ? g_steal_pointer(&kept) : NULL;
}

static Run *measure_costs(Costs *costs, const Machine *machine, const char *kind) {
    const double start_s = now_s(), spent_s = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    costs_measure(costs, machine, kind);
    Run *run = run_create("run");
    run->elapsed_s = now_s() - start_s;
    run->profile = schema_create(&profile_schema);
    run->profile->observer_s = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - spent_s;
    run->profile->costs = schema_copy(&costs_schema, costs);
    return run;
}

/* Measuring at every start is worth its time only where no table names the CPU. */
Costs *costs_at_hand(const Machine *machine, const char *kind, bool may_measure) {
    Costs *costs = costs_of_kind(machine, kind);
    g_autofree char *id = id_of(machine), *subject = g_strjoin("-", "costs", kind, NULL);
    g_autofree char *path = path_for(g_strcanon(subject, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '-'), id);
    g_autoptr(Run) kept = load_costs(path, may_measure);
    if (kept) {
        costs_adopt(costs, kept->profile->costs);
        return costs;
    }
    const bool keeps = may_measure && can_be_kept(path) && make_folder_for(path, NULL);
    if (!may_measure || !sysroot_is_host() || !(keeps || costs->generic)) return costs;
    g_autoptr(Run) run = measure_costs(costs, machine, kind);
    if (keeps) store(run, path, NULL);
    return costs;
}
