#include "replay/window_capture.h"

#include "linux/clock.h"
#include "linux/perf.h"
#include "process/process_memory.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    RING_PAGES = 2,                      /* it is never emptied, so it never wraps */
    PIECE_BYTES = WINDOW_PAGE_BYTES / 2, /* process_gather is quick only for less than a page */
    MOST_WAKINGS = 4,
    PATIENCE_MS = 5,
    STILL_WITHIN_NS = 100000, /* from the interrupt to the switch */
};

typedef struct {
    struct perf_event_attr attr;
    int descriptor;
    struct perf_event_mmap_page *ring;
    uint64_t read_to;
    uint64_t running_ns, since_ns; /* the thread's time on a CPU, and when that was last added to */
    uint64_t sampled_ns;
    Registers registers;
    bool sampled, still; /* the last record is a sample; the last two are a sample and a switch away */
} Timer;

static size_t ring_bytes(void) {
    return (size_t)(1 + RING_PAGES) * getpagesize();
}

static uint64_t ring_head(const Timer *timer) {
    return __atomic_load_n(&timer->ring->data_head, __ATOMIC_ACQUIRE);
}

static void take_record(Timer *timer, const PerfRecord *record) {
    const bool is_switch = record->type == PERF_RECORD_SWITCH,
               leaves = is_switch && record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    const PerfRegisters *registers = &record->sample.user_registers;
    timer->still = leaves && timer->sampled && record->time - timer->since_ns < STILL_WITHIN_NS;
    timer->sampled = record->type == PERF_RECORD_SAMPLE && registers->abi == PERF_SAMPLE_REGS_ABI_64;
    if (!is_switch || leaves) timer->running_ns += record->time - timer->since_ns;
    timer->since_ns = record->time;
    if (!timer->sampled) return;
    timer->sampled_ns = timer->running_ns;
    registers_from_sample((const uint64_t *)registers->values.bytes, &timer->registers);
}

static void read_records(Timer *timer) {
    const uint8_t *data = (const uint8_t *)timer->ring + getpagesize();
    for (const uint64_t head = ring_head(timer); timer->read_to < head;) {
        const PerfBytes bytes = {data + timer->read_to,
                                 ((const struct perf_event_header *)(data + timer->read_to))->size};
        PerfRecord record;
        if (perf_record_decode(&timer->attr, bytes, &record, NULL)) take_record(timer, &record);
        timer->read_to += bytes.size;
    }
}

static bool copy_pages(const Window *window, Thread *thread, WindowEnd *end) {
    uint64_t pieces[2 * MOST_WINDOW_PAGES];
    for (size_t i = 0; i < 2 * window->page_count; i++) pieces[i] = window->pages[i / 2] + i % 2 * PIECE_BYTES;
    return !window->page_count ||
           process_gather(thread->process, thread->tid, pieces, 2 * window->page_count, PIECE_BYTES, end->words);
}

/* If the thread ran during the copy, on any CPU, there is a new record. */
static bool take_snapshot(Timer *timer, const Window *window, Thread *thread, WindowEnd *end) {
    for (int i = 0; i < MOST_WAKINGS; i++) {
        struct pollfd alarm = {timer->descriptor, POLLIN};
        if (poll(&alarm, 1, PATIENCE_MS) != 1 || alarm.revents != POLLIN) return false;
        read_records(timer);
        if (!timer->still) continue;
        end->registers = timer->registers;
        return copy_pages(window, thread, end) && ring_head(timer) == timer->read_to;
    }
    return false;
}

/* The thread is held from the first sample until it is switched in again, so none of that time is the window's. */
static bool take_both(Timer *timer, Window *window, Thread *thread) {
    if (!take_snapshot(timer, window, thread, &window->first)) return false;
    const uint64_t start_ns = timer->running_ns;
    if (!take_snapshot(timer, window, thread, &window->last)) return false;
    window->seconds = (timer->sampled_ns - start_ns) * 1e-9;
    return true;
}

CaptureOutcome window_capture(Window *window, Thread *thread, double seconds) {
    Timer timer = {.attr = {.type = PERF_TYPE_SOFTWARE,
                            .size = sizeof timer.attr,
                            .config = PERF_COUNT_SW_CPU_CLOCK,
                            .sample_period = seconds * 1e9,
                            .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER,
                            .sample_regs_user = sampled_register_mask,
                            .exclude_kernel = true,
                            .exclude_hv = true,
                            .sample_id_all = true,
                            .context_switch = true,
                            .wakeup_events = 1}};
    timer.descriptor = perf_kernel->open(&timer.attr, thread->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (timer.descriptor < 0) return errno == ESRCH ? CAPTURE_MISSED : CAPTURE_REFUSED;
    timer.ring = mmap(NULL, ring_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, timer.descriptor, 0);
    const bool mapped = timer.ring != MAP_FAILED, taken = mapped && take_both(&timer, window, thread);
    if (mapped) munmap(timer.ring, ring_bytes());
    perf_kernel->close(timer.descriptor);
    return taken ? CAPTURE_TAKEN : mapped ? CAPTURE_MISSED : CAPTURE_REFUSED;
}

static bool take_stopped(WindowStops *stops, StopReport *report, const Window *window, Thread *thread, WindowEnd *end) {
    const StopRequest request = {thread->process->pid, thread->tid, stops->layout, .hold = true};
    const bool held = tracer_ask(&stops->tracer, &request, report, PATIENCE_MS) && report->held;
    if (!held) return false;
    end->registers = report->registers;
    const bool copied = copy_pages(window, thread, end);
    const double held_s = now_s() - report->time_s;
    tracer_release(&stops->tracer, thread->tid);
    stops->held_s += fmin(held_s, LONGEST_HOLD_S);
    return copied && held_s < LONGEST_HOLD_S;
}

CaptureOutcome window_capture_by_stops(Window *window, Thread *thread, double seconds, WindowStops *stops) {
    stops->held_s = 0;
    if (!take_stopped(stops, &stops->first, window, thread, &window->first)) return CAPTURE_MISSED;
    g_usleep(seconds * 1e6);
    if (!take_stopped(stops, &stops->last, window, thread, &window->last)) return CAPTURE_MISSED;
    window->extras = &stops->first.extras;
    window->thread_pointer = window->extras->thread_pointer;
    window->seconds = stops->last.schedule.running_s - stops->first.schedule.running_s;
    return window->seconds > seconds / 2 && window->seconds < MOST_WAKINGS * seconds ? CAPTURE_TAKEN : CAPTURE_MISSED;
}
