#include "machine/invoker.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

struct Invoker {
    uid_t user;
    gid_t group;
    char *name, *home; /* NULL for a user with no account */
};

static bool parse_id(const char *text, guint64 *id) {
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, id, NULL);
}

bool invoker_find(Invoker **invoker, GError **error) {
    const char *number = g_getenv("SUDO_UID") ?: g_getenv("PKEXEC_UID"), *name = g_getenv("DOAS_USER");
    *invoker = NULL;
    if (geteuid() != 0 || (!number && !name)) return true;
    guint64 user = 0, group = 0;
    const bool numbered = parse_id(number, &user), grouped = parse_id(g_getenv("SUDO_GID"), &group);
    const struct passwd *account = numbered ? getpwuid(user) : number ? NULL : getpwnam(name);
    if (!account && !(numbered && grouped))
        return fail(error, "cannot tell who user '%s' is, and will not run the program as root", number ?: name);
    *invoker = g_new0(Invoker, 1);
    (*invoker)->user = account ? account->pw_uid : user;
    (*invoker)->group = grouped ? group : account->pw_gid;
    (*invoker)->name = g_strdup(account ? account->pw_name : NULL);
    (*invoker)->home = g_strdup(account ? account->pw_dir : NULL);
    return true;
}

void invoker_destroy(Invoker *invoker) {
    g_free(invoker->name);
    g_free(invoker->home);
    g_free(invoker);
}

int invoker_become(void *context) {
    const Invoker *invoker = context;
    if (!invoker) return 0;
    if ((invoker->name ? initgroups(invoker->name, invoker->group) : setgroups(0, NULL)) != 0 ||
        setgid(invoker->group) != 0 || setuid(invoker->user) != 0)
        return errno;
    if (!invoker->name) return 0;
    setenv("USER", invoker->name, true);
    setenv("LOGNAME", invoker->name, true);
    setenv("HOME", invoker->home, true);
    return 0;
}
