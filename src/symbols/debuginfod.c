#include "symbols/debuginfod.h"

#include "base/secrets.h"
#include "linux/clock.h"
#include "linux/libraries.h"
#include "linux/user_folders.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_S 5.0
#define PROGRESS_BYTES (64 * KIB)

static void (*listener)(const char *message);
static bool announced, given_up;
static struct {
    double deadline_s;
    long bytes;
    bool timed_out;
} request;

void debuginfod_set_listener(void (*function)(const char *message)) {
    listener = function;
}

G_GNUC_PRINTF(1, 2) static void tell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (listener) listener(message);
}

static void give_up(const char *reason) {
    given_up = true;
    tell("going on without debuginfod: %s", reason);
}

static double patience_s(void) {
    const double chosen = g_ascii_strtod(g_getenv("DEBUGINFOD_TIMEOUT") ?: "", NULL);
    return chosen > 0 ? chosen : PATIENCE_S;
}

/* The client's own time-out is 90 s, thrice over, and does not cover connecting. Until a download starts, `done`
 * counts seconds or so. Anything but 0 ends the request. */
static int check_progress(void *client G_GNUC_UNUSED, long done, long total G_GNUC_UNUSED) {
    if (labs(done - request.bytes) >= PROGRESS_BYTES) request = (typeof(request)){now_s() + patience_s(), done};
    return request.timed_out = now_s() > request.deadline_s;
}

/* Gives a descriptor, or a negated errno. */
static int find(void *library, const char *build_id, const char *kind, char **path) {
    g_autofree char *name = g_strconcat("debuginfod_find_", kind, NULL);
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    void (*watch)(void *, typeof(check_progress) *) = dlsym(library, "debuginfod_set_progressfn");
    int (*find_kind)(void *, const char *, int, char **) = dlsym(library, name);
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin();
    if (!client) return -ENOMEM;
    request = (typeof(request)){now_s() + patience_s()};
    watch(client, check_progress);
    const int result = find_kind(client, build_id, 0, path);
    end(client);
    return result;
}

static char *cache_path(const char *build_id, const char *kind) {
    g_autofree char *home = home_folder(), *caches = cache_folder();
    g_autofree char *old = g_build_filename(home, ".debuginfod_client_cache", NULL);
    const char *chosen = g_getenv("DEBUGINFOD_CACHE_PATH") ?: access(old, F_OK) == 0 ? old : NULL;
    return chosen ? g_build_filename(chosen, build_id, kind, NULL)
                  : g_build_filename(caches, "debuginfod_client", build_id, kind, NULL);
}

static void announce(const char *servers) {
    g_autofree char *shown = g_strstrip(secrets_masked(servers));
    if (!announced) tell("asking %s for debug information; set DEBUGINFOD_URLS= to do without", shown);
    announced = true;
}

/* The client library brings in libcurl, which takes longer to load than all the rest of cpuwhy. */
static char *download(const char *servers, const char *build_id, const char *kind) {
    void *library = library_load("libdebuginfod.so.1");
    if (!library)
        return give_up(is_linked_statically() ? "the static build reads only its cache"
                                              : "its library is not installed"),
               NULL;
    announce(servers);
    char *path = NULL;
    const int result = find(library, build_id, kind, &path);
    if (result >= 0) return close(result), path;
    if (request.timed_out || result != -ENOENT) give_up(request.timed_out ? "no answer in time" : g_strerror(-result));
    return NULL;
}

char *debuginfod_fetch(const char *build_id, const char *kind) {
    const char *servers = g_getenv("DEBUGINFOD_URLS") ?: "";
    if (!build_id || !servers[strspn(servers, " ")]) return NULL;
    g_autofree char *cached = cache_path(build_id, kind);
    struct stat file;
    if (stat(cached, &file) == 0 && file.st_size > 0) return g_steal_pointer(&cached);
    char *path = given_up ? NULL : download(servers, build_id, kind);
    /* The client notes an abandoned request as "not found", with an empty file that gdb would believe too. */
    if (request.timed_out && stat(cached, &file) == 0 && file.st_size == 0) unlink(cached);
    request.timed_out = false;
    return path;
}
