#include "linux/perf.h"

#include "linux/sysroot.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int group, unsigned long flags) {
    attr->size = sizeof *attr;
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group, flags | PERF_FLAG_FD_CLOEXEC);
}

static int control_event(int event, unsigned long request, unsigned long argument) {
    return ioctl(event, request, argument);
}

static void *map_ring(int event, size_t bytes) {
    void *ring = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    return ring == MAP_FAILED ? NULL : ring;
}

static const PerfKernel real_kernel = {
    .open = open_event, .read = read, .control = control_event, .map = map_ring, .unmap = munmap, .close = close};

const PerfKernel *perf_kernel = &real_kernel;

bool perf_is_allowed(void) {
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true, .exclude_hv = true};
    const int event = perf_kernel->open(&attr, 0, -1, -1, 0);
    if (event >= 0) perf_kernel->close(event);
    return event >= 0;
}

/* The hooks stay for a second after the last event is closed. */
static void *open_an_event(void *unused) {
    perf_is_allowed();
    return unused;
}

GThread *perf_warm_up(void) {
    return g_thread_try_new("warm-up", open_an_event, NULL, NULL);
}

char *perf_refusal(int cause) {
    if (cause == ENOSYS) return g_strdup("this kernel or sandbox has no perf events");
    if (cause != EACCES && cause != EPERM) return g_strdup_printf("perf_event_open failed (%s)", g_strerror(cause));
    const int64_t paranoid = sysroot_read_integer(2, "/proc/sys/kernel/perf_event_paranoid");
    g_autofree char *status = sysroot_read("/proc/self/status");
    const bool filtered = keyed_integer(status, "Seccomp") > 0;
    if (filtered && cause == EPERM && paranoid > 2)
        return g_strdup_printf("a seccomp filter refuses perf events, and perf_event_paranoid is %" PRId64
                               " (in a container, --cap-add SYS_ADMIN allows them; so does --cap-add PERFMON after "
                               "sysctl kernel.perf_event_paranoid=2 on the host)",
                               paranoid);
    if (filtered && paranoid <= 2)
        return g_strdup("a seccomp filter refuses perf events (in a container, --cap-add PERFMON allows them)");
    if (paranoid > 2)
        return g_strdup_printf("perf_event_paranoid is %" PRId64 " (sysctl kernel.perf_event_paranoid=2 allows them)",
                               paranoid);
    return g_strdup("perf events are not permitted for this process (CAP_PERFMON allows them)");
}

/* The level above 2 is Debian's own, and its check knows nothing of CAP_PERFMON. */
const char *perf_capability(void) {
    return sysroot_read_integer(2, "/proc/sys/kernel/perf_event_paranoid") > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON";
}

void perf_allow_many_events(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}
