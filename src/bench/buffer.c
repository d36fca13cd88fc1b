#include "bench/buffer.h"

#include "base/units.h"
#include "bench/nodes.h"
#include "bench/team.h"
#include "linux/memory.h"
#include "linux/sysroot.h"
#include "machine/cgroup.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GIGANTIC_PAGE_BYTES (1024 * MIB)
#define USABLE_SHARE 0.97 /* page tables and stacks need the rest */

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static double available_bytes(void) {
    g_autofree char *text = sysroot_read("/proc/meminfo");
    const int64_t kib = keyed_integer(text, "MemAvailable");
    return kib >= 0 ? (double)kib * KIB : INFINITY;
}

/* A node has no MemAvailable of its own, but its cached files can be dropped. */
static double available_on_node(int node) {
    g_autofree char *text = node == ANY_NODE ? NULL : sysroot_read(NODE_ROOT "/node%d/meminfo", node);
    static const char *const keys[] = {" MemFree:", " Active(file):", " Inactive(file):"};
    double kib = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *line = text ? strstr(text, keys[i]) : NULL;
        if (!line) return INFINITY;
        kib += g_ascii_strtod(line + strlen(keys[i]), NULL);
    }
    return kib * KIB;
}

static double available_in_group(const char *group) {
    int64_t limit = sysroot_read_integer(UNKNOWN, "%s/memory.max", group);
    const bool unified = limit != UNKNOWN;
    if (!unified) limit = sysroot_read_integer(UNKNOWN, "%s/memory.limit_in_bytes", group);
    if (limit <= 0) return INFINITY;
    const int64_t used = sysroot_read_integer(0, "%s/memory.%s", group, unified ? "current" : "usage_in_bytes");
    g_autofree char *stat = sysroot_read("%s/memory.stat", group);
    const int64_t active = keyed_integer(stat, unified ? "active_file" : "total_active_file");
    const int64_t inactive = keyed_integer(stat, unified ? "inactive_file" : "total_inactive_file");
    return fmax(0, (double)limit - MAX(used - MAX(active, 0) - MAX(inactive, 0), 0));
}

static double available_in_cgroup(void) {
    g_autoptr(GPtrArray) lineage = cgroup_lineage(0, "memory");
    double least = INFINITY;
    FOR_EACH (const char, group, lineage) least = fmin(least, available_in_group(group));
    return least;
}

double buffer_room(int node) {
    return USABLE_SHARE * fmin(fmin(available_bytes(), available_on_node(node)), available_in_cgroup());
}

static double free_reserved_bytes(int64_t page_bytes, int node) {
    g_autofree char *place = node == ANY_NODE ? g_strdup("/sys/kernel/mm") : g_strdup_printf(NODE_ROOT "/node%d", node);
    return (double)page_bytes *
           sysroot_read_integer(0, "%s/hugepages/hugepages-%dkB/free_hugepages", place, (int)(page_bytes / KIB));
}

bool buffer_check_room(double bytes, Pages pages, int node, GError **error) {
    if (node != ANY_NODE && !node_check(node, error)) return false;
    if (pages >= PAGES_HUGE && bytes <= free_reserved_bytes(HUGE_PAGE_BYTES, node)) return true;
    if (pages == PAGES_GIGANTIC && bytes <= free_reserved_bytes(GIGANTIC_PAGE_BYTES, node)) return true;
    const double room = buffer_room(node);
    if (bytes <= room) return true;
    const Formatted needed = format_bytes(bytes), left = format_bytes(room);
    if (available_in_cgroup() <= fmin(available_bytes(), available_on_node(node)))
        return fail(error, "%s of memory is needed, and the cgroup's limit leaves %s", needed.text, left.text);
    if (node == ANY_NODE) return fail(error, "%s of memory is needed, and only %s is free", needed.text, left.text);
    return fail(error, "%s of memory is needed on node %d, and only %s is free", needed.text, node, left.text);
}

static bool bind_to_node(void *start, size_t size, int node) {
    g_autoptr(Nodes) usable = nodes_usable();
    if (node == ANY_NODE || cpus_count(usable) == 1) return true;
    enum { WORD_BITS = 8 * sizeof(long) };
    g_autofree unsigned long *mask = g_new0(unsigned long, node / WORD_BITS + 2);
    mask[node / WORD_BITS] = 1UL << node % WORD_BITS;
    return syscall(SYS_mbind, start, size, MPOL_BIND, mask, node + 2UL, 0) == 0;
}

/* Touching a reserved page that the node or the cgroup cannot supply raises SIGBUS; populating reports it. */
static bool map_reserved(Buffer *buffer, size_t page_bytes, int node) {
    const size_t size = round_up(buffer->size, page_bytes);
    if (size > free_reserved_bytes(page_bytes, node)) return false;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | __builtin_ctzl(page_bytes) << MAP_HUGE_SHIFT;
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start == MAP_FAILED) return false;
    if (!bind_to_node(start, size, node) || (madvise(start, size, MADV_POPULATE_WRITE) != 0 && errno != EINVAL)) {
        munmap(start, size);
        return false;
    }
    *buffer = (Buffer){start, buffer->size, page_bytes, .huge_share = 1, .mapping = start, .mapped = size};
    return true;
}

static void touch(void *context) {
    const Buffer *buffer = context;
    for (size_t at = 0; at < buffer->size; at += SMALL_PAGE_BYTES) ((volatile char *)buffer->bytes)[at] = 0;
}

/* Where mbind is forbidden, as in most containers, a page still lands on the node of the CPU that first touches it. */
static bool touch_from_node(Buffer *buffer, int node) {
    const int reason = errno;
    g_autoptr(Cpus) usable = team_usable_cpus();
    g_autoptr(Cpus) local = node_cpus(node, usable);
    const bool touched = cpus_call_on(cpus_first(local), touch, buffer);
    errno = reason;
    return touched;
}

/* The margins on both sides keep it from merging with a neighbour, so that smaps speaks of it alone. */
static bool map_ordinary(Buffer *buffer, bool huge, int node, GError **error) {
    const size_t size = round_up(buffer->size, huge ? HUGE_PAGE_BYTES : getpagesize());
    void *mapping = mmap(NULL, size + 2 * HUGE_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return fail_errno(error, "cannot map %s", format_bytes(size).text), false;
    buffer->mapping = mapping;
    buffer->mapped = size + 2 * HUGE_PAGE_BYTES;
    buffer->bytes = (char *)round_up((uintptr_t)mapping + 1, HUGE_PAGE_BYTES);
    if (mprotect(buffer->bytes, size, PROT_READ | PROT_WRITE) != 0)
        return fail_errno(error, "cannot map %s", format_bytes(size).text);
    madvise(buffer->bytes, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return bind_to_node(buffer->bytes, size, node) || touch_from_node(buffer, node) ||
           fail_errno(error, "cannot place memory on node %d", node);
}

Buffer *buffer_create(size_t size, Pages pages, int node, GError **error) {
    g_autoptr(Buffer) buffer = g_new0(Buffer, 1);
    buffer->size = size;
    const bool reserved = (pages == PAGES_GIGANTIC && map_reserved(buffer, GIGANTIC_PAGE_BYTES, node)) ||
                          (pages >= PAGES_HUGE && map_reserved(buffer, HUGE_PAGE_BYTES, node));
    if (!reserved && !buffer_check_room(size, PAGES_SMALL, node, error)) return NULL;
    if (!reserved && !map_ordinary(buffer, pages != PAGES_SMALL, node, error)) return NULL;
    touch(buffer);
    if (!reserved && pages != PAGES_SMALL) {
        g_autofree char *smaps = sysroot_read("/proc/self/smaps");
        buffer->huge_share = memory_huge_share(smaps, (uintptr_t)buffer->bytes);
    }
    buffer->node = memory_node_of_page(0, (uintptr_t)buffer->bytes);
    return g_steal_pointer(&buffer);
}

void buffer_destroy(Buffer *buffer) {
    if (buffer && buffer->mapping) munmap(buffer->mapping, buffer->mapped);
    g_free(buffer);
}

char *buffer_describe_pages(const Buffer *buffer) {
    if (buffer->reserved_page_bytes)
        return g_strdup_printf("reserved %s pages", format_bytes(buffer->reserved_page_bytes).text);
    if (isnan(buffer->huge_share)) return g_strdup("pages of unknown size");
    if (buffer->huge_share == 0) return g_strdup_printf("%s pages", format_bytes(getpagesize()).text);
    if (buffer->huge_share >= 0.995) return g_strdup("transparent huge pages");
    return g_strdup_printf("transparent huge pages for %.0f%% of the buffer", 100 * buffer->huge_share);
}
