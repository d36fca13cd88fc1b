#include "profile/processes.h"

#include "base/secrets.h"
#include "linux/clock.h"

#include <string.h>

#define NOTABLE_PART 0.03 /* of the CPU time, for one of several like processes to be named */

enum { MOST_NAMED = 5, MOST_GROUPS = 1024, MOST_REPORTED = 64, LONGEST_ARGUMENT = 40 };

typedef struct {
    char name[sizeof((Thread *)0)->name];
    char *label;   /* NULL until its command line is read */
    bool executed; /* as opposed to merely forked */
    double start_s, end_s, cpu_s, pipe_s;
} Tallied;

struct ProcessTally {
    const Program *program;
    double start_s;
    GHashTable *live;   /* Tallied, by id */
    GPtrArray *longest; /* Tallied: of those that have ended */
    GHashTable *groups; /* ProcessUse, by name: the rest of those */
};

static void tallied_destroy(void *item) {
    g_free(((Tallied *)item)->label);
    g_free(item);
}

static GHashTable *groups_create(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, process_use_schema.destroy);
}

ProcessTally *process_tally_create(const Program *program) {
    const ProcessTally tally = {program, .live = g_hash_table_new_full(NULL, NULL, NULL, tallied_destroy),
                                .longest = g_ptr_array_new_with_free_func(tallied_destroy), .groups = groups_create()};
    return g_memdup2(&tally, sizeof tally);
}

void process_tally_destroy(ProcessTally *tally) {
    g_hash_table_unref(tally->live);
    g_ptr_array_unref(tally->longest);
    g_hash_table_unref(tally->groups);
    g_free(tally);
}

void process_tally_start(ProcessTally *tally, double start_s) {
    tally->start_s = start_s;
    g_ptr_array_set_size(tally->longest, 0);
    g_hash_table_remove_all(tally->groups);
}

static Tallied *tallied_of(const ProcessTally *tally, pid_t pid) {
    Tallied *tallied = g_hash_table_lookup(tally->live, GINT_TO_POINTER(pid));
    if (!tallied) g_hash_table_insert(tally->live, GINT_TO_POINTER(pid), tallied = g_new0(Tallied, 1));
    return tallied;
}

static ProcessUse use_of(const ProcessTally *tally, const Tallied *tallied, double end_s) {
    const double elapsed_s =
        fmax((tallied->end_s > 0 ? tallied->end_s : end_s) - fmax(tallied->start_s, tally->start_s), 0);
    return (ProcessUse){(char *)(*tallied->name ? tallied->name : "[unknown]"),
                        1,
                        tallied->cpu_s,
                        elapsed_s,
                        tallied->pipe_s,
                        tallied->executed};
}

static void add_to_group(GHashTable *groups, const ProcessUse *use) {
    const char *name = g_hash_table_size(groups) < MOST_GROUPS || g_hash_table_contains(groups, use->command)
                           ? use->command
                           : "[others]";
    ProcessUse *group = g_hash_table_lookup(groups, name);
    if (!group) {
        group = g_memdup2(&(ProcessUse){g_strdup(name)}, sizeof *group);
        g_hash_table_insert(groups, group->command, group);
    }
    *group = (ProcessUse){group->command,
                          group->count + use->count,
                          group->cpu_s + use->cpu_s,
                          group->elapsed_s + use->elapsed_s,
                          group->pipe_s + use->pipe_s,
                          group->executed || use->executed};
}

static int busier_first(const void *a, const void *b) {
    return larger_first((*(Tallied *const *)a)->cpu_s, (*(Tallied *const *)b)->cpu_s);
}

static void retire(ProcessTally *tally, pid_t pid, double time_s) {
    Tallied *tallied = tallied_of(tally, pid);
    g_hash_table_steal(tally->live, GINT_TO_POINTER(pid));
    tallied->end_s = time_s;
    g_ptr_array_add(tally->longest, tallied);
    g_ptr_array_sort(tally->longest, busier_first);
    if (tally->longest->len <= MOST_NAMED) return;
    const ProcessUse least = use_of(tally, tally->longest->pdata[MOST_NAMED], time_s);
    add_to_group(tally->groups, &least);
    g_ptr_array_set_size(tally->longest, MOST_NAMED);
}

void process_tally_follow(ProcessTally *tally, const PerfRecord *record) {
    const double time_s = record->time ? record->time * 1e-9 : now_s();
    const bool is_task = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;
    const Process *process = is_task ? program_find_process(tally->program, record->task.pid) : NULL;
    if (record->type == PERF_RECORD_FORK && process && record->task.pid != record->task.parent_pid) {
        Tallied *tallied = tallied_of(tally, process->pid);
        tallied->start_s = time_s;
        g_strlcpy(tallied->name, process_name(process), sizeof tallied->name);
    }
    if (record->type == PERF_RECORD_COMM && record->name.pid == record->name.tid) {
        Tallied *tallied = tallied_of(tally, record->name.pid);
        g_strlcpy(tallied->name, record->name.text, sizeof tallied->name);
        tallied->executed |= record->name.by_exec;
        if (record->name.by_exec) g_clear_pointer(&tallied->label, g_free);
    }
    if (record->type == PERF_RECORD_EXIT && process && process->live_threads == 1) retire(tally, process->pid, time_s);
}

void process_tally_wait(ProcessTally *tally, const WaitSample *wait) {
    Tallied *tallied = tallied_of(tally, wait->thread->process->pid);
    tallied->cpu_s += wait->note->running_ns * 1e-9;
    if (wait->note->kind == WAIT_PIPE && wait->thread->tid == wait->thread->process->pid)
        tallied->pipe_s += wait->length_ns * 1e-9;
}

static bool is_plain_word(const char *word) {
    return g_ascii_isalpha(*word) && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")];
}

/* The first that names a file, unless it is an option's value; or else a subcommand. */
static const char *telling_argument(const GPtrArray *words) {
    static const char *const with_files[] = {"-o",  "-I",  "-isystem", "-include",        "-MF", "-MD",
                                             "-MT", "-MQ", "-plugin",  "-dynamic-linker", "-cp", NULL};
    for (guint i = 1; i < words->len; i++) {
        const char *word = words->pdata[i], *name = basename(word);
        const bool is_file =
            *word != '-' && strchr(name, '.') && g_ascii_isalpha(strrchr(name, '.')[1]) && !strpbrk(word, " \t\n=:");
        if (is_file && !g_strv_contains(with_files, words->pdata[i - 1])) return name;
    }
    return words->len > 1 && is_plain_word(words->pdata[1]) ? words->pdata[1] : NULL;
}

void process_tally_sampled(ProcessTally *tally, Process *process) {
    Tallied *tallied = tallied_of(tally, process->pid);
    if (tallied->label) return;
    g_autoptr(GPtrArray) words = process_command(process->pid);
    secrets_mask_words(words);
    const char *argument = telling_argument(words);
    if (words->len)
        tallied->label =
            g_strjoin(" ", tallied->name, argument && strlen(argument) <= LONGEST_ARGUMENT ? argument : NULL, NULL);
}

static int more_used_first(const void *a, const void *b) {
    return larger_first((*(ProcessUse *const *)a)->cpu_s, (*(ProcessUse *const *)b)->cpu_s);
}

/* Workers that were forked are alike however long each ran. */
static void name_or_group(const ProcessTally *tally, GPtrArray *all, double cpu_s, double end_s, GHashTable *groups,
                          GPtrArray *uses) {
    g_ptr_array_sort(all, busier_first);
    FOR_EACH (const Tallied, tallied, all) {
        ProcessUse use = use_of(tally, tallied, end_s);
        const bool named = tallied_index < MOST_NAMED && tallied->label &&
                           !g_str_equal(tallied->label, tallied->name) && (tallied->executed || all->len == 1) &&
                           tallied->cpu_s >= NOTABLE_PART * cpu_s;
        if (named) use.command = tallied->label;
        if (named)
            g_ptr_array_add(uses, schema_copy(&process_use_schema, &use));
        else
            add_to_group(groups, &use);
    }
}

static void share_out(GPtrArray *uses, double cpu_s) {
    double count = 0;
    FOR_EACH (const ProcessUse, use, uses) count += use->count, cpu_s -= use->cpu_s;
    FOR_EACH (ProcessUse, use, uses) use->cpu_s += fmax(cpu_s, 0) * use->count / count;
}

void process_tally_report(const ProcessTally *tally, double cpu_s, double end_s, GPtrArray *uses) {
    g_autoptr(GHashTable) groups = groups_create();
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    FOR_EACH_VALUE (const ProcessUse, group, tally->groups) add_to_group(groups, group);
    FOR_EACH_VALUE (Tallied, tallied, tally->live) g_ptr_array_add(all, tallied);
    g_ptr_array_extend(all, tally->longest, NULL, NULL);
    name_or_group(tally, all, cpu_s, end_s, groups, uses);
    FOR_EACH_VALUE (const ProcessUse, group, groups) g_ptr_array_add(uses, schema_copy(&process_use_schema, group));
    share_out(uses, cpu_s);
    g_ptr_array_sort(uses, more_used_first);
    g_ptr_array_set_size(uses, MIN(uses->len, MOST_REPORTED));
}
