#include "sampling/ptrace/tracer.h"

#include "linux/clock.h"
#include "linux/descriptors.h"
#include "linux/memory.h"
#include "sampling/ptrace/tracee.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SPIN_S 0.00004 /* a thread on another CPU stops sooner than this process could go to sleep and be woken */
#define END_PATIENCE_S 0.02

typedef struct {
    StopRequest request;
    Tracee tracee;
    TaskStatus status;
    TaskSchedule schedule; /* before the seize */
    int pagemap;
    int reply; /* the socket for its first report, or -1 for the line */
    bool reported;
    double seized_s, held_until_s;
} Stop;

static int line;
static GPtrArray *stops;
static pid_t program; /* if it is this process's child, and has yet to end */
static int news = -1;

static void stop_destroy(void *item) {
    Stop *stop = item;
    if (stop->pagemap >= 0) close(stop->pagemap);
    if (stop->reply >= 0) close(stop->reply);
    g_free(stop);
}

static void send_report(int *reply, const StopReport *report, size_t bytes) {
    send(*reply < 0 ? line : *reply, report, bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (*reply >= 0) close(*reply);
    *reply = -1;
}

static void report_failure(int *reply, pid_t tid, StopOutcome outcome) {
    static StopReport report;
    report.tid = tid;
    report.outcome = outcome;
    send_report(reply, &report, offsetof(StopReport, held));
}

/* Only the stack is read while the thread is stopped. One that is completing a transfer is where it was. */
static void report_sample(Stop *stop) {
    static StopReport report;
    Tracee *tracee = &stop->tracee;
    const bool stopped = tracee->state == TRACEE_STOPPED;
    report.tid = tracee->tid;
    report.time_s = now_s();
    report.seized_s = stopped && stop->seized_s > 0 ? stop->seized_s : report.time_s;
    report.held = stopped && stop->request.hold && line >= 0;
    report.registers = tracee->registers;
    report.stack_bytes = memory_read_resident(tracee->tid, stop->pagemap, registers_stack_pointer(&tracee->registers),
                                              report.stack, MIN(stop->request.stack_bytes, sizeof report.stack));
    if (stopped && !report.held) tracee_resume(tracee);
    report.extras = tracee->extras;
    report.status = stop->status;
    report.schedule = stop->schedule;
    task_schedule(stop->request.pid, report.tid, &report.schedule);
    report.queued_s = stopped ? report.schedule.ready_s - stop->schedule.ready_s : 0;
    stop->reported = true;
    stop->held_until_s = report.time_s + LONGEST_HOLD_S;
    send_report(&stop->reply, &report, offsetof(StopReport, stack) + report.stack_bytes);
}

static Stop *stop_of(pid_t tid) {
    FOR_EACH (Stop, stop, stops)
        if (stop->tracee.tid == tid && stop->tracee.state != TRACEE_GONE) return stop;
    return NULL;
}

static Stop *stop_add(const StopRequest *request) {
    Stop *stop = g_new0(Stop, 1);
    stop->request = *request;
    stop->pagemap = stop->reply = -1;
    stop->tracee.tid = request->tid;
    g_ptr_array_add(stops, stop);
    return stop;
}

static bool is_traced(pid_t tid) {
    siginfo_t signal;
    return ptrace(PTRACE_GETSIGINFO, tid, 0, &signal) == 0;
}

/* Returns whether the event is nothing more than a parent would have been told. */
static bool tell_as_parent(int status, const struct rusage *usage) {
    if (WIFSTOPPED(status) && (stop_of(program) || is_traced(program))) return false;
    child_tell(news, status, usage);
    if (!WIFSTOPPED(status)) program = 0;
    return WIFSTOPPED(status);
}

/* A thread that execs takes its leader's id, so an event may come under an id that was never seized. */
static bool follow_event(void) {
    int status;
    struct rusage usage;
    const pid_t tid = wait4(-1, &status, __WALL | WNOHANG | WUNTRACED, &usage);
    if (tid <= 0) return false;
    if (tid == program && tell_as_parent(status, &usage)) return true;
    Stop *stop = stop_of(tid) ?: stop_add(&(StopRequest){tid, tid});
    tracee_follow(&stop->tracee, status);
    if (stop->tracee.state == TRACEE_STOPPED) report_sample(stop);
    return true;
}

/* The thread may have blocked since cpuwhy looked, and a stop disturbs some waits. */
static void seize(const StopRequest *request, int reply) {
    Stop *stop = stop_add(request);
    stop->reply = reply;
    stop->pagemap = pagemap_open(request->tid);
    task_schedule(request->pid, request->tid, &stop->schedule);
    const bool runs = task_status(request->pid, request->tid, &stop->status) && stop->status.state == 'R' &&
                      stop->status.layout == request->layout;
    if (!runs || !tracee_seize(&stop->tracee, request->tid)) {
        const bool refused = runs && errno == EPERM && task_is_alive(request->tid, false);
        report_failure(&stop->reply, request->tid, refused ? STOP_REFUSED : STOP_MISSED);
        g_ptr_array_remove_fast(stops, stop);
        return;
    }
    stop->seized_s = now_s();
    const double end_s = stop->status.cpu == sched_getcpu() ? 0 : now_s() + SPIN_S;
    while (stop->tracee.state == TRACEE_AWAITED && now_s() < end_s) follow_event();
}

static void serve(const StopRequest *request, int reply) {
    Stop *stop = stop_of(request->tid);
    if (request->release) {
        if (stop) stop->held_until_s = 0;
    } else if (!stop) {
        seize(request, reply);
    } else if (stop->tracee.state == TRACEE_CONTINUING && reply < 0) {
        report_sample(stop);
    } else {
        report_failure(&reply, request->tid, STOP_MISSED);
    }
}

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
} PassedSocket;

static void take_request(void) {
    StopRequest request;
    PassedSocket passed = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request},
                             .msg_iovlen = 1,
                             .msg_control = &passed,
                             .msg_controllen = sizeof passed};
    const ssize_t bytes = line >= 0 ? recvmsg(line, &message, MSG_DONTWAIT) : -1;
    int reply = -1;
    if (passed.header.cmsg_type == SCM_RIGHTS) memcpy(&reply, CMSG_DATA(&passed.header), sizeof reply);
    if (bytes == sizeof request) serve(&request, reply);
    if (line < 0 || bytes > 0 || (bytes < 0 && errno == EAGAIN)) return;
    close(line);
    line = -1;
}

/* No event comes for a thread whose id has been taken over in an exec. */
static bool has_vanished(const Stop *stop) {
    siginfo_t event;
    return waitid(P_PID, stop->tracee.tid, &event, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0;
}

/* Ends the holds that are over, and returns when the next will be. */
static double tidy(void) {
    double next_s = now_s() + 1;
    for (guint i = stops->len; i--;) {
        Stop *stop = stops->pdata[i];
        if (stop->tracee.state == TRACEE_STOPPED && (line < 0 || now_s() >= stop->held_until_s))
            tracee_resume(&stop->tracee);
        if (stop->tracee.state == TRACEE_STOPPED) next_s = fmin(next_s, stop->held_until_s);
        if (stop->tracee.state != TRACEE_GONE && !has_vanished(stop)) continue;
        if (!stop->reported) report_failure(&stop->reply, stop->tracee.tid, STOP_MISSED);
        g_ptr_array_remove_index_fast(stops, i);
    }
    return next_s;
}

static void trace(int events) {
    stops = g_ptr_array_new_with_free_func(stop_destroy);
    for (double next_s = now_s(); line >= 0 || stops->len || program; next_s = tidy()) {
        struct pollfd watched[] = {{events, POLLIN}, {line, POLLIN}, {program ? news : -1, POLLIN}};
        const struct timespec timeout = timespec_of(next_s - now_s());
        struct signalfd_siginfo drained;
        ppoll(watched, G_N_ELEMENTS(watched), &timeout, NULL);
        if (watched[0].revents) (void)!read(events, &drained, sizeof drained);
        if (watched[2].revents) program = 0; /* cpuwhy has gone */
        if (watched[1].revents) take_request();
        while (follow_event()) continue;
    }
}

/* So that `pkill cpuwhy` does not find it, even with -f. The arguments lie one after another from the first. */
static void change_name(const char *name) {
    g_autofree char *words = NULL;
    size_t length = 0;
    prctl(PR_SET_NAME, name);
    if (g_file_get_contents("/proc/self/cmdline", &words, &length, NULL) && length)
        g_strlcpy(memset(program_invocation_name, 0, length), name, length);
}

G_GNUC_NORETURN static void become_tracer(int socket) {
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    line = socket;
    if (program)
        setpgid(0, 0); /* from another session it would orphan any process group that the program makes */
    else
        setsid();
    change_name("sample-tracer");
    descriptors_close_others(line, news);
    trace(signalfd(-1, &children, SFD_NONBLOCK));
    _exit(0);
}

bool tracer_start(Tracer *tracer, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot make a socket");
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    *tracer = (Tracer){fork(), ends[0]};
    if (tracer->pid == 0) become_tracer(ends[1]);
    const bool started = tracer->pid > 0 || fail_errno(error, "cannot start the tracer");
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (!started) close(ends[0]);
    return started;
}

static void keep(pid_t child, int socket, void *ends) {
    program = child;
    news = socket;
    become_tracer(((const int *)ends)[1]);
}

bool tracer_start_as_parent(Tracer *tracer, Child *child, char *const *words, ChildSetup setup, void *context,
                            GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot make a socket");
    const bool started = child_prepare_kept(child, &(KeptLaunch){words, setup, context, keep, ends}, error);
    close(ends[1]);
    if (!started) close(ends[0]);
    if (started) *tracer = (Tracer){child->keeper, ends[0]};
    return started;
}

bool tracer_ask(const Tracer *tracer, const StopRequest *request, StopReport *report, int patience_ms) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return false;
    PassedSocket passed = {
        .header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&passed.header), &ends[1], sizeof(int));
    const struct msghdr message = {.msg_iov = &(struct iovec){(void *)request, sizeof *request},
                                   .msg_iovlen = 1,
                                   .msg_control = &passed,
                                   .msg_controllen = sizeof passed};
    const bool sent = sendmsg(tracer->line, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
    close(ends[1]);
    const bool taken = sent && poll(&(struct pollfd){ends[0], POLLIN}, 1, patience_ms) == 1 &&
                       recv(ends[0], report, sizeof *report, MSG_DONTWAIT) > 0 && report->outcome == STOP_TAKEN;
    close(ends[0]);
    return taken;
}

void tracer_release(const Tracer *tracer, pid_t tid) {
    send(tracer->line, &(StopRequest){.tid = tid, .release = true}, sizeof(StopRequest), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* A transfer may take any time to complete, and the tracer then outlives cpuwhy. */
void tracer_stop(Tracer *tracer) {
    shutdown(tracer->line, SHUT_RDWR);
    close(tracer->line);
    for (const double end_s = now_s() + END_PATIENCE_S; waitpid(tracer->pid, NULL, WNOHANG) == 0 && now_s() < end_s;)
        g_usleep(100);
}
