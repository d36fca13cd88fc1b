#include "symbols/source_file.h"

#include "linux/rooted.h"
#include "linux/sysroot.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ROOTS = 64 }; /* each takes a descriptor, and keeps a file system busy */

/* Mount namespaces may share a root directory, and a chroot stays in its namespace. */
typedef struct {
    ino_t namespace, inode;
    dev_t device;
} RootIdentity;

struct SourceRoot {
    RootIdentity identity;
    int directory;
};

static void root_destroy(void *root) {
    close(((SourceRoot *)root)->directory);
    g_free(root);
}

GPtrArray *source_roots_create(void) {
    return g_ptr_array_new_with_free_func(root_destroy);
}

static RootIdentity identity_of(pid_t pid) {
    g_autofree char *mounts = sysroot_path("/proc/%d/ns/mnt", pid), *root = sysroot_path("/proc/%d/root", pid);
    struct stat namespace, directory;
    if (stat(mounts, &namespace) != 0 || stat(root, &directory) != 0) return (RootIdentity){0};
    return (RootIdentity){namespace.st_ino, directory.st_ino, directory.st_dev};
}

static bool are_same(RootIdentity a, RootIdentity b) {
    return a.namespace == b.namespace && a.inode == b.inode && a.device == b.device;
}

const SourceRoot *source_root_of(GPtrArray *roots, pid_t pid) {
    SourceRoot found = {identity_of(pid)};
    if (!found.identity.namespace || are_same(found.identity, identity_of(getpid()))) return NULL;
    FOR_EACH (const SourceRoot, root, roots)
        if (are_same(root->identity, found.identity)) return root;
    g_autofree char *path = sysroot_path("/proc/%d/root", pid);
    if (roots->len == MOST_ROOTS || (found.directory = open(path, O_PATH | O_CLOEXEC)) < 0) return NULL;
    g_ptr_array_add(roots, g_memdup2(&found, sizeof found));
    return roots->pdata[roots->len - 1];
}

static int if_regular(int file) {
    struct stat status;
    if (file < 0 || (fstat(file, &status) == 0 && S_ISREG(status.st_mode))) return file;
    close(file);
    return -1;
}

int source_file_open(const SourceRoot *root, const char *path) {
    const int inside = root ? if_regular(open_in_root(root->directory, path)) : -1;
    if (inside >= 0 || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) return inside;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}
