#include "sampling/ptrace/short_transfer.h"

#include "linux/memory.h"
#include "linux/sysroot.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef enum {
    FILE_OTHER = 0,
    FILE_REGULAR = 1,
    FILE_PIPE = 2,
    FILE_SOCKET = 4,
    FILE_TERMINAL = 8,
    FILE_ENDLESS = 16, /* /dev/zero, /dev/urandom and their like */
} FileKind;

enum { WRITTEN_IN_PARTS = FILE_PIPE | FILE_SOCKET | FILE_TERMINAL | FILE_ENDLESS };
enum { MEMORY_DEVICES = 1, ZERO_DEVICE = 5, URANDOM_DEVICE = 9 };

static FileKind kind_of_device(dev_t device) {
    const unsigned number = major(device);
    if (number == MEMORY_DEVICES)
        return minor(device) >= ZERO_DEVICE && minor(device) <= URANDOM_DEVICE ? FILE_ENDLESS : FILE_OTHER;
    return number == 4 || number == 5 || (number >= 136 && number <= 143) ? FILE_TERMINAL : FILE_OTHER;
}

static FileKind kind_of(pid_t tid, uint64_t descriptor) {
    g_autofree char *path = sysroot_path("/proc/%d/fd/%d", tid, (int)descriptor);
    struct statx file;
    /* The stopped thread may be the one that serves this file system, so it must not be asked. */
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &file) != 0) return FILE_OTHER;
    switch (file.stx_mode & S_IFMT) {
    case S_IFREG: return FILE_REGULAR;
    case S_IFIFO: return FILE_PIPE;
    case S_IFSOCK: return FILE_SOCKET;
    case S_IFCHR: return kind_of_device(makedev(file.stx_rdev_major, file.stx_rdev_minor));
    default: return FILE_OTHER;
    }
}

static bool blocks_on(pid_t tid, uint64_t descriptor, unsigned kinds) {
    const FileKind kind = kind_of(tid, descriptor);
    if (!(kind & kinds) || kind & (FILE_REGULAR | FILE_ENDLESS)) return kind & kinds;
    g_autofree char *info = sysroot_read("/proc/%d/fdinfo/%d", tid, (int)descriptor);
    const char *flags = info ? strstr(info, "flags:") : NULL;
    return flags && !(g_ascii_strtoull(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

/* Before Linux 5.15 all kinds of Unix socket go by one name. */
static bool is_listed_as_stream(pid_t tid, const char *path) {
    struct stat file;
    g_autofree char *table = stat(path, &file) == 0 ? sysroot_read("/proc/%d/net/unix", tid) : NULL;
    char *rest = table, type[5], inode[21];
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (sscanf(line, "%*s %*s %*s %*s %4s %*s %20s", type, inode) == 2 &&
            g_ascii_strtoull(inode, NULL, 10) == file.st_ino)
            return g_ascii_strtoll(type, NULL, 16) == SOCK_STREAM;
    return false;
}

/* MSG_WAITALL means nothing to a datagram. On a Unix socket it also stops at ancillary data, if that is asked for. */
static bool waits_for_all(pid_t tid, uint64_t descriptor, uint64_t flags, bool with_control) {
    if ((flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE)) != MSG_WAITALL) return false;
    g_autofree char *path = sysroot_path("/proc/%d/fd/%d", tid, (int)descriptor);
    char name[32] = "";
    if (!blocks_on(tid, descriptor, FILE_SOCKET) || getxattr(path, "system.sockprotoname", name, sizeof name - 1) < 0)
        return false;
    if (strstr(name, "TCP")) return true;
    return !with_control &&
           (g_str_equal(name, "UNIX-STREAM") || (g_str_equal(name, "UNIX") && is_listed_as_stream(tid, path)));
}

/* No call moves more than this. */
static uint64_t left_of(uint64_t asked, uint64_t done) {
    const uint64_t most = MIN(asked, (uint64_t)(INT_MAX & -getpagesize()));
    return most - MIN(done, most);
}

/* These three change the arguments of `rest`, and return whether anything is left. */

static bool skip_count(SystemCall *rest, int count, uint64_t done) {
    return (rest->arguments[count] = left_of(rest->arguments[count], done)) > 0;
}

static bool skip_buffer(SystemCall *rest, int buffer, uint64_t done) {
    rest->arguments[buffer] += done;
    return skip_count(rest, buffer + 1, done);
}

static bool skip_vector(SystemCall *rest, pid_t tid, uint64_t vector, uint64_t count, uint64_t done) {
    struct iovec parts[IOV_MAX];
    count = memory_read(tid, vector, parts, MIN(count, IOV_MAX) * sizeof *parts) / sizeof *parts;
    for (size_t i = 0, passed = 0; i < count; passed += parts[i++].iov_len) {
        if (passed + parts[i].iov_len <= done) continue;
        rest->arguments[1] = (uint64_t)parts[i].iov_base + (done - passed);
        return (rest->arguments[2] = left_of(passed + parts[i].iov_len, done)) > 0;
    }
    return false;
}

static bool rest_of_send(pid_t tid, SystemCall *rest, uint64_t flags) {
    *rest =
        (SystemCall){SYS_sendto, {rest->arguments[0], rest->arguments[1], rest->arguments[2], flags & ~MSG_FASTOPEN}};
    return !(flags & MSG_DONTWAIT) && blocks_on(tid, rest->arguments[0], FILE_SOCKET);
}

static bool rest_of_message(pid_t tid, const SystemCall *call, uint64_t done, SystemCall *rest) {
    const uint64_t flags = call->arguments[2];
    struct msghdr message;
    if (memory_read(tid, call->arguments[1], &message, sizeof message) != sizeof message ||
        !skip_vector(rest, tid, (uint64_t)message.msg_iov, message.msg_iovlen, done))
        return false;
    if (call->number == SYS_sendmsg) return rest_of_send(tid, rest, flags);
    *rest = (SystemCall){SYS_recvfrom, {rest->arguments[0], rest->arguments[1], rest->arguments[2], flags}};
    return waits_for_all(tid, call->arguments[0], flags, message.msg_control);
}

static bool rest_of_vector(pid_t tid, const SystemCall *call, uint64_t done, SystemCall *rest, bool writes) {
    const bool has_flags = call->number == SYS_pwritev2 || call->number == SYS_preadv2;
    rest->number = writes ? SYS_write : SYS_read;
    return !(has_flags && call->arguments[5] & RWF_NOWAIT) &&
           skip_vector(rest, tid, call->arguments[1], call->arguments[2], done) &&
           blocks_on(tid, call->arguments[0], writes ? WRITTEN_IN_PARTS : FILE_ENDLESS);
}

static uint64_t last_message(const SystemCall *call, uint64_t done) {
    return call->arguments[1] + (done - 1) * sizeof(struct mmsghdr);
}

/* On a stream, sendmmsg counts a message of which it has sent only a part. */
static bool rest_of_last_message(pid_t tid, const SystemCall *call, uint64_t done, SystemCall *rest) {
    struct mmsghdr last;
    return memory_read(tid, last_message(call, done), &last, sizeof last) == sizeof last &&
           skip_vector(rest, tid, (uint64_t)last.msg_hdr.msg_iov, last.msg_hdr.msg_iovlen, last.msg_len);
}

/* recvmmsg has written back what is left of its time-out. */
static bool has_time_left(pid_t tid, uint64_t timeout) {
    struct timespec left;
    return !timeout || (memory_read(tid, timeout, &left, sizeof left) == sizeof left && (left.tv_sec || left.tv_nsec));
}

static bool rest_of_batch(pid_t tid, const SystemCall *call, uint64_t done, SystemCall *rest) {
    const bool sends = call->number == SYS_sendmmsg;
    if (sends && rest_of_last_message(tid, call, done, rest)) return rest_of_send(tid, rest, call->arguments[3]);
    rest->arguments[1] = call->arguments[1] + done * sizeof(struct mmsghdr);
    rest->arguments[2] = MIN((unsigned)call->arguments[2], IOV_MAX);
    return skip_count(rest, 2, done) && (sends || has_time_left(tid, call->arguments[4])) &&
           !(call->arguments[3] & (MSG_DONTWAIT | MSG_WAITFORONE)) && blocks_on(tid, call->arguments[0], FILE_SOCKET);
}

static bool rest_of_completions(const SystemCall *call, uint64_t done, SystemCall *rest) {
    rest->arguments[3] += done * 4 * sizeof(uint64_t);
    return !call->arguments[4] && skip_count(rest, 1, done) && skip_count(rest, 2, done);
}

/* The kernel has moved these calls' offsets on. They fill a pipe only as far as it has room, and empty one only of what
 * it holds. */
static bool rest_of_copy(pid_t tid, const SystemCall *call, uint64_t done, SystemCall *rest) {
    const uint64_t *arguments = call->arguments;
    if (call->number == SYS_copy_file_range) return skip_count(rest, 4, done);
    if (call->number == SYS_sendfile)
        return skip_count(rest, 3, done) && blocks_on(tid, arguments[0], FILE_REGULAR | FILE_SOCKET | FILE_TERMINAL);
    rest->arguments[5] |= SPLICE_F_NONBLOCK;
    return skip_count(rest, 4, done) && blocks_on(tid, arguments[2], FILE_REGULAR | FILE_SOCKET | FILE_TERMINAL);
}

bool transfer_remainder(pid_t tid, const SystemCall *call, uint64_t done, SystemCall *rest) {
    const uint64_t *arguments = call->arguments;
    *rest = *call;
    switch (call->number) {
    case SYS_write: return skip_buffer(rest, 1, done) && blocks_on(tid, arguments[0], WRITTEN_IN_PARTS);
    case SYS_read:
    case SYS_pread64: return skip_buffer(rest, 1, done) && blocks_on(tid, arguments[0], FILE_ENDLESS);
    case SYS_getrandom: return skip_buffer(rest, 0, done);
    case SYS_sendto: return skip_buffer(rest, 1, done) && rest_of_send(tid, rest, arguments[3]);
    case SYS_recvfrom: return skip_buffer(rest, 1, done) && waits_for_all(tid, arguments[0], arguments[3], false);
    case SYS_writev:
    case SYS_pwritev2: return rest_of_vector(tid, call, done, rest, true);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2: return rest_of_vector(tid, call, done, rest, false);
    case SYS_sendmsg:
    case SYS_recvmsg: return rest_of_message(tid, call, done, rest);
    case SYS_sendmmsg:
    case SYS_recvmmsg: return rest_of_batch(tid, call, done, rest);
    case SYS_io_getevents: return rest_of_completions(call, done, rest);
    case SYS_sendfile:
    case SYS_splice:
    case SYS_copy_file_range: return rest_of_copy(tid, call, done, rest);
    default: return false;
    }
}

uint64_t transfer_advance(pid_t tid, const SystemCall *call, uint64_t done, const SystemCall *rest, uint64_t moved) {
    if (call->number != SYS_sendmmsg || rest->number == SYS_sendmmsg) return done + moved;
    const uint64_t field = last_message(call, done) + offsetof(struct mmsghdr, msg_len);
    unsigned length = 0;
    memory_read(tid, field, &length, sizeof length);
    length += moved;
    memory_write(tid, field, &length, sizeof length);
    return done;
}

/* A socket tells of a reset only once, and SIGPIPE has been sent by now: so the whole call fails, as it would have if
 * the peer had gone a little sooner. Bytes that were received are never given up. */
int64_t transfer_result(const SystemCall *call, uint64_t done, int64_t failure) {
    const bool receives = call->number == SYS_recvfrom || call->number == SYS_recvmsg || call->number == SYS_recvmmsg;
    return !receives && (failure == -EPIPE || failure == -ECONNRESET) ? failure : (int64_t)done;
}
