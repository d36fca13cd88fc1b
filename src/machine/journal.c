#include "machine/journal.h"

#include "linux/files.h"
#include "linux/sysroot.h"
#include "machine/paths.h"
#include "machine/pinned_threads.h"
#include "machine/text.h"
#include "machine/tuning.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY "/run/cpuwhy"
#define JOURNAL DIRECTORY "/tune.json"
#define RUNNING DIRECTORY "/running" /* its lock tells every user that a tune is alive */

struct Journal {
    int lock, running;
    char *path;
    GPtrArray *threads; /* PinnedThread */
};

typedef struct {
    GPtrArray *changes, *threads;
} Entries;

SCHEMA(journal_entries_schema, Entries, LIST(Entries, changes, change_schema),
       LIST(Entries, threads, pinned_thread_schema));

static bool make_directory(const char *inner, mode_t mode, GError **error) {
    g_autofree char *path = sysroot_path("%s", inner);
    if (mkdir(path, mode) != 0 && errno != EEXIST) return fail_errno(error, "cannot make %s for the journal", path);
    return path_is_inside(inner) || fail(error, "%s leads out of the snapshot", path);
}

/* Root writes whatever the journal says, so nobody else may have a hand in it. */
static bool lock_directory(int directory, const char *path, GError **error) {
    struct stat status;
    if (directory < 0 || fstat(directory, &status) != 0) return fail_errno(error, "cannot open %s", path);
    if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return fail(error, "%s must belong to this user, and be writable by no other", path);
    if (flock(directory, LOCK_EX | LOCK_NB) == 0) return true;
    return errno == EWOULDBLOCK ? fail(error, "another cpuwhy tune is running")
                                : fail_errno(error, "cannot lock %s", path);
}

/* Others may look for the two files by name, but cannot open the directory to take its lock. */
static void show_running(Journal *journal) {
    fchmod(journal->lock, 0711);
    unlinkat(journal->lock, basename(RUNNING), 0);
    journal->running = openat(journal->lock, basename(RUNNING), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    fcntl(journal->running, F_SETLK, &(struct flock){.l_type = F_WRLCK});
    fchmod(journal->running, 0644);
}

Journal *journal_open(GError **error) {
    if (!make_directory("/run", 0755, error) || !make_directory(DIRECTORY, 0700, error)) return NULL;
    g_autofree char *directory = sysroot_path(DIRECTORY);
    g_autoptr(Journal) journal = g_new(Journal, 1);
    *journal = (Journal){open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), -1, sysroot_path(JOURNAL),
                         g_ptr_array_new_with_free_func(pinned_thread_schema.destroy)};
    if (!lock_directory(journal->lock, directory, error)) return NULL;
    show_running(journal);
    return g_steal_pointer(&journal);
}

void journal_close(Journal *journal) {
    if (journal->running >= 0) {
        unlinkat(journal->lock, basename(RUNNING), 0);
        close(journal->running);
    }
    if (journal->lock >= 0) close(journal->lock);
    g_ptr_array_unref(journal->threads);
    g_free(journal->path);
    g_free(journal);
}

bool journal_is_abandoned(void) {
    g_autofree char *journal = sysroot_path(JOURNAL), *running = sysroot_path(RUNNING);
    if (access(journal, F_OK) != 0) return false;
    struct flock lock = {.l_type = F_RDLCK};
    const int file = open(running, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool held = file >= 0 && fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (file >= 0) close(file);
    return !held;
}

bool journal_is_left_over(const Journal *journal) {
    return access(journal->path, F_OK) == 0;
}

static bool is_kernel_file(const char *path) {
    return path && (g_str_has_prefix(path, "/sys/") || g_str_has_prefix(path, "/proc/")) && !strstr(path, "..");
}

GPtrArray *journal_read(const Journal *journal, GError **error) {
    if (!journal_is_left_over(journal)) return g_ptr_array_new();
    g_autoptr(GString) text = file_read_document(journal->path, NULL);
    json_t *json = text ? json_from_text(text->str, text->len, NULL) : NULL;
    Entries *entries = json ? schema_from_json(&journal_entries_schema, json, NULL) : NULL;
    g_autoptr(GPtrArray) changes = entries ? g_ptr_array_ref(entries->changes) : NULL;
    while (entries && entries->threads->len)
        g_ptr_array_add(journal->threads, g_ptr_array_steal_index_fast(entries->threads, 0));
    schema_destroy(&journal_entries_schema, entries);
    json_decref(json);
    bool sound = changes;
    for (guint i = 0; sound && i < changes->len; i++) sound = is_kernel_file(((Change *)changes->pdata[i])->path);
    if (sound) return g_steal_pointer(&changes);
    fail(error, "%s is damaged; set the values in it by hand, or reboot, and remove it", journal->path);
    return NULL;
}

static bool is_pending(const Change *change) {
    return change->path && change->state == CHANGE_PLANNED;
}

static bool record(const Journal *journal, const GPtrArray *changes, GError **error) {
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    bool takes_cpus = false;
    FOR_EACH (Change, change, changes) {
        if (is_pending(change)) g_ptr_array_add(pending, change);
        takes_cpus |= is_pending(change) && g_str_equal(change->setting, TUNING_SIBLINGS);
    }
    if (takes_cpus) pinned_threads_find(journal->threads);
    json_t *json = schema_to_json(&journal_entries_schema, &(Entries){pending, journal->threads});
    g_autofree char *text = json_dumps(json, JSON_INDENT(1));
    json_decref(json);
    return g_file_set_contents_full(journal->path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

/* In one write, as the kernel needs it. Sets errno. */
static bool write_value(const char *inner, const char *value) {
    g_autofree char *path = sysroot_path("%s", inner);
    g_autofree char *line = g_strconcat(value, "\n", NULL);
    errno = ENOENT;
    const int file = path_is_inside(inner) ? open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0) return false;
    errno = EIO; /* stands for a short write */
    const bool whole = write(file, line, strlen(line)) == (ssize_t)strlen(line);
    const int cause = errno;
    close(file);
    errno = cause;
    return whole;
}

bool journal_apply(const Journal *journal, GPtrArray *changes, GError **error) {
    if (!record(journal, changes, error)) return false;
    const Change *failed = NULL;
    FOR_EACH (Change, change, changes) {
        if (!is_pending(change)) continue;
        if (failed && g_str_equal(failed->setting, change->setting)) {
            change_skip(change, failed->reason);
        } else if (write_value(change->path, change->after)) {
            change->state = CHANGE_MADE;
        } else {
            const int cause = errno;
            const bool is_interrupt = g_str_equal(change->setting, TUNING_INTERRUPTS);
            const bool is_managed = is_interrupt && (cause == EIO || cause == EPERM);
            change_skip(change, is_managed ? "the kernel places these itself" : g_strerror(cause));
            failed = is_interrupt ? NULL : change;
        }
    }
    return true;
}

static bool holds_old_value(const Change *change) {
    g_autofree char *now = sysroot_read("%s", change->path);
    return g_strcmp0(now, change->before) == 0;
}

/* A file that reads "always [madvise] never" takes only the one word. An interrupt's file goes with its device. */
static bool undo(const Change *change) {
    g_autofree char *word = text_selected(change->before);
    return write_value(change->path, change->before) || write_value(change->path, word) ||
           (errno == ENOENT && g_str_equal(change->setting, TUNING_INTERRUPTS));
}

/* Goes by what each file holds, not by the change's state: a write that failed may still have done damage, and after a
 * kill nobody knows how far it had got. */
static int undo_all(GPtrArray *changes) {
    int stuck = 0;
    for (guint i = changes->len; i-- > 0;) {
        Change *change = changes->pdata[i];
        if (!change->path) continue;
        if (holds_old_value(change) || undo(change)) {
            if (change->state != CHANGE_SKIPPED) change->state = CHANGE_RESTORED;
            continue;
        }
        g_free(change->reason);
        change->reason = g_strdup(g_strerror(errno));
        change->state = CHANGE_STUCK;
        stuck++;
    }
    return stuck;
}

/* Twice, because putting one setting back can move another, or be what lets it move. */
bool journal_restore(const Journal *journal, GPtrArray *changes, GError **error) {
    undo_all(changes);
    const int stuck = undo_all(changes);
    pinned_threads_restore(journal->threads, changes);
    if (stuck) return fail(error, "%d of the changes could not be undone; cpuwhy tune --reset tries again", stuck);
    return unlink(journal->path) == 0 || errno == ENOENT || fail_errno(error, "cannot remove %s", journal->path);
}
