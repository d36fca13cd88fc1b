#include "model/run.h"

#include "base/secrets.h"
#include "model/access_profile.h"
#include "model/annotation.h"
#include "model/branch_profile.h"
#include "model/calibration.h"
#include "model/capture.h"
#include "model/contention.h"
#include "model/counter_check.h"
#include "model/experiment.h"
#include "model/off_cpu.h"
#include "model/overview.h"
#include "model/run_upgrade.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

// clang-format off
SCHEMA(run_schema, Run,
       REQUIRED(Run, format), FIELD(Run, version), FIELD(Run, job),
       FIELD(Run, command), FIELD(Run, environment, FEW), MAYBE(Run, exit_code), MAYBE(Run, signal),
       EXACT(Run, elapsed_s), EXACT(Run, user_s), EXACT(Run, kernel_s),
       MAP(Run, counts, count_schema), MAP(Run, metrics, metric_schema),
       LIST(Run, hot_paths, hot_path_schema, FEW), LIST(Run, runtime_work, hot_path_schema, FEW), LIST(Run, processes, process_use_schema, FEW),
       LIST(Run, findings, finding_schema, FEW), FIELD(Run, warnings), FIELD(Run, try_problem), FIELD(Run, slower),
       LIST(Run, charts, chart_schema), LIST(Run, experiments, experiment_schema),
       LIST(Run, memory_tests, memory_test_schema), OPTIONAL(Run, calibration, calibration_schema),
       OPTIONAL(Run, machine, machine_schema),
       OPTIONAL(Run, counting, counting_schema),
       OPTIONAL(Run, comparison, comparison_schema),
       OPTIONAL(Run, profile, profile_schema),
       OPTIONAL(Run, report, overview_schema),
       OPTIONAL(Run, annotation, annotation_schema),
       OPTIONAL(Run, branch_profile, branch_profile_schema),
       OPTIONAL(Run, access_profile, access_profile_schema),
       OPTIONAL(Run, contention, contention_schema),
       OPTIONAL(Run, capture, capture_schema),
       OPTIONAL(Run, off_cpu, off_cpu_schema),
       OPTIONAL(Run, counter_check, counter_check_schema),
       OPTIONAL(Run, call_tree, call_tree_schema));
// clang-format on

/* Any other variable may hold a secret. */
static const char *const speed_variables[] = {
    "LANG",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LD_PRELOAD",
    "LD_BIND_NOW",
    "GLIBC_TUNABLES",
    "MALLOC_ARENA_MAX",
    "OMP_NUM_THREADS",
    "OMP_PROC_BIND",
    "OMP_PLACES",
    "OMP_WAIT_POLICY",
    "GOMAXPROCS",
    "GOGC",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
};

Run *run_create(const char *job) {
    Run *run = schema_create(&run_schema);
    run->format = RUN_FORMAT;
    run->version = g_strdup(CPUWHY_VERSION);
    run->job = g_strdup(job);
    return run;
}

void run_destroy(Run *run) {
    schema_destroy(&run_schema, run);
}

void run_set_command(Run *run, char *const *words) {
    for (; *words; words++) g_ptr_array_add(run->command, g_strdup(*words));
    secrets_mask_words(run->command);
    for (size_t i = 0; i < G_N_ELEMENTS(speed_variables); i++) {
        const char *value = g_getenv(speed_variables[i]);
        if (value) texts_add(run->environment, "%s=%s", speed_variables[i], value);
    }
}

void run_set_status(Run *run, int wait_status) {
    run->exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : UNKNOWN;
    run->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : UNKNOWN;
}

char *run_to_text(const Run *run) {
    json_t *json = schema_to_json(&run_schema, run);
    char *body = json_dumps(json, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    char *text = g_strconcat(body, "\n", NULL);
    free(body);
    json_decref(json);
    return text;
}

static Run *run_from_json(json_t *json, GError **error) {
    const int64_t format = json_integer_value(json_object_get(json, "format"));
    if (format < 1) {
        fail(error, "not a cpuwhy document: it has no \"format\" number");
    } else if (format > RUN_FORMAT) {
        fail(error, "saved by a newer cpuwhy in format %" PRId64 "; this one reads up to format %d", format,
             RUN_FORMAT);
    } else {
        Run *run = schema_from_json(&run_schema, json, error);
        if (run) return run_upgrade(run, json);
        g_prefix_error(error, "damaged document: ");
    }
    return NULL;
}

Run *run_from_text(const char *text, size_t length, GError **error) {
    if (length > RUN_MAX_BYTES) {
        fail(error, "a document may have at most %" PRId64 " MiB", RUN_MAX_BYTES / MIB);
        return NULL;
    }
    json_auto_t *json = json_from_text(text, length, error);
    return json ? run_from_json(json, error) : NULL;
}
