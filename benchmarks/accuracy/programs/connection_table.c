/* cause: tlb-miss. Packets update the headers of 6,000 connections, which fit the caches but lie on a page each;
 * fixed, the same layout is in huge pages. */
#include "../support.h"

enum { CONNECTIONS = 6000, PACKETS = 1 << 15 };

struct connection {
    uint64_t bytes_received;
    uint64_t packets_received;
    char window[4144];
};

struct packet {
    uint16_t connection;
    uint16_t length;
};

NOINLINE static void account(struct connection *connections, const struct packet *packets) {
    for (int i = 0; i < PACKETS; i++) {
        struct connection *peer = &connections[packets[i].connection];
        peer->bytes_received += packets[i].length; /* HERE */
        peer->packets_received++;
    }
}

int main(int argc, char **argv) {
    static struct packet packets[PACKETS];
    const int advice = wants_fix(argc, argv) ? MADV_HUGEPAGE : MADV_NOHUGEPAGE;
    struct connection *connections = allocate_pages(CONNECTIONS * sizeof *connections, advice);
    for (int i = 0; i < PACKETS; i++) packets[i] = (struct packet){random_below(CONNECTIONS), random_below(1500)};
    for (int burst = 0; burst < 7000; burst++) account(connections, packets);
    print_result(connections[packets[0].connection].bytes_received);
}
