#include "offcpu/blocked_sample.h"

#include "linux/clock.h"
#include "linux/memory.h"
#include "linux/sysroot.h"
#include "offcpu/wait_timeline.h"
#include "process/process_memory.h"
#include "process/syscall_decode.h"
#include "runtimes/launch_site.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define POLL_TRUSTED_S 0.25

enum { MOST_DESCRIPTORS = 32, FEW_DESCRIPTORS = 4, FRAMES_WITH_ROLES = 8, STACK_BYTES = 32768 };

/* Each descriptor takes several system calls to describe, and an event loop waits on much the same ones again and
 * again. */
typedef struct {
    uint64_t pc, first_argument;
    double time_s;
    Wait wait;
} KnownPoll;

static const StateKind known_poll_kind = {sizeof(KnownPoll)};

/* A path may also be a named pipe's or a device's. An open that waits for the other end of one can be interrupted,
 * which an open that waits for a disk cannot. */
static WaitKind kind_of_file(const Call *call, pid_t tid, char state) {
    if (call->descriptor < 0) return state == 'S' && g_str_has_prefix(call->name, "open") ? WAIT_OTHER : WAIT_DISK;
    g_autofree char *path = sysroot_path("/proc/%d/fd/%d", tid, call->descriptor);
    struct statx file = {0};
    statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &file);
    return S_ISFIFO(file.stx_mode) ? WAIT_PIPE : S_ISCHR(file.stx_mode) ? WAIT_OTHER : WAIT_DISK;
}

static WaitKind kind_of(const Call *call, pid_t tid, char state) {
    return call->wait == WAIT_DISK ? kind_of_file(call, tid, state) : call->wait;
}

static void add_selected(GArray *descriptors, pid_t tid, const uint64_t *arguments) {
    const int count = CLAMP((int)arguments[0], 0, FD_SETSIZE);
    fd_set reading = {0}, writing = {0};
    memory_read(tid, arguments[1], &reading, (count + 7) / 8);
    memory_read(tid, arguments[2], &writing, (count + 7) / 8);
    for (int descriptor = 0; descriptor < count; descriptor++)
        if (FD_ISSET(descriptor, &reading) || FD_ISSET(descriptor, &writing))
            g_array_append_val(descriptors, descriptor);
}

static void add_polled(GArray *descriptors, pid_t tid, const uint64_t *arguments) {
    struct pollfd polled[MOST_DESCRIPTORS];
    const size_t bytes = memory_read(tid, arguments[0], polled, MIN(arguments[1], MOST_DESCRIPTORS) * sizeof *polled);
    for (size_t i = 0; i < bytes / sizeof *polled; i++)
        if (polled[i].fd >= 0) g_array_append_val(descriptors, polled[i].fd);
}

static void add_registered(GArray *descriptors, pid_t tid, int epoll) {
    g_autofree char *text = sysroot_read("/proc/%d/fdinfo/%d", tid, epoll);
    for (const char *at = text; at && descriptors->len < MOST_DESCRIPTORS && (at = strstr(at, "tfd:")); at++) {
        const int descriptor = (int)g_ascii_strtoll(at + strlen("tfd:"), NULL, 10);
        g_array_append_val(descriptors, descriptor);
    }
}

/* The first few of those that the call waits on. */
static GArray *descriptors_of(const Call *call, pid_t tid, const uint64_t *arguments) {
    GArray *descriptors = g_array_new(false, false, sizeof(int));
    if (call->descriptor >= 0) g_array_append_val(descriptors, call->descriptor);
    if (call->wait != WAIT_EVENTS) return descriptors;
    if (strstr(call->name, "select")) add_selected(descriptors, tid, arguments);
    if (g_str_has_suffix(call->name, "poll")) add_polled(descriptors, tid, arguments);
    if (g_str_has_prefix(call->name, "epoll")) add_registered(descriptors, tid, (int)arguments[0]);
    return g_array_set_size(descriptors, MIN(descriptors->len, MOST_DESCRIPTORS));
}

/* An event loop also watches a pipe or an eventfd by which it is woken, so TCP sockets come before those. */
static bool name_peer(Wait *wait, Connections *connections, const Thread *thread, const GArray *descriptors) {
    uint64_t inode = 0;
    int count = 0;
    for (guint i = 0; i < descriptors->len; i++) {
        const uint64_t found = tcp_socket_inode(thread->tid, g_array_index(descriptors, int, i));
        if (found && found != inode) inode = found, count++;
    }
    if (!count) return false;
    const TcpSocket *socket = count == 1 ? connections_find(connections, thread->process->pid, inode) : NULL;
    wait->kind = WAIT_SOCKET;
    wait->target = g_intern_string(socket      ? socket->state == TCP_LISTEN ? socket->local : socket->peer
                                   : count > 1 ? "several TCP sockets"
                                               : "a TCP socket");
    wait->state = socket ? tcp_state_name(socket->state) : NULL;
    return true;
}

/* A poll on descriptors of one kind is a wait of that kind. Timers and eventfds are of none. */
static void name_polled(Wait *wait, const Call *poll, pid_t tid, const GArray *descriptors) {
    Wait found = {.kind = WAIT_EVENTS};
    for (guint i = 0; i < descriptors->len; i++) {
        Call one = *poll;
        call_describe_descriptor(&one, tid, g_array_index(descriptors, int, i));
        const WaitKind kind = kind_of(&one, tid, 'S');
        if (kind == WAIT_OTHER || kind == WAIT_EVENTS) continue;
        if (found.kind != WAIT_EVENTS && found.kind != kind) return;
        found.target = found.kind == WAIT_EVENTS ? one.target : NULL;
        found.kind = kind;
    }
    wait->kind = found.kind;
    wait->target = found.target;
}

/* Names are looked up only for a futex, which may be a lock, a join or neither. */
static unsigned roles_of(const BlockedSampler *sampler, const Thread *thread, const TaskCall *call,
                         const StackWalk *walk) {
    unsigned roles = 0;
    for (size_t i = 0; call->number == SYS_futex && i < MIN(walk->depth, FRAMES_WITH_ROLES); i++)
        roles |= role_cache_find(sampler->roles, space_code(thread->process->space, walk->frames[i]));
    return roles;
}

/* The one that was started last, or NULL. */
static const char *name_of_child(const Process *process) {
    const Process *latest = NULL;
    FOR_EACH_VALUE (const Process, child, process->program->processes)
        if (child->parent == process->pid && (!latest || child->image > latest->image)) latest = child;
    return latest && *process_name(latest) ? g_intern_string(process_name(latest)) : NULL;
}

/* A loop that waits on Unix sockets is taken to be a server's too. */
static bool waits_for_work(const Wait *wait, Connections *connections, const Thread *thread,
                           const GArray *descriptors) {
    if (!wait->call || wait->kind != WAIT_SOCKET || strstr(wait->call, "send") || strstr(wait->call, "write"))
        return false;
    bool has_tcp = false;
    for (guint i = 0; i < descriptors->len && !g_str_has_prefix(wait->call, "accept"); i++) {
        const uint64_t inode = tcp_socket_inode(thread->tid, g_array_index(descriptors, int, i));
        if (inode && connections_is_inbound(connections, thread->process->pid, inode)) return true;
        has_tcp |= inode != 0;
    }
    return g_str_has_prefix(wait->call, "accept") || (!has_tcp && g_str_has_prefix(wait->call, "epoll"));
}

static void describe_descriptors(Wait *wait, Connections *connections, Thread *thread, const Call *call,
                                 const TaskCall *blocked) {
    KnownPoll *known = thread_state(thread, &known_poll_kind);
    if (known->pc == blocked->pc && known->first_argument == blocked->arguments[0] &&
        now_s() - known->time_s < POLL_TRUSTED_S) {
        *wait = known->wait;
        return;
    }
    g_autoptr(GArray) descriptors = descriptors_of(call, thread->tid, blocked->arguments);
    if (!name_peer(wait, connections, thread, descriptors) && wait->kind == WAIT_EVENTS)
        name_polled(wait, call, thread->tid, descriptors);
    const bool polls = call->wait == WAIT_EVENTS;
    wait->for_work = waits_for_work(wait, connections, thread, descriptors) ||
                     (polls && !wait->state && unix_socket_listens(thread->tid, descriptors));
    if (descriptors->len > FEW_DESCRIPTORS || (polls && wait->for_work))
        *known = (KnownPoll){blocked->pc, blocked->arguments[0], now_s(), *wait};
}

static void describe(Wait *wait, const BlockedSampler *sampler, Thread *thread, const TaskCall *blocked, char state,
                     const StackWalk *walk) {
    const Call call =
        call_describe(thread, blocked->number, blocked->arguments, roles_of(sampler, thread, blocked, walk));
    *wait = (Wait){call.name, call.target, .kind = kind_of(&call, thread->tid, state)};
    describe_descriptors(wait, sampler->connections, thread, &call, blocked);
    if (wait->kind == WAIT_CHILD && blocked->number != SYS_futex) wait->target = name_of_child(thread->process);
    if (walk->lock == LOCK_AWAITED) *wait = (Wait){call.name, g_intern_string(INTERPRETER_LOCK), .kind = WAIT_LOCK};
    if (walk->role == THREAD_IDLE) *wait = (Wait){call.name, .kind = WAIT_IDLE};
}

static bool is_still_in(const Thread *thread, const TaskCall *call) {
    TaskCall again;
    return task_call(thread->process->pid, thread->tid, &again) && again.number == call->number &&
           again.pc == call->pc && again.stack_pointer == call->stack_pointer &&
           memcmp(again.arguments, call->arguments, sizeof again.arguments) == 0;
}

/* Outside a system call, a thread that cannot be interrupted is waiting for a page. */
static WaitKind kind_by_state(char state, WaitKind otherwise) {
    return g_ascii_tolower(state) == 't' ? WAIT_STOPPED : state == 'D' ? WAIT_DISK : otherwise;
}

static const StateKind renewals_kind = {sizeof(int)};

/* A caller may be in code that was mapped later, and a process that only waits has no other sample to show that. Some
 * stacks are never whole, so each reading is trusted for twice as long. Returns whether they were read. */
static bool renew_mappings(Thread *thread) {
    Process *process = thread->process;
    int *renewals = process_state(process, &renewals_kind);
    if (now_s() - process->mapped_s <= ldexp(FRESH_MAPPINGS_S, *renewals)) return false;
    process_refresh(process, thread->tid, 0);
    ++*renewals;
    return true;
}

GBytes *sample_blocked_thread(const BlockedSampler *sampler, Thread *thread, const TaskCall *call, char state,
                              uint64_t *time_ns) {
    Process *process = thread->process;
    TaskStatus status = {.state = state};
    if (!state) task_status(process->pid, thread->tid, &status);
    *time_ns = now_ns();
    if (!call->pc) return wait_create(&(Wait){.kind = kind_by_state(status.state, WAIT_UNATTRIBUTED)}, NULL, 0);
    uint8_t stack[STACK_BYTES];
    uint64_t frames[MOST_FRAMES];
    const size_t stack_bytes = process_read_stack(process, thread->tid, call->stack_pointer, stack, sizeof stack);
    if (!is_still_in(thread, call)) return NULL;
    if (!space_mapping(process->space, call->pc)) process_refresh(process, thread->tid, FRESH_MAPPINGS_S);
    const Registers registers = call_registers(call);
    StackWalk walk;
    do {
        walk = (StackWalk){.still = true,
                           .blocked = true,
                           .unwinder = unwinder_begin(process->space, &registers, stack, stack_bytes),
                           .frames = frames,
                           .capacity = G_N_ELEMENTS(frames)};
        stack_walk(sampler->walker, thread, &walk);
    } while (!walk.whole && renew_mappings(thread));
    const Runtime *runtime = process_runtime(process);
    if (runtime && runtime->needs_still && !is_still_in(thread, call)) return NULL;
    Wait wait = {.kind = kind_by_state(status.state, WAIT_OTHER)};
    if (call_is_native(call) && wait.kind != WAIT_STOPPED) describe(&wait, sampler, thread, call, status.state, &walk);
    if (wait.kind == WAIT_CHILD || wait.kind == WAIT_PIPE || wait.kind == WAIT_EVENTS) launch_site_note(process, &walk);
    return wait_create(&wait, frames, walk.depth);
}
