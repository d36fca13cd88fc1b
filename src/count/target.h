/* What is counted: threads, or CPUs, or cgroups on CPUs; and the parts that their counts are summed into. */
#pragma once

#include "machine/cpus.h"
#include "model/counts.h"

#include <sys/types.h>

typedef enum { BY_NOTHING, BY_CPU, BY_CORE, BY_SOCKET, BY_THREAD } Breakdown;

extern const char *const breakdown_names[];

typedef struct {
    pid_t thread; /* or -1 */
    int cpu;      /* or -1 */
    int cgroup;   /* a descriptor, or -1 */
    guint part;
} EventTarget;

typedef struct {
    Breakdown breakdown;
    GArray *event_targets; /* EventTarget */
    GPtrArray *parts;      /* CountedPart, with no counts */
    GArray *cgroups;       /* the descriptors */
    bool inherit;          /* whether threads and processes that start later are counted too */
} Target;

Target *target_create(Breakdown breakdown, bool inherit);
void target_destroy(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_destroy)

void target_add_thread(Target *target, pid_t thread);

/* Each thread that it has now. */
void target_add_process(Target *target, pid_t process);

/* `cgroup` is a path below /sys/fs/cgroup, or NULL for everything that runs there. */
bool target_add_cpus(Target *target, const Cpus *cpus, const char *cgroup, GError **error);

/* The rest take lists as users write them: separated by commas, or NULL for none. */

/* Its words, without the empty ones. The caller frees them. */
char **list_words(const char *list);

/* Fails on an id that is not a live process's, or thread's. */
bool target_add_tasks(Target *target, const char *list, bool whole_process, GError **error);
bool any_task_lives(const char *list, bool whole_process);

/* Such as 0-3,8; with no list, all that are online. NULL if one of them is not. */
Cpus *cpus_chosen(const char *list, GError **error);
