#include "linux/user_folders.h"

#include <glib.h>
#include <pwd.h>
#include <unistd.h>

char *home_folder(void) {
    const char *home = g_getenv("HOME");
    const struct passwd *account = home ? NULL : getpwuid(getuid());
    return g_strdup(home ?: account ? account->pw_dir : "/");
}

char *cache_folder(void) {
    const char *chosen = g_getenv("XDG_CACHE_HOME");
    g_autofree char *home = home_folder();
    return chosen && *chosen ? g_strdup(chosen) : g_build_filename(home, ".cache", NULL);
}
