/* Targets that notice a change in what they inherit. */
#include "target.h"

#include <dirent.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static void print_digest_of(int input) {
    static unsigned char buffer[1 << 16];
    uint64_t total = 0, sum = 0;
    for (ssize_t bytes; (bytes = read(input, buffer, sizeof buffer)) != 0;) {
        REQUIRE(bytes > 0);
        for (ssize_t i = 0; i < bytes; i++) sum += buffer[i] * ++total;
    }
    printf("%" PRIu64 " bytes, sum %016" PRIx64 "\n", total, sum);
}

void read_input(void) {
    print_work(30000);
    print_digest_of(STDIN_FILENO);
    print_work(30000);
}

static void print_descriptors(void) {
    DIR *directory = opendir("/proc/self/fd");
    REQUIRE(directory);
    for (struct dirent *entry; (entry = readdir(directory));) {
        struct stat file;
        if (entry->d_name[0] == '.') continue;
        REQUIRE(fstatat(dirfd(directory), entry->d_name, &file, 0) == 0);
        printf("descriptor %s, type %o\n", entry->d_name, file.st_mode & S_IFMT);
    }
    closedir(directory);
}

static void print_limits(void) {
    cpu_set_t cpus;
    REQUIRE(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus)) printf("may use CPU %d\n", cpu);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        REQUIRE(getrlimit(resource, &limit) == 0);
        printf("limit %d: %lu of %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    }
    printf("nice %d, policy %d\n", getpriority(PRIO_PROCESS, 0), sched_getscheduler(0));
}

void inherited_state(void) {
    print_work(60000);
    print_descriptors();
    print_limits();
    print_signal_state();
    for (char **variable = environ; *variable; variable++) puts(*variable);
    char directory[4096];
    REQUIRE(getcwd(directory, sizeof directory));
    printf("in %s, umask %o, personality %#x\n", directory, umask(0), personality(0xffffffff));
    printf("no_new_privs %d\n", prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L));
    printf("in the session's first process group: %d\n", getpgrp() == getsid(0));
}

/* Lets the harness check that without-perf does its job. */
void open_perf_event(void) {
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE, .size = sizeof clock, .exclude_kernel = 1};
    puts(syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0L) < 0 ? strerrorname_np(errno) : "opened");
}
