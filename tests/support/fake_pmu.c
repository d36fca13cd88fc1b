#include "fake_pmu.h"

#include "count/pmu.h"
#include "linux/sysroot.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

enum { MAX_EVENTS = 1024, TRIAL_NS = 1000 };

typedef struct {
    bool open, enabled, evicted;
    struct perf_event_attr attr;
    pid_t pid;
    int cpu, leader;
    double value, enabled_ns, running_ns;
} FakeEvent;

FakePmu fake_pmu;
static FakeEvent events[MAX_EVENTS];
static const PerfKernel *real_kernel;
static char *root;

static double usual_rate(const struct perf_event_attr *attr) {
    if (attr->type == PERF_TYPE_SOFTWARE) return attr->config == PERF_COUNT_SW_TASK_CLOCK;
    const uint32_t config = (uint32_t)attr->config;
    return attr->type == PERF_TYPE_HARDWARE && config <= PERF_COUNT_HW_INSTRUCTIONS ? 2 + config : 0.003;
}

/* The type of the core PMU that counts it, or 0. */
static uint32_t core_of(const struct perf_event_attr *attr) {
    if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
        return attr->config >> PERF_PMU_TYPE_SHIFT ?: PERF_TYPE_RAW;
    return attr->type == PERF_TYPE_RAW || attr->type == FAKE_ATOM_TYPE ? attr->type : 0;
}

static bool is_share(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_RAW && (attr->config & 0x80ff) == 0x8000;
}

static bool takes_counter(const struct perf_event_attr *attr) {
    return core_of(attr) && !is_share(attr) && attr->config != FAKE_SLOTS;
}

static int group_size(int leader) {
    int size = 0;
    for (int i = 0; i < MAX_EVENTS; i++)
        size += events[i].open && events[i].leader == leader && takes_counter(&events[i].attr);
    return size;
}

static int objection(const struct perf_event_attr *attr, int group) {
    if (fake_pmu.user_only && !attr->exclude_kernel) return EACCES;
    if (core_of(attr) && fake_pmu.refusal) return fake_pmu.refusal;
    if (isnan(fake_pmu.rate(attr))) return ENOENT;
    if (attr->precise_ip > fake_pmu.most_precise) return EOPNOTSUPP;
    if (attr->branch_sample_type && !(core_of(attr) && fake_pmu.keeps_branches)) return EOPNOTSUPP;
    if (attr->sample_period && core_of(attr) && fake_pmu.cannot_sample) return EOPNOTSUPP;
    const bool by_ibs = attr->type == FAKE_IBS_TYPE || (attr->precise_ip && fake_pmu.precise_by_ibs);
    if (by_ibs && ((attr->exclude_kernel && !(attr->config2 & 1)) || attr->exclude_guest)) return EINVAL;
    if (is_share(attr) && (group < 0 || events[group].attr.config != FAKE_SLOTS)) return EINVAL;
    if (group < 0) return 0;
    const bool mixed = core_of(attr) && core_of(&events[group].attr) && core_of(attr) != core_of(&events[group].attr);
    return mixed || attr->pinned || group_size(group) + takes_counter(attr) > fake_pmu.counters ? EINVAL : 0;
}

static int fake_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group, unsigned long flags G_GNUC_UNUSED) {
    if ((errno = objection(attr, group))) return -1;
    int slot = 0;
    while (events[slot].open) g_assert_cmpint(++slot, <, MAX_EVENTS);
    events[slot] = (FakeEvent){true, !attr->disabled, .attr = *attr, pid, cpu, group < 0 ? slot : group};
    fake_pmu.last_opened = *attr;
    fake_pmu.open_events++;
    return slot;
}

static bool competes(const FakeEvent *a, const FakeEvent *b) {
    return b->open && b->enabled && !b->evicted && a->pid == b->pid && a->cpu == b->cpu &&
           core_of(&a->attr) == core_of(&b->attr);
}

/* The share of the time for which a group has counters: pinned groups first, and the rest in turn. */
static double share_of(int leader) {
    FakeEvent *event = &events[leader];
    if (!core_of(&event->attr)) return 1;
    int room = fake_pmu.counters - fake_pmu.taken, wanted = 0;
    for (int i = 0; i < MAX_EVENTS; i++) {
        if (!competes(event, &events[i]) || events[i].leader != i) continue;
        if (!events[i].attr.pinned) wanted += group_size(i);
        if (events[i].attr.pinned && (i < leader || !event->attr.pinned)) room -= group_size(i);
    }
    if (group_size(leader) > room) event->evicted = event->attr.pinned;
    if (group_size(leader) > room) return 0;
    const double on_type = event->pid <= 0                           ? 1
                           : core_of(&event->attr) == FAKE_ATOM_TYPE ? fake_pmu.atom_share
                                                                     : 1 - fake_pmu.atom_share;
    return on_type * (event->attr.pinned || wanted <= room ? 1 : (double)room / wanted);
}

static void advance(FakeEvent *event, double nanoseconds) {
    if (!event->open || !events[event->leader].enabled) return;
    const bool cycles = event->attr.type == PERF_TYPE_HARDWARE && event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
    const double running = nanoseconds * share_of(event->leader);
    event->enabled_ns += nanoseconds;
    event->running_ns += running;
    if (!fake_pmu.dead && !(cycles && fake_pmu.dead_cycles)) event->value += running * fake_pmu.rate(&event->attr);
}

static ssize_t fake_read(int descriptor, void *buffer, size_t bytes) {
    FakeEvent *event = &events[descriptor];
    if (event->pid == 0) advance(event, TRIAL_NS);
    const uint64_t words[] = {llround(event->value), llround(event->enabled_ns), llround(event->running_ns)};
    g_assert_cmpuint(bytes, ==, sizeof words);
    if (!event->evicted) memcpy(buffer, words, sizeof words);
    return event->evicted ? 0 : (ssize_t)sizeof words;
}

static int fake_control(int descriptor, unsigned long request, unsigned long argument G_GNUC_UNUSED) {
    events[descriptor].enabled = request == PERF_EVENT_IOC_ENABLE;
    return 0;
}

static int fake_close(int descriptor) {
    g_assert_true(events[descriptor].open);
    events[descriptor].open = false;
    fake_pmu.open_events--;
    return 0;
}

void fake_pmu_run(double seconds) {
    for (int i = 0; i < MAX_EVENTS; i++) events[i].enabled |= events[i].attr.enable_on_exec;
    for (int i = 0; i < MAX_EVENTS; i++) advance(&events[i], seconds * 1e9);
}

void fake_pmu_write(const char *path, const char *text) {
    g_autofree char *whole = g_build_filename(root, *path == '/' ? "" : PMU_DIRECTORY, path, NULL);
    g_autofree char *directory = g_path_get_dirname(whole);
    g_assert_cmpint(g_mkdir_with_parents(directory, 0700), ==, 0);
    remove(whole); /* GLib 2.74 would not cut it short */
    g_assert_true(g_file_set_contents_full(whole, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void write_all(const char *pmu, const char *const (*files)[2], size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(pmu, files[i][0], NULL);
        fake_pmu_write(path, files[i][1]);
    }
}

static void add_core(const char *pmu, const char *type, const char *cpus) {
    const char *const files[][2] = {{"type", type},
                                    {"format/event", "config:0-7,32-35"},
                                    {"format/umask", "config:8-15"},
                                    {"format/edge", "config:18"},
                                    {"format/any", "config:21"},
                                    {"format/inv", "config:23"},
                                    {"format/cmask", "config:24-31"},
                                    {"format/offcore_rsp", "config1:0-63"},
                                    {"cpus", cpus}};
    write_all(pmu, files, G_N_ELEMENTS(files) - !cpus);
}

void fake_pmu_add_slots(const char *pmu) {
    const char *const files[][2] = {{"events/slots", "event=0x00,umask=0x4"},
                                    {"events/topdown-retiring", "event=0x00,umask=0x80"},
                                    {"events/topdown-bad-spec", "event=0x00,umask=0x81"},
                                    {"events/topdown-fe-bound", "event=0x00,umask=0x82"},
                                    {"events/topdown-be-bound", "event=0x00,umask=0x83"},
                                    {"events/topdown-heavy-ops", "event=0x00,umask=0x84"},
                                    {"events/topdown-br-mispredict", "event=0x00,umask=0x85"},
                                    {"events/topdown-fetch-lat", "event=0x00,umask=0x86"},
                                    {"events/topdown-mem-bound", "event=0x00,umask=0x87"}};
    write_all(pmu, files, G_N_ELEMENTS(files));
}

void fake_pmu_start(const char *cpu, bool hybrid) {
    static const PerfKernel kernel = {
        .open = fake_open, .read = fake_read, .control = fake_control, .close = fake_close};
    root = g_dir_make_tmp("fake-pmu-XXXXXX", NULL);
    sysroot_set(root);
    real_kernel = perf_kernel;
    perf_kernel = &kernel;
    fake_pmu = (FakePmu){.counters = 4, .most_precise = 1, .rate = usual_rate};
    g_auto(GStrv) parts = g_strsplit(cpu, "-", 4);
    g_autofree char *info =
        g_strdup_printf("vendor_id\t: %s\ncpu family\t: %s\nmodel\t\t: %d\nmodel name\t: 9\nstepping\t: %s\n", parts[0],
                        parts[1], (int)g_ascii_strtoll(parts[2], NULL, 16), parts[3]);
    fake_pmu_write("/proc/cpuinfo", info);
    fake_pmu_write("/sys/devices/system/cpu/online", "0-1");
    fake_pmu_write("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0");
    add_core(hybrid ? "cpu_core" : "cpu", "4", hybrid ? "0" : NULL);
    if (hybrid) add_core("cpu_atom", "10", "1");
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

void fake_pmu_stop(void) {
    g_assert_cmpint(fake_pmu.open_events, ==, 0);
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(&root, g_free);
    sysroot_set(NULL);
    perf_kernel = real_kernel;
}
