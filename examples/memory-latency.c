/* cause: memory-latency. Routes through a large table are followed one at a time, so each hop waits for memory.
   The fix advances all the routes together, so that their misses overlap. */
#include "example.h"

enum { STOPS = 1 << 22, ROUTES = 16, HOPS = 350000 };

struct stop {
    uint32_t next;
    char name[60];
};

SEPARATE static uint32_t follow(const struct stop *stops, uint32_t at) {
    for (int hop = 0; hop < HOPS; hop++) {
        at = stops[at].next; /* HERE */
    }
    return at;
}

SEPARATE static void follow_together(const struct stop *stops, uint32_t at[ROUTES]) {
    for (int hop = 0; hop < HOPS; hop++)
        for (int route = 0; route < ROUTES; route++) at[route] = stops[at[route]].next;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    struct stop *stops = allocate(STOPS * sizeof *stops);
    /* A full-period congruential sequence: one tour that visits every stop. */
    for (uint32_t i = 0; i < STOPS; i++) stops[i].next = (i * 1664525 + 1013904223) % STOPS;
    uint32_t at[ROUTES];
    for (int route = 0; route < ROUTES; route++) at[route] = scramble(route) % STOPS;

    if (fixed)
        follow_together(stops, at);
    else
        for (int route = 0; route < ROUTES; route++) at[route] = follow(stops, at[route]);
    return print_result(at[0] + at[ROUTES - 1]);
}
