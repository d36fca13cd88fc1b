#include "linux/memory.h"

#include "linux/sysroot.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

size_t memory_read(pid_t tid, uint64_t address, void *bytes, size_t count) {
    const struct iovec here = {bytes, count}, there = {(void *)address, count};
    const ssize_t moved = process_vm_readv(tid, &here, 1, &there, 1, 0);
    return MAX(moved, 0);
}

bool memory_gather(pid_t tid, const uint64_t *addresses, size_t count, size_t each, void *bytes) {
    const struct iovec here = {bytes, count * each};
    struct iovec there[IOV_MAX];
    if (count > IOV_MAX) return false;
    for (size_t i = 0; i < count; i++) there[i] = (struct iovec){(void *)addresses[i], each};
    return process_vm_readv(tid, &here, 1, there, count, 0) == (ssize_t)here.iov_len;
}

size_t memory_write(pid_t tid, uint64_t address, const void *bytes, size_t count) {
    const struct iovec here = {(void *)bytes, count}, there = {(void *)address, count};
    const ssize_t moved = process_vm_writev(tid, &here, 1, &there, 1, 0);
    return MAX(moved, 0);
}

int pagemap_open(pid_t tid) {
    g_autofree char *path = sysroot_path("/proc/%d/pagemap", tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static PageState state_of(uint64_t entry) {
    return entry >> 63 ? PAGE_RESIDENT : entry >> 62 ? PAGE_SWAPPED : PAGE_UNTOUCHED;
}

size_t pagemap_run(int pagemap, uint64_t address, size_t count, PageState *state) {
    *state = PAGE_RESIDENT;
    if (pagemap < 0 || !count) return count;
    uint64_t entries[64];
    const uint64_t page_bytes = getpagesize(), first = address / page_bytes;
    const size_t wanted = MIN((address % page_bytes + count - 1) / page_bytes + 1, G_N_ELEMENTS(entries));
    const ssize_t bytes = pread(pagemap, entries, wanted * sizeof *entries, (off_t)(first * sizeof *entries));
    if (bytes < (ssize_t)sizeof *entries) return 0;
    size_t pages = 1;
    *state = state_of(entries[0]);
    while (pages < bytes / sizeof *entries && state_of(entries[pages]) == *state) pages++;
    return MIN(count, (first + pages) * page_bytes - address);
}

size_t memory_read_resident(pid_t tid, int pagemap, uint64_t address, void *bytes, size_t count) {
    size_t filled = 0;
    PageState state;
    for (size_t at = 0, run; (run = pagemap_run(pagemap, address + at, count - at, &state)); at += run) {
        if (state != PAGE_RESIDENT) continue;
        const size_t moved = memory_read(tid, address + at, (char *)bytes + at, run);
        if (moved) memset((char *)bytes + filled, 0, at - filled), filled = at + moved;
        if (moved < run) break;
    }
    return filled;
}

bool memory_is_safe_to_read(const Mapping *mapping) {
    static const char *const plain_memory[] = {"/dev/shm/", "/dev/zero", "/dev/hugepages/"};
    if (!mapping || !(mapping->protection & PROT_READ)) return false;
    for (size_t i = 0; i < G_N_ELEMENTS(plain_memory); i++)
        if (g_str_has_prefix(mapping->path, plain_memory[i])) return true;
    return !g_str_has_prefix(mapping->path, "/dev/") && !g_str_has_prefix(mapping->path, "/sys/") &&
           !g_str_has_prefix(mapping->path, "anon_inode:");
}

static bool heads_mapping_of(const char *line, uint64_t address) {
    char *end;
    const uint64_t start = g_ascii_strtoull(line, &end, 16);
    return *end == '-' && address >= start && address < g_ascii_strtoull(end + 1, NULL, 16);
}

double memory_huge_share(const char *smaps, uint64_t address) {
    const char *entry = smaps;
    while (entry && !heads_mapping_of(entry, address))
        if ((entry = strchr(entry, '\n'))) entry++;
    if (keyed_integer(entry, "KernelPageSize") >= 2048) return 1;
    const double resident = keyed_integer(entry, "Rss");
    const double huge = MAX(keyed_integer(entry, "AnonHugePages"), 0) + MAX(keyed_integer(entry, "ShmemPmdMapped"), 0) +
                        MAX(keyed_integer(entry, "FilePmdMapped"), 0);
    return resident > 0 ? huge / resident : NAN;
}

int memory_node_of_page(pid_t pid, uint64_t address) {
    int node = -1; /* with no nodes to move to, move_pages only reports */
    return syscall(SYS_move_pages, pid, 1, &address, NULL, &node, 0) == 0 && node >= 0 ? node : -1;
}

int memory_node_of_cpu(int cpu) {
    g_autoptr(GPtrArray) names = sysroot_list("/sys/devices/system/cpu/cpu%d", cpu);
    int node;
    FOR_EACH (const char, name, names)
        if (sscanf(name, "node%d", &node) == 1) return node;
    return -1;
}
