#include "linux/descriptors.h"

#include "linux/sysroot.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_INHERITED = 256 };

static int inherited[MOST_INHERITED];
static size_t inherited_count;

void descriptors_note_inherited(void) {
    g_autoptr(GPtrArray) names = sysroot_list("/proc/self/fd");
    inherited_count = 0;
    FOR_EACH (const char, name, names) {
        const int descriptor = (int)g_ascii_strtoll(name, NULL, 10);
        if (descriptor != STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0 && inherited_count < MOST_INHERITED)
            inherited[inherited_count++] = descriptor;
    }
}

void descriptors_keep(int descriptor) {
    for (size_t i = inherited_count; i--;)
        if (inherited[i] == descriptor) inherited[i] = inherited[--inherited_count];
}

void descriptors_keep_path(const char *path) {
    struct stat named, held;
    if (!path || stat(path, &named) != 0) return;
    for (size_t i = inherited_count; i--;)
        if (fstat(inherited[i], &held) == 0 && held.st_dev == named.st_dev && held.st_ino == named.st_ino)
            descriptors_keep(inherited[i]);
}

int descriptor_of_nothing(void) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    return nothing >= 0 ? nothing : memfd_create("null", MFD_CLOEXEC);
}

/* The standard ones stay taken, or the next file to be opened would become one of them. */
void descriptors_hand_over(void) {
    const int nothing = descriptor_of_nothing();
    while (inherited_count) {
        const int descriptor = inherited[--inherited_count];
        if (descriptor > STDERR_FILENO || dup2(nothing, descriptor) < 0) close(descriptor);
    }
    close(nothing);
}

/* close_range came with Linux 5.9. */
__attribute__((no_sanitize_address)) static void close_between(int first, int last) {
    struct rlimit limit = {0};
    if (first > last || syscall(SYS_close_range, first, last, 0) == 0) return;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (int descriptor = first; descriptor <= last && (rlim_t)descriptor < limit.rlim_cur; descriptor++)
        close(descriptor);
}

__attribute__((no_sanitize_address)) void descriptors_close_others(int kept, int also_kept) {
    const int low = MIN(kept, also_kept), high = MAX(kept, also_kept);
    close_between(0, low - 1);
    close_between(low + 1, high - 1);
    close_between(high + 1, G_MAXINT);
}
