#include "group.h"

#include "registers.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns the event's descriptor, or -1. */
static int add_event(Group *group, unsigned number, TableEvent event) {
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = event.type,
                                   .config = event.config,
                                   .config1 = event.type == PERF_TYPE_SOFTWARE ? 0 : USER_ACCESS_CONFIG1,
                                   .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                  PERF_FORMAT_TOTAL_TIME_RUNNING,
                                   .disabled = group->leader < 0,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    const int file = syscall(SYS_perf_event_open, &attr, 0, -1, group->leader, PERF_FLAG_FD_CLOEXEC);
    if (file < 0) return -1;
    void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, file, 0);
    if (page == MAP_FAILED) {
        close(file);
        return -1;
    }
    group->pages[number] = page;
    group->events |= 1U << number;
    return file;
}

/* Where an Arm kernel forbids it, the capability is still set, and only the missing index tells. */
static bool allows_user_reads(const Group *group) {
    for (unsigned i = 0; i < TABLE_EVENTS; i++) {
        const struct perf_event_mmap_page *page = group->pages[i];
        if (page && !(page->cap_user_rdpmc && page->cap_user_time && page->index)) return false;
    }
    return true;
}

/* High up, so that the program's own files get the numbers that they would have had. */
static int duplicate_out_of_the_way(int file) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return fcntl(file, F_DUPFD_CLOEXEC, (int)(limit.rlim_cur < FD_SETSIZE ? limit.rlim_cur : FD_SETSIZE) / 4 * 3);
}

void cpuwhy_group_open(Group *group, const TableHeader *wanted) {
    *group = (Group){.leader = -1};
    const int leader = group->leader = wanted->event_count ? add_event(group, 0, wanted->events[0]) : -1;
    if (leader < 0) return;
    for (unsigned i = 1; i < TABLE_EVENTS && i < wanted->event_count; i++) {
        const int member = add_event(group, i, wanted->events[i]);
        if (member >= 0) close(member);
    }
    ioctl(leader, PERF_EVENT_IOC_ID, &group->id);
    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
    const bool direct = allows_user_reads(group);
    group->leader = direct ? -1 : duplicate_out_of_the_way(leader);
    close(leader);
    if (!direct && group->leader < 0) cpuwhy_group_close(group, true);
}

static uint64_t ns_since_update(const volatile struct perf_event_mmap_page *page) {
    uint64_t ticks = read_timer();
    if (page->cap_user_time_short) ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
    return page->time_offset + (uint64_t)((unsigned __int128)ticks * page->time_mult >> page->time_shift);
}

/* The kernel rewrites the page whenever it moves the event, and changes `lock` when it does. `times` may be NULL. */
static uint64_t read_page(const volatile struct perf_event_mmap_page *page, TableAmounts *times) {
    uint64_t count;
    uint32_t version;
    do {
        version = page->lock;
        const uint32_t index = page->cap_user_rdpmc ? page->index : 0, spare_bits = 64 - page->pmc_width;
        count = page->offset;
        if (index) count += (int64_t)(read_counter(index - 1) << spare_bits) >> spare_bits;
        if (!times) continue;
        const uint64_t since = page->cap_user_time ? ns_since_update(page) : 0;
        times->enabled_ns = page->time_enabled + since;
        times->running_ns = page->time_running + (index ? since : 0);
    } while (page->lock != version);
    return count;
}

/* A program may close every descriptor, and the number may then go to a file of its own. */
static bool still_holds_leader(const Group *group) {
    uint64_t id;
    return group->leader >= 0 && ioctl(group->leader, PERF_EVENT_IOC_ID, &id) == 0 && id == group->id;
}

static bool read_by_system_call(const Group *group, TableAmounts *amounts) {
    struct {
        uint64_t members, enabled_ns, running_ns, counts[TABLE_EVENTS];
    } reading = {0};
    if (!still_holds_leader(group) || read(group->leader, &reading, sizeof reading) <= 0) return false;
    amounts->enabled_ns = reading.enabled_ns;
    amounts->running_ns = reading.running_ns;
    for (unsigned i = 0, member = 0; i < TABLE_EVENTS; i++)
        if (group->pages[i]) amounts->counts[i] = reading.counts[member++];
    return true;
}

bool cpuwhy_group_read(const Group *group, TableAmounts *amounts) {
    if (group->leader >= 0) return read_by_system_call(group, amounts);
    for (unsigned i = 0; i < TABLE_EVENTS; i++)
        if (group->pages[i]) amounts->counts[i] = read_page(group->pages[i], i == 0 ? amounts : NULL);
    return group->events;
}

void cpuwhy_group_close(Group *group, bool mapped) {
    if (still_holds_leader(group)) close(group->leader);
    for (unsigned i = 0; mapped && i < TABLE_EVENTS; i++)
        if (group->pages[i]) munmap(group->pages[i], getpagesize());
    *group = (Group){.leader = -1};
}
