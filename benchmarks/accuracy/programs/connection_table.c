/* cause: tlb-miss. Packets update the headers of 6,000 connections, which fit the caches but lie on a page each; fixed,
 * the headers still take a line each but lie together, apart from their buffers. */
#include "../support.h"

enum { CONNECTIONS = 6000, PACKETS = 1 << 13, HEADER_BYTES = 64, BUFFER_BYTES = 4096 };

struct header {
    uint64_t bytes_received;
    uint64_t packets_received;
};

struct packet {
    struct header *connection;
    uint64_t length;
};

NOINLINE static void account(const struct packet *packets) {
    for (int i = 0; i < PACKETS; i++) {
        struct header *peer = packets[i].connection;
        peer->bytes_received += packets[i].length; /* HERE */
        peer->packets_received++;
    }
}

int main(int argc, char **argv) {
    static struct packet packets[PACKETS];
    char *pool = allocate_pages(CONNECTIONS * (HEADER_BYTES + BUFFER_BYTES), MADV_NOHUGEPAGE);
    const size_t spacing = wants_fix(argc, argv) ? HEADER_BYTES : HEADER_BYTES + BUFFER_BYTES;
    for (int i = 0; i < PACKETS; i++) {
        packets[i].connection = (struct header *)(pool + random_below(CONNECTIONS) * spacing);
        packets[i].length = random_below(1500);
    }
    for (int burst = 0; burst < 38000; burst++) account(packets);
    print_result(packets[0].connection->bytes_received);
}
