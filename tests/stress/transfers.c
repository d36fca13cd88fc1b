/* Targets that notice a transfer cut short, and any byte lost, repeated or moved. None has a signal handler, so each
   blocking call must move all that it is asked to. */
#include "target.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <termios.h>

enum { BLOCK = 1 << 20, PARTS = 4, PART = BLOCK / PARTS, SOCKET_BUFFER = 65536, DATAGRAMS = 256 };
enum { PIPE = 1, UNIX = 2, TCP = 4, PTY = 8, SOCKETS = UNIX | TCP, ANY = PIPE | SOCKETS | PTY };

static char pattern[BLOCK];
static int pattern_file;
static atomic_bool finishing;

static void make_pattern(void) {
    for (uint32_t i = 0; i < BLOCK / sizeof i; i++) memcpy(pattern + i * sizeof i, &(uint32_t){i * 2654435761u}, 4);
    pattern_file = memfd_create("pattern", 0);
    REQUIRE(write(pattern_file, pattern, BLOCK) == BLOCK);
}

static void connect_on_loopback(int ends[2]) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
    REQUIRE(getsockname(listener, (void *)&address, &(socklen_t){sizeof address}) == 0);
    ends[1] = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){2 * SOCKET_BUFFER}, sizeof(int)) == 0);
    REQUIRE(connect(ends[1], (void *)&address, sizeof address) == 0 && (ends[0] = accept(listener, NULL, NULL)) >= 0);
    close(listener);
}

static void open_terminal(int ends[2]) {
    struct termios modes;
    REQUIRE((ends[0] = posix_openpt(O_RDWR | O_NOCTTY)) >= 0 && unlockpt(ends[0]) == 0);
    REQUIRE((ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY)) >= 0 && tcgetattr(ends[1], &modes) == 0);
    cfmakeraw(&modes);
    REQUIRE(tcsetattr(ends[1], TCSANOW, &modes) == 0);
}

static const char *open_channel(int kind, int ends[2]) {
    if (kind == PIPE) REQUIRE(pipe(ends) == 0);
    if (kind == UNIX) REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (kind == TCP) connect_on_loopback(ends);
    if (kind == PTY) open_terminal(ends);
    return kind == PIPE ? "a pipe" : kind == UNIX ? "a Unix socket" : kind == TCP ? "TCP" : "a terminal";
}

/* Each mover moves one block, and returns how many bytes it was told had been moved. */
typedef ssize_t Mover(int descriptor, char *block);

static struct iovec *split(char *block, struct iovec parts[PARTS]) {
    for (int i = 0; i < PARTS; i++) parts[i] = (struct iovec){block + i * PART, PART};
    return parts;
}

#define PARTS_OF(block) split(block, (struct iovec[PARTS]){{0}})
#define MESSAGE_OF(block) (&(struct msghdr){.msg_iov = PARTS_OF(block), .msg_iovlen = PARTS})

static ssize_t by_write(int to, char *block) {
    return write(to, block, BLOCK);
}

static ssize_t by_writev(int to, char *block) {
    return writev(to, PARTS_OF(block), PARTS);
}

static ssize_t by_sendto(int to, char *block) {
    return sendto(to, block, BLOCK, 0, NULL, 0);
}

static ssize_t by_sendmsg(int to, char *block) {
    return sendmsg(to, MESSAGE_OF(block), 0);
}

static ssize_t by_sendmmsg(int to, char *block) {
    struct iovec *parts = PARTS_OF(block);
    struct mmsghdr messages[PARTS];
    for (int i = 0; i < PARTS; i++) messages[i] = (struct mmsghdr){{.msg_iov = &parts[i], .msg_iovlen = 1}, 0};
    ssize_t bytes = 0;
    for (int i = sendmmsg(to, messages, PARTS, 0); i > 0; i--) bytes += messages[i - 1].msg_len;
    return bytes;
}

static ssize_t by_sendfile(int to, char *block) {
    off_t offset = block - pattern;
    ssize_t bytes = sendfile(to, pattern_file, &offset, BLOCK);
    return offset == bytes ? bytes : -1;
}

/* What a pipe holds must all leave it in one call. */
static ssize_t by_splice(int to, char *block) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    fcntl(ends[1], F_SETPIPE_SZ, BLOCK);
    loff_t offset = block - pattern;
    ssize_t done = 0;
    for (ssize_t held; done < BLOCK; done += held) {
        held = splice(pattern_file, &offset, ends[1], NULL, BLOCK - done, 0);
        if (held <= 0 || splice(ends[0], NULL, to, NULL, held, 0) != held) break;
    }
    close(ends[0]);
    close(ends[1]);
    return done;
}

static ssize_t piecemeal(int descriptor, char *block, short direction) {
    ssize_t done = 0;
    while (done < BLOCK) {
        ssize_t bytes = direction == POLLOUT ? write(descriptor, block + done, BLOCK - done)
                                             : read(descriptor, block + done, BLOCK - done);
        if (bytes > 0)
            done += bytes;
        else if (bytes == 0 || errno != EAGAIN || poll(&(struct pollfd){descriptor, direction, 0}, 1, -1) != 1)
            break;
    }
    return done;
}

static ssize_t by_nonblocking_writes(int to, char *block) {
    REQUIRE(fcntl(to, F_SETFL, O_NONBLOCK) == 0);
    return piecemeal(to, block, POLLOUT);
}

static ssize_t by_nonblocking_reads(int from, char *block) {
    REQUIRE(fcntl(from, F_SETFL, O_NONBLOCK) == 0);
    return piecemeal(from, block, POLLIN);
}

static ssize_t by_reads(int from, char *block) {
    return piecemeal(from, block, POLLIN);
}

static ssize_t by_recv(int from, char *block) {
    return recv(from, block, BLOCK, MSG_WAITALL);
}

static ssize_t by_recvmsg(int from, char *block) {
    return recvmsg(from, MESSAGE_OF(block), MSG_WAITALL);
}

typedef struct {
    const char *name;
    Mover *send, *receive;
    int channels;
} Route;

#define ROUTE(send, receive, channels) \
    { #send " and " #receive, by_##send, by_##receive, channels }

static const Route routes[] = {
    ROUTE(write, reads, ANY),        ROUTE(writev, reads, ANY),
    ROUTE(sendto, recv, SOCKETS),    ROUTE(sendmsg, recvmsg, SOCKETS),
    ROUTE(sendmmsg, reads, SOCKETS), ROUTE(sendfile, reads, SOCKETS),
    ROUTE(splice, recv, SOCKETS),    ROUTE(nonblocking_writes, nonblocking_reads, ANY),
};

typedef struct {
    const Route *route;
    const char *channel;
    int ends[2];
    int blocks;
} Stream;

static void fail_stream(const Stream *stream, const char *what, ssize_t bytes) {
    printf("%s on %s: %s, %zd of %d bytes\n", stream->route->name, stream->channel, what, bytes, BLOCK);
    exit(1);
}

static void *receive_blocks(void *item) {
    Stream *stream = item;
    char *block = malloc(BLOCK);
    for (int received = 0; received < stream->blocks; received++) {
        memset(block, 0, BLOCK);
        ssize_t bytes = stream->route->receive(stream->ends[0], block);
        if (bytes != BLOCK) fail_stream(stream, "short receive", bytes);
        if (memcmp(block, pattern, BLOCK) != 0) fail_stream(stream, "wrong bytes", bytes);
    }
    free(block);
    return NULL;
}

static void run_stream(const Route *route, int kind, int blocks) {
    Stream stream = {.route = route, .blocks = kind == PTY ? (blocks + 7) / 8 : blocks};
    stream.channel = open_channel(kind, stream.ends);
    pthread_t receiver = start_thread(receive_blocks, &stream);
    for (int i = 0; i < stream.blocks; i++) {
        ssize_t bytes = route->send(stream.ends[1], pattern);
        if (bytes != BLOCK) fail_stream(&stream, "short send", bytes);
    }
    REQUIRE(pthread_join(receiver, NULL) == 0);
    if (poll(&(struct pollfd){stream.ends[0], POLLIN, 0}, 1, 0) != 0) fail_stream(&stream, "bytes left over", 0);
    close(stream.ends[0]);
    close(stream.ends[1]);
}

static void run_routes(int channels, int blocks) {
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        for (int kind = 1; kind <= PTY && !finishing; kind *= 2)
            if (routes[i].channels & channels & kind) run_stream(&routes[i], kind, blocks);
}

static void transfer_on(int channels) {
    make_pattern();
    print_work(8000);
    run_routes(channels, 32);
    puts("every byte arrived");
}

void pipe_transfers(void) {
    transfer_on(PIPE);
}

void unix_transfers(void) {
    transfer_on(UNIX);
}

void tcp_transfers(void) {
    transfer_on(TCP);
}

void terminal_transfers(void) {
    transfer_on(PTY);
}

static void *send_datagrams(void *socket) {
    for (int number = 0; number < 120 * DATAGRAMS;) {
        int numbers[DATAGRAMS];
        struct iovec parts[DATAGRAMS];
        struct mmsghdr messages[DATAGRAMS];
        for (int i = 0; i < DATAGRAMS; i++) {
            numbers[i] = number++;
            parts[i] = (struct iovec){&numbers[i], sizeof *numbers};
            messages[i] = (struct mmsghdr){{.msg_iov = &parts[i], .msg_iovlen = 1}, 0};
        }
        REQUIRE(sendmmsg(*(int *)socket, messages, DATAGRAMS, 0) == DATAGRAMS);
    }
    return NULL;
}

/* A recvmmsg that is cut short also leaves an error on the socket for the next call. */
void datagram_batches(void) {
    int ends[2], numbers[DATAGRAMS];
    struct iovec parts[DATAGRAMS];
    struct mmsghdr messages[DATAGRAMS];
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    REQUIRE(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int)) == 0);
    pthread_t sender = start_thread(send_datagrams, &ends[1]);
    for (int batch = 0; batch < 120; batch++) {
        for (int i = 0; i < DATAGRAMS; i++) {
            parts[i] = (struct iovec){&numbers[i], sizeof *numbers};
            messages[i] = (struct mmsghdr){{.msg_iov = &parts[i], .msg_iovlen = 1}, 0};
        }
        REQUIRE(recvmmsg(ends[0], messages, DATAGRAMS, 0, batch % 2 ? &(struct timespec){600, 0} : NULL) == DATAGRAMS);
        for (int i = 0; i < DATAGRAMS; i++) REQUIRE(numbers[i] == batch * DATAGRAMS + i);
    }
    REQUIRE(pthread_join(sender, NULL) == 0);
    puts("every datagram arrived");
}

/* No 16 bytes of a random block are all zero, so any that are have not been filled. */
static bool is_filled(const char *block) {
    for (int at = 0; at < BLOCK; at += 16)
        if (memcmp(block + at, (char[16]){0}, 16) == 0) return false;
    return true;
}

static void use_devices(int zero, int random, char *block) {
    static const char zeros[BLOCK];
    REQUIRE(getrandom(memset(block, 0, BLOCK), BLOCK, 0) == BLOCK && is_filled(block));
    REQUIRE(read(random, memset(block, 0, BLOCK), BLOCK) == BLOCK && is_filled(block));
    REQUIRE(readv(random, PARTS_OF(memset(block, 0, BLOCK)), PARTS) == BLOCK && is_filled(block));
    for (int i = 0; i < 8; i++) {
        REQUIRE(pread(zero, memset(block, 1, BLOCK), BLOCK, 0) == BLOCK && memcmp(block, zeros, BLOCK) == 0);
        REQUIRE(readv(zero, PARTS_OF(memset(block, 1, BLOCK)), PARTS) == BLOCK && memcmp(block, zeros, BLOCK) == 0);
    }
}

static void copy_files(char *block) {
    int copy = memfd_create("copy", 0);
    loff_t from = 0;
    REQUIRE(copy_file_range(pattern_file, &from, copy, NULL, BLOCK, 0) == BLOCK && from == BLOCK);
    REQUIRE(sendfile(copy, pattern_file, &(off_t){0}, BLOCK) == BLOCK && lseek(copy, 0, SEEK_END) == 2 * BLOCK);
    for (int i = 0; i < 2; i++)
        REQUIRE(pread(copy, block, BLOCK, i * BLOCK) == BLOCK && memcmp(block, pattern, BLOCK) == 0);
    close(copy);
}

void devices_and_files(void) {
    static char block[BLOCK];
    make_pattern();
    int zero = open("/dev/zero", O_RDONLY), random = open("/dev/urandom", O_RDONLY);
    for (int round = 0; round < 10; round++) {
        use_devices(zero, random, block);
        for (int i = 0; i < 3; i++) copy_files(block);
    }
    puts("every byte arrived");
}

/* The kernel drops these before they can disturb a call, unless the thread is traced. */
void ignored_signals(void) {
    signal(SIGUSR1, SIG_IGN);
    pid_t receiver = getpid(), sender = start_child();
    for (int i = 0; sender == 0; i++) {
        if (tgkill(receiver, receiver, (int[]){SIGCHLD, SIGWINCH, SIGURG, SIGUSR1}[i % 4]) != 0) _exit(0);
        usleep(100);
    }
    transfer_on(PIPE | UNIX);
    kill(sender, SIGKILL);
    wait_for(sender, 0);
}

static void *transfer_until_finished(void *unused) {
    while (!finishing) run_routes(ANY, 4);
    return unused;
}

/* The service whose profiler is killed, stopped or hung up on. It checks its own work until its input closes. */
void survivor(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* Yama would otherwise admit only ancestors */
    signal(SIGHUP, SIG_IGN);
    make_pattern();
    pthread_t sender = start_thread(transfer_until_finished, NULL);
    compute_until_input_ends();
    finishing = true;
    REQUIRE(pthread_join(sender, NULL) == 0);
    print_signal_state();
    puts("every byte arrived");
}
