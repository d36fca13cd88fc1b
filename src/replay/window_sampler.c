#include "replay/window_sampler.h"

#include "arch/probes.h"
#include "linux/clock.h"
#include "linux/interrupt_cost.h"
#include "linux/memory.h"
#include "process/process_memory.h"
#include "process/thread_scan.h"
#include "replay/window_capture.h"
#include "sampling/observer_affinity.h"

#include <sched.h>
#include <sys/mman.h>

#define WINDOW_S 0.0004
#define FIRST_WINDOW_S 0.03 /* before that the program is usually still starting */
#define USUAL_INTERVAL_S 0.025
#define STEADY_AFTER_S 2.0 /* from then on the interval grows with the run */
#define COST_SHARE 0.007   /* of the program's time */
#define SPARE_SHARE 0.5    /* of a CPU that it does not use */
#define ALLOWED_FOR_S 0.03
#define USUAL_QUEUED_SHARE 0.05 /* as when the profiler holds a thread to read its frames */
#define MOST_IN_KERNEL 0.5      /* of a thread's time: with more, nearly every window meets a system call */
#define SETTLED_S 0.05          /* of CPU time, by when that share means something */
#define HAND_OVERS_S 0.0001
#define LONGEST_REPLAY_S 1.0 /* generous, or on a busy machine only the windows with few instructions would count */
#define MOST_INSTRUCTIONS_PER_S 40e9

enum {
    LEARNING_WINDOWS = 4, /* of a process: until then a miss is put down to pages that are not yet known to change */
    PAGE_KEPT_WINDOWS = 12,
    MOST_THREADS = 512,
    MISSES_IN_PATIENCE = 8, /* in a row: each so many more double the interval */
};

/* The process that windows were last taken of. */
typedef struct {
    Program program;
    pid_t pid, tid;
    uint64_t layout;
    GHashTable *changed; /* by a page's address, the number of the window in which it last did */
    unsigned windows;
    bool translated; /* the runner holds its code, and none of that may have changed */
} Subject;

typedef struct {
    pid_t tid;
    uint64_t layout;
    double since_s;
} Allowance;

struct WindowSampler {
    pid_t root;
    WindowStops stops;
    GMutex lock; /* for the next two */
    Allowance allowance;
    VerifiedWindow *latest;
    GThread *thread;
    GAsyncQueue *stop;
    int stopping, paused;
    struct sigaction on_child;
    ObserverAffinity affinity;
    Subject subject;
    CountingRunner *runner;
    Window *window;
    WindowTally tally;
    int misses_in_a_row;
    double fastest; /* instructions a second, in any window */
};

typedef struct {
    pid_t tid;
    TaskStatus status;
    int running; /* threads in all */
    Cpus spare;
} Choice;

static Thread *subject_thread(Subject *subject) {
    return program_thread(&subject->program, subject->pid, subject->tid);
}

static void subject_deinit(Subject *subject) {
    if (!subject->changed) return;
    program_deinit(&subject->program);
    g_hash_table_unref(subject->changed);
}

static void subject_follow(Subject *subject, const Choice *choice) {
    const pid_t pid = task_process(choice->tid);
    if (!subject->changed || pid != subject->pid || choice->status.layout != subject->layout) {
        subject_deinit(subject);
        *subject = (Subject){.pid = pid, .layout = choice->status.layout, .changed = g_hash_table_new(NULL, NULL)};
        program_init(&subject->program);
    }
    subject->tid = choice->tid;
    process_refresh(subject_thread(subject)->process, subject->tid, 0.2);
}

static size_t read_late(void *context, uint64_t address, void *bytes, size_t count) {
    Subject *subject = context;
    Process *process = subject_thread(subject)->process;
    if (!space_mapping(process->space, address)) process_refresh(process, subject->tid, 0.01);
    const Mapping *mapping = space_mapping(process->space, address);
    if (!memory_is_safe_to_read(mapping)) return 0;
    if (mapping->protection & PROT_EXEC && (!mapping->inode || mapping->protection & PROT_WRITE))
        subject->translated = false;
    return process_read(process, subject->tid, address, bytes, count);
}

static void note_change(void *context, uint64_t page) {
    Subject *subject = context;
    g_hash_table_insert(subject->changed, (void *)page, GUINT_TO_POINTER(subject->windows));
}

/* The latest to have changed come first. Reading a little of each now spares the look at the page map later. */
static void choose_pages(Subject *subject, Window *window) {
    window->page_count = 0;
    for (unsigned age = 0; age <= MIN(PAGE_KEPT_WINDOWS, subject->windows); age++) {
        void *page, *number;
        for (GHashTableIter each = iterator_over(subject->changed); g_hash_table_iter_next(&each, &page, &number);) {
            if (subject->windows - GPOINTER_TO_UINT(number) != age) continue;
            if (age < PAGE_KEPT_WINDOWS && window->page_count < MOST_WINDOW_PAGES &&
                read_late(subject, (uint64_t)page, &(char){0}, 1))
                window->pages[window->page_count++] = (uint64_t)page;
            else
                g_hash_table_iter_remove(&each);
        }
    }
}

void window_sampler_allow_stops(WindowSampler *sampler, pid_t tid, uint64_t layout) {
    g_mutex_lock(&sampler->lock);
    sampler->allowance = (Allowance){tid, layout, now_s()};
    g_mutex_unlock(&sampler->lock);
}

static bool is_allowed(WindowSampler *sampler, pid_t tid, const TaskStatus *status) {
    g_mutex_lock(&sampler->lock);
    const Allowance allowance = sampler->allowance;
    g_mutex_unlock(&sampler->lock);
    return allowance.tid == tid && allowance.layout == status->layout && now_s() - allowance.since_s < ALLOWED_FOR_S;
}

static Choice choose_thread(WindowSampler *sampler) {
    Choice choice = {.spare = sampler->affinity.allowed};
    g_autoptr(GArray) threads = process_tree_threads(sampler->root);
    for (guint i = 0; i < threads->len && threads->len <= MOST_THREADS; i++) {
        const pid_t tid = g_array_index(threads, pid_t, i);
        TaskStatus status;
        if (!task_status(tid, tid, &status) || status.state != 'R') continue;
        cpus_remove(&choice.spare, status.cpu);
        choice.running++;
        if (status.kernel_s > fmax(MOST_IN_KERNEL * (status.user_s + status.kernel_s), SETTLED_S)) continue;
        if (sampler->stops.tracer.pid ? !is_allowed(sampler, tid, &status) : g_random_int_range(0, choice.running))
            continue;
        choice.tid = tid;
        choice.status = status;
    }
    return choice;
}

static void leave_cpu(WindowSampler *sampler, const Choice *choice) {
    sampler->affinity.chosen = cpus_is_empty(&choice->spare) ? sampler->affinity.allowed : choice->spare;
    affinity_set(0, &sampler->affinity.chosen);
}

/* Tracer and copy take turns, which is fastest on one CPU. */
static bool ready_runner(WindowSampler *sampler) {
    g_autoptr(GError) error = NULL;
    if (!sampler->runner) sampler->runner = counting_runner_create(&error);
    if (error) sampler->tally.obstacle = g_intern_string(error->message);
    if (error) return false;
    observer_join(&sampler->affinity, sched_getcpu());
    affinity_set(sandbox_pid(counting_runner_sandbox(sampler->runner)), &sampler->affinity.chosen);
    return true;
}

static VerifiedWindow *exchange_latest(WindowSampler *sampler, VerifiedWindow *window) {
    g_mutex_lock(&sampler->lock);
    VerifiedWindow *before = sampler->latest;
    sampler->latest = window;
    g_mutex_unlock(&sampler->lock);
    return before;
}

void window_sampler_pause(WindowSampler *sampler, bool paused) {
    g_atomic_int_set(&sampler->paused, paused);
}

VerifiedWindow *window_sampler_take(WindowSampler *sampler) {
    return exchange_latest(sampler, NULL);
}

static void note_verified(WindowSampler *sampler, VerifiedWindow *verified, double weight) {
    verified->tid = sampler->subject.tid;
    verified->time_s = now_s();
    sampler->fastest = fmax(sampler->fastest, verified->executed.instructions / verified->seconds);
    window_tally_add(&sampler->tally, &verified->executed, verified->seconds, probe_steady_clock_hz(), weight);
    VerifiedWindow *untaken = exchange_latest(sampler, verified);
    if (untaken) verified_window_destroy(untaken);
}

static void replay_window(WindowSampler *sampler, double weight) {
    Subject *subject = &sampler->subject;
    const Window *window = sampler->window;
    const bool known = sampler->tally.verified >= 2;
    const WindowReplay replay = {.late = {read_late, subject},
                                 .same_code = subject->translated,
                                 .most_instructions =
                                     window->seconds * (known ? fmax(2 * sampler->fastest, MOST_INSTRUCTIONS_PER_S / 2)
                                                              : MOST_INSTRUCTIONS_PER_S),
                                 .deadline_s = now_s() + LONGEST_REPLAY_S,
                                 .abandon = &sampler->stopping,
                                 .usual_instructions = known ? window->seconds * sampler->fastest : INFINITY,
                                 .on_change = note_change};
    subject->translated = true;
    subject->windows++;
    g_autoptr(VerifiedWindow) verified = g_new0(VerifiedWindow, 1);
    const WindowVerdict verdict = window_replay(window, sampler->runner, &replay, verified);
    if (verdict == WINDOW_LOST) g_clear_pointer(&sampler->runner, counting_runner_destroy);
    if (g_atomic_int_get(&sampler->stopping)) return;
    if (verdict == WINDOW_VERIFIED)
        note_verified(sampler, g_steal_pointer(&verified), weight);
    else if (subject->windows > LEARNING_WINDOWS || sampler->tally.replayed >= 2 * LEARNING_WINDOWS)
        sampler->tally.missed_weight += weight;
    sampler->misses_in_a_row = verdict == WINDOW_VERIFIED ? 0 : sampler->misses_in_a_row + 1;
    sampler->tally.replayed++;
}

static double spent_s(WindowSampler *sampler) {
    const pid_t sandbox = sampler->runner ? sandbox_pid(counting_runner_sandbox(sampler->runner)) : 0;
    return clock_seconds(CLOCK_THREAD_CPUTIME_ID) + (sandbox ? fmax(process_cpu_s(sandbox), 0) : 0);
}

static CaptureOutcome capture(WindowSampler *sampler, const Choice *choice, double *held_s) {
    Thread *thread = subject_thread(&sampler->subject);
    if (sampler->stops.tracer.pid) {
        sampler->tally.by_stops = true;
        sampler->stops.layout = choice->status.layout;
        const CaptureOutcome outcome = window_capture_by_stops(sampler->window, thread, WINDOW_S, &sampler->stops);
        *held_s = sampler->stops.held_s + 2 * HAND_OVERS_S;
        return outcome;
    }
    sampler->window->thread_pointer = thread_find_pointer(choice->tid);
    const double before_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    observer_join(&sampler->affinity, choice->status.cpu);
    const CaptureOutcome outcome = window_capture(sampler->window, thread, WINDOW_S);
    leave_cpu(sampler, choice);
    *held_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - before_s + HAND_OVERS_S;
    return outcome;
}

static TaskSchedule schedule_of(const Subject *subject) {
    TaskSchedule schedule;
    return task_schedule(subject->pid, subject->tid, &schedule) ? schedule : (TaskSchedule){0};
}

/* Returns how long the thread waited for a CPU meanwhile: one that the program leaves may be busy with other work. */
static double replay_beside(WindowSampler *sampler, double weight) {
    const double start_s = now_s(), before_s = schedule_of(&sampler->subject).ready_s;
    replay_window(sampler, weight);
    return fmax(schedule_of(&sampler->subject).ready_s - before_s - USUAL_QUEUED_SHARE * (now_s() - start_s), 0);
}

/* Returns for how long it kept the thread from its CPU. The window stands for `interval_s` of each running thread. */
static double take_window(WindowSampler *sampler, const Choice *choice, double interval_s) {
    Subject *subject = &sampler->subject;
    leave_cpu(sampler, choice);
    subject_follow(subject, choice);
    choose_pages(subject, sampler->window);
    double held_s;
    const int64_t slices = schedule_of(subject).slices;
    const CaptureOutcome outcome = capture(sampler, choice, &held_s);
    sampler->tally.switches += MAX(schedule_of(subject).slices - slices, 0);
    sampler->window->seconds -= interrupt_cost_s(); /* it starts and ends within one */
    if (outcome == CAPTURE_REFUSED) sampler->tally.obstacle = "perf events are refused, and windows need them";
    if (outcome == CAPTURE_TAKEN && ready_runner(sampler))
        held_s += replay_beside(sampler, interval_s * MIN(choice->running, cpus_count(&sampler->affinity.allowed)));
    return held_s;
}

/* The pause follows the mean cost and not the last, or slow stretches, whose replays are short, would get more windows.
 */
static void *take_windows(void *context) {
    WindowSampler *sampler = context;
    observer_init(&sampler->affinity, 0);
    const double start_s = now_s();
    double last_s = start_s, pause_s = FIRST_WINDOW_S, affordable_s = USUAL_INTERVAL_S;
    while (!sampler->tally.obstacle && !g_async_queue_timeout_pop(sampler->stop, pause_s * 1e6)) {
        if (g_atomic_int_get(&sampler->paused)) {
            last_s = now_s();
            pause_s = 4 * USUAL_INTERVAL_S;
            continue;
        }
        const double began_s = now_s(), before_s = spent_s(sampler);
        const Choice choice = choose_thread(sampler);
        const double held_s = choice.tid ? take_window(sampler, &choice, began_s - last_s) : 0;
        sampler->tally.held_s += held_s;
        last_s = began_s;
        const double share = cpus_is_empty(&choice.spare) ? COST_SHARE : SPARE_SHARE;
        affordable_s += (fmax(held_s / COST_SHARE, (spent_s(sampler) - before_s) / share) - affordable_s) / 4;
        const double interval_s = fmax(affordable_s, USUAL_INTERVAL_S * fmax(1, (now_s() - start_s) / STEADY_AFTER_S)) *
                                  (1 << MIN(sampler->misses_in_a_row / MISSES_IN_PATIENCE, 3));
        pause_s = fmax(interval_s * g_random_double_range(0.6, 1.4) - (now_s() - began_s), 0.002);
    }
    sampler->tally.spent_s = spent_s(sampler) - clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    g_clear_pointer(&sampler->runner, counting_runner_destroy);
    subject_deinit(&sampler->subject);
    return NULL;
}

/* Signals are the main thread's, and each of the sandbox's many traps would wake it with a SIGCHLD. */
WindowSampler *window_sampler_start(pid_t pid, Tracer tracer) {
    WindowSampler *sampler = g_new(WindowSampler, 1);
    *sampler = (WindowSampler){pid, {tracer}, .stop = g_async_queue_new(), .window = g_new0(Window, 1)};
    sigaction(SIGCHLD, NULL, &sampler->on_child);
    struct sigaction quiet = sampler->on_child;
    quiet.sa_flags |= SA_NOCLDSTOP;
    sigaction(SIGCHLD, &quiet, NULL);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    sampler->thread = g_thread_try_new("windows", take_windows, sampler, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!sampler->thread) sampler->tally.obstacle = "no thread could be started to take windows";
    return sampler;
}

void window_sampler_stop(WindowSampler *sampler) {
    g_atomic_int_set(&sampler->stopping, true);
    g_async_queue_push(sampler->stop, sampler);
}

void window_sampler_finish(WindowSampler *sampler, WindowTally *tally) {
    window_sampler_stop(sampler);
    if (sampler->thread) g_thread_join(sampler->thread);
    sigaction(SIGCHLD, &sampler->on_child, NULL);
    *tally = sampler->tally;
    g_async_queue_unref(sampler->stop);
    g_clear_pointer(&sampler->latest, verified_window_destroy);
    g_free(sampler->window);
    g_free(sampler);
}
