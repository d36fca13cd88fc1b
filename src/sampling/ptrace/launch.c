#include "sampling/ptrace/launch.h"

#include "linux/perf.h"
#include "linux/sysroot.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { YAMA_DESCENDANTS_ONLY = 1 };

static bool may_trace_anything(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, held) == 0 && held[0].effective >> CAP_SYS_PTRACE & 1;
}

bool sampled_child_prepare(Child *child, char *const *words, ChildSetup setup, void *context, Tracer *tracer,
                           GError **error) {
    *tracer = (Tracer){0};
    if (sysroot_read_integer(0, "/proc/sys/kernel/yama/ptrace_scope") != YAMA_DESCENDANTS_ONLY ||
        may_trace_anything() || perf_is_allowed())
        return child_prepare(child, words, setup, context, error);
    return tracer_start_as_parent(tracer, child, words, setup, context, error);
}
