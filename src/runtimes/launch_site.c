#include "runtimes/launch_site.h"

#include "symbols/source_code.h"

enum { MOST_SITE_FRAMES = 32, MOST_COMMANDS = 256, MOST_ANCESTORS = 16 };

/* Most commands are over before their script is next seen waiting. Such a one gets the site at which its namesake was
 * last seen, and so each site gets them in proportion to its time. */
typedef struct {
    GHashTable *by_command; /* GBytes of frames, by name */
    GBytes *latest;
} Launcher;

static void launcher_clear(void *item) {
    Launcher *launcher = item;
    g_clear_pointer(&launcher->by_command, g_hash_table_unref);
    g_bytes_unref(launcher->latest);
}

static void site_clear(void *site) {
    g_bytes_unref(*(GBytes **)site);
}

static const StateKind launcher_kind = {sizeof(Launcher), launcher_clear};
static const StateKind site_kind = {sizeof(GBytes *), site_clear}; /* with the first thread, to outlast an exec */

static GBytes **site_held_by(const Process *process) {
    Thread *first = program_find_thread(process->program, process->pid);
    return first ? thread_state(first, &site_kind) : NULL;
}

static GBytes *source_frames_of(const StackWalk *walk) {
    uint64_t frames[MOST_SITE_FRAMES];
    size_t depth = 0;
    for (size_t i = 0; i < walk->depth && depth < G_N_ELEMENTS(frames); i++)
        if (address_is_source(walk->frames[i])) frames[depth++] = walk->frames[i];
    return depth ? g_bytes_new(frames, depth * sizeof *frames) : NULL;
}

void launch_site_note(Process *parent, const StackWalk *walk) {
    g_autoptr(GBytes) site = source_frames_of(walk);
    if (!site) return;
    Launcher *launcher = process_state(parent, &launcher_kind);
    if (!launcher->by_command)
        launcher->by_command = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_bytes_unref(launcher->latest);
    launcher->latest = g_bytes_ref(site);
    FOR_EACH_VALUE (const Process, child, parent->program->processes) {
        GBytes **held = child->parent == parent->pid ? site_held_by(child) : NULL;
        if (!held || *held) continue;
        *held = g_bytes_ref(site);
        if (g_hash_table_size(launcher->by_command) >= MOST_COMMANDS) g_hash_table_remove_all(launcher->by_command);
        g_hash_table_insert(launcher->by_command, g_strdup(process_name(child)), g_bytes_ref(site));
    }
}

static GBytes *site_of(const Process *process) {
    Process *parent;
    for (int i = 0; i < MOST_ANCESTORS && (parent = program_find_process(process->program, process->parent));
         i++, process = parent) {
        GBytes **held = site_held_by(process);
        const Launcher *launcher = process_state(parent, &launcher_kind);
        if (held && *held) return *held;
        if (launcher->latest)
            return g_hash_table_lookup(launcher->by_command, process_name(process)) ?: launcher->latest;
    }
    return NULL;
}

void launch_site_add(Process *process, StackWalk *walk) {
    g_autoptr(GBytes) own = process->only_forked ? source_frames_of(walk) : NULL; /* a fork has its parent's frames */
    GBytes *site = own ? NULL : site_of(process);
    size_t bytes = 0;
    const uint64_t *frames = site ? g_bytes_get_data(site, &bytes) : NULL;
    if (!frames) return;
    walk->depth = MIN(walk->depth, walk->capacity - MOST_SITE_FRAMES - 1);
    walk_add(walk,
             modules_add_source(process->program->modules, COMMAND_MODULE, &(SourceFrame){process_name(process)}));
    for (size_t i = 0; i < bytes / sizeof *frames; i++) walk_add(walk, frames[i]);
}
