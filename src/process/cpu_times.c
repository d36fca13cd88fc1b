#include "process/cpu_times.h"

CpuTimes cpu_times_read(pid_t pid) {
    CpuTimes total = {0};
    g_autoptr(GArray) processes = process_tree(pid);
    for (guint i = 0; i < processes->len; i++) {
        TaskStatus status;
        Transfers transfers = {NAN, NAN, NAN, NAN};
        if (!process_status(g_array_index(processes, pid_t, i), &status)) {
            if (i == 0) return (CpuTimes){NAN, NAN, NAN, NAN, transfers};
            continue;
        }
        process_transfers(g_array_index(processes, pid_t, i), &transfers);
        total.user_s += status.user_s;
        total.kernel_s += status.kernel_s;
        total.faults += status.faults;
        transfers_add(&total.transfers, &transfers, 1);
    }
    return total;
}

CpuTimes cpu_times_of_child(const Child *child) {
    const struct rusage *usage = &child->usage;
    return (CpuTimes){.user_s = usage->ru_utime.tv_sec + usage->ru_utime.tv_usec * 1e-6,
                      .kernel_s = usage->ru_stime.tv_sec + usage->ru_stime.tv_usec * 1e-6,
                      .faults = usage->ru_minflt + usage->ru_majflt,
                      .transfers = child->transfers};
}
