#include "jobs/tune.h"

#include "diagnose/machine/settings.h"
#include "diagnose/machine/surroundings.h"
#include "jobs/surroundings.h"
#include "linux/child.h"
#include "linux/descriptors.h"
#include "linux/signal_forwarding.h"
#include "linux/sysroot.h"
#include "machine/describe.h"
#include "machine/invoker.h"
#include "machine/journal.h"
#include "machine/snapshot.h"
#include "machine/tuning.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static void do_nothing(int number G_GNUC_UNUSED) {}

/* Forwarding covers only the program's life. Unlike ignoring or blocking a signal, catching
 * it does not outlast the program's exec. */
static void survive_signals(void) {
    static const int fatal[] = {SIGINT,  SIGQUIT, SIGTERM,   SIGHUP,  SIGUSR1, SIGUSR2, SIGALRM,  SIGPIPE,
                                SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGPWR,  SIGIO,   SIGSTKFLT};
    const struct sigaction catching = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
        struct sigaction old;
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL) sigaction(fatal[i], &catching, NULL);
    }
}

static bool is_privileged(void) {
    return !sysroot_is_host() || geteuid() == 0;
}

static void skip_files(GPtrArray *changes, const char *reason) {
    FOR_EACH (Change, change, changes)
        if (change->path) change_skip(change, reason);
}

static void pin(GPtrArray *changes, pid_t program) {
    FOR_EACH (Change, change, changes) {
        if (change->path || change->state != CHANGE_PLANNED) continue;
        g_autoptr(Cpus) cpus = cpus_from_list(change->after);
        if (!sysroot_is_host())
            change_skip(change, "a snapshot's CPUs are not this machine's");
        else if (affinity_set(program, cpus))
            change->state = CHANGE_MADE;
        else
            change_skip(change, g_strerror(errno));
    }
}

/* What the goal still finds wrong with the tuned machine is beyond tune: a boot option, or the battery. */
static void warn_of_the_rest(Run *run, Goal goal) {
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(finding_schema.destroy);
    judge_settings(run->machine, goal, findings);
    FOR_EACH (const Finding, finding, findings)
        if (!g_str_equal(finding->cause, "smt-contention")) /* warn_of_surroundings tells that one */
            texts_add(run->warnings, "Not tuned: %s. Fix: %s", finding_title(finding),
                      finding->advice ?: "see cpuwhy check");
    if (g_strcmp0(machine_setting(run->machine, "irqbalance"), "on") == 0 && goal != GOAL_THROUGHPUT)
        texts_add(run->warnings, "irqbalance is running, and may have moved interrupts back.");
    warn_of_surroundings(run);
}

static bool run_program(Child *child, Run *run, Goal goal, GError **error) {
    surroundings_describe(run, child->pid);
    Surroundings *surroundings = surroundings_begin(run, child->pid);
    const bool interrupted = signals_interrupted();
    if (interrupted) child_abandon(child);
    const bool started =
        interrupted ? fail(error, "interrupted before %s started", child->name) : child_release(child, error);
    descriptors_hand_over();
    child_wait(child, INFINITY);
    surroundings_end(surroundings, run);
    if (interrupted) child->status = 0;
    if (!started) return false;
    child_account(child, run);
    warn_of_the_rest(run, goal);
    return true;
}

static bool run_tuned(Journal *journal, GPtrArray *changes, Goal goal, char *const *words, Run *run, int *status,
                      GError **error) {
    Child child;
    g_autoptr(Invoker) invoker = NULL;
    survive_signals();
    if (!invoker_find(&invoker, error) || !child_prepare(&child, words, invoker_become, invoker, error)) return false;
    if (journal && !journal_apply(journal, changes, error)) {
        child_abandon(&child);
        return false;
    }
    pin(changes, child.pid);
    run_set_command(run, words);
    g_autoptr(GError) failure = NULL;
    const bool ran = run_program(&child, run, goal, &failure);
    const bool restored = !journal || journal_restore(journal, changes, error);
    *status = restored ? child.status : 0; /* settings left changed outweigh the program's status */
    if (!ran && restored) g_propagate_error(error, g_steal_pointer(&failure));
    return ran && restored;
}

static void hand_over(GPtrArray *changes, Run *run) {
    if (!run->machine) return;
    g_ptr_array_unref(run->machine->changes);
    run->machine->changes = g_ptr_array_ref(changes);
}

static bool reset(const TuneRequest *request, Run *run, GError **error) {
    if (!is_privileged()) return fail(error, "only root can read the journal and put settings back; use sudo");
    g_autoptr(Journal) journal = journal_open(error);
    g_autoptr(GPtrArray) changes = journal ? journal_read(journal, error) : NULL;
    if (!changes) return false;
    run->machine = schema_create(&machine_schema);
    hand_over(changes, run);
    survive_signals();
    if (!request->dry_run) return journal_restore(journal, changes, error);
    FOR_EACH (Change, change, changes) change->state = CHANGE_MADE;
    return true;
}

bool tune_job(const TuneRequest *request, char *const *words, Run *run, int *status, GError **error) {
    if (!snapshot_use(request->sysroot, error)) return false;
    if (request->reset) return reset(request, run, error);
    /* The plan is made under the lock, or it could take another tune's values for the old ones. */
    g_autoptr(Journal) journal = NULL;
    if (!request->dry_run && is_privileged() && !(journal = journal_open(error))) return false;
    if (journal && journal_is_left_over(journal))
        return fail(error, "an earlier tune did not put its settings back; run cpuwhy tune --reset");
    Machine *machine = machine_describe(0, DETAIL_FULL, NULL);
    g_autoptr(GPtrArray) changes = tuning_plan(machine, request->goal, request->cpus, error);
    if (changes && request->dry_run) run->machine = g_steal_pointer(&machine);
    schema_destroy(&machine_schema, machine);
    if (!changes) return false;
    if (!is_privileged()) skip_files(changes, "needs root");
    const bool done = request->dry_run || run_tuned(journal, changes, request->goal, words, run, status, error);
    hand_over(changes, run);
    if (run->machine && !run->machine->goal) run->machine->goal = g_strdup(goal_names[request->goal]);
    return done;
}
