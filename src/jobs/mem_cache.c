#include "jobs/mem_cache.h"

#include "linux/files.h"
#include "linux/user_folders.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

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

static char *path_for(const char *id) {
    g_autofree char *folder = cache_folder();
    return g_strdup_printf("%s/cpuwhy/calibration-%s.json", folder, id);
}

void calibration_stamp(Calibration *calibration, const Machine *machine) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    calibration->machine_id = id_of(machine);
    calibration->date = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
}

bool calibration_store(const Calibration *calibration, GError **error) {
    g_autofree char *path = path_for(calibration->machine_id), *directory = g_path_get_dirname(path);
    if (g_mkdir_with_parents(directory, 0700) != 0) return fail_errno(error, "cannot make %s", directory);
    g_autoptr(Run) run = run_create("mem");
    run->calibration = schema_copy(&calibration_schema, calibration);
    g_autofree char *text = run_to_text(run);
    HOLD_SIGNALS();
    return g_file_set_contents(path, text, -1, error); /* by renaming, so that it replaces even a pipe */
}

Calibration *calibration_load(const Machine *machine) {
    g_autofree char *id = id_of(machine), *path = path_for(id);
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > MIB) return NULL;
    g_autoptr(Run) run = file_read_run(path, NULL);
    if (!run || !run->calibration || g_strcmp0(run->calibration->machine_id, id) != 0) return NULL;
    return g_steal_pointer(&run->calibration);
}
