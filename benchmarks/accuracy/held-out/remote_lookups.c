/* cause: waiting round-trips. A client asks a slow server for one key at a time and blocks on each reply; fixed, it
 * asks for 50 at once. */
#include "../support.h"

#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

enum { KEYS = 550, MAX_BATCH = 50, ROUND_TRIP_MS = 2 };

static void *serve(void *endpoint) {
    const int peer = *(int *)endpoint;
    uint64_t keys[MAX_BATCH];
    ssize_t bytes;
    while ((bytes = read(peer, keys, sizeof keys)) > 0) {
        poll(NULL, 0, ROUND_TRIP_MS); /* HERE */
        for (size_t i = 0; i < bytes / sizeof *keys; i++) keys[i] = scramble(keys[i]) % 1000;
        if (write(peer, keys, bytes) != bytes) abort();
    }
    return NULL;
}

NOINLINE static uint64_t look_up(int server, uint64_t first, size_t count) {
    uint64_t message[MAX_BATCH] = {0}, sum = 0;
    const ssize_t bytes = count * sizeof *message;
    for (size_t i = 0; i < count; i++) message[i] = first + i;
    if (write(server, message, bytes) != bytes) abort();
    if (read(server, message, bytes) != bytes) abort(); /* HERE */
    for (size_t i = 0; i < count; i++) sum += message[i];
    return sum;
}

int main(int argc, char **argv) {
    int ends[2];
    pthread_t server;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) || pthread_create(&server, NULL, serve, &ends[1])) abort();
    const size_t batch = wants_fix(argc, argv) ? MAX_BATCH : 1;
    uint64_t sum = 0;
    for (uint64_t key = 0; key < KEYS; key += batch) sum += look_up(ends[0], key, batch);
    close(ends[0]);
    pthread_join(server, NULL);
    print_result(sum);
}
