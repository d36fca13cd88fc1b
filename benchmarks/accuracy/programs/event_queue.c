/* cause: store-forwarding. An event is filled in field by field and at once copied whole; fixed, it is filled in where
 * it belongs. */
#include "../support.h"

enum { QUEUE_LENGTH = 512 };

struct event {
    uint64_t time;
    uint32_t source;
    uint16_t length;
    uint8_t kind;
    uint8_t priority;
};

static struct event queue[QUEUE_LENGTH];

NOINLINE static void describe(struct event *event, uint64_t tick) {
    event->time = tick;
    event->source = tick >> 4;
    event->length = tick * 3;
    event->kind = tick & 7;
    event->priority = 1;
}

NOINLINE static void enqueue_copies(uint64_t ticks) {
    for (uint64_t tick = 0; tick < ticks; tick++) {
        struct event event;
        describe(&event, tick);
        queue[tick % QUEUE_LENGTH] = event; /* HERE */
    }
}

NOINLINE static void enqueue_in_place(uint64_t ticks) {
    for (uint64_t tick = 0; tick < ticks; tick++) describe(&queue[tick % QUEUE_LENGTH], tick);
}

int main(int argc, char **argv) {
    (wants_fix(argc, argv) ? enqueue_in_place : enqueue_copies)(160000000);
    touch(queue);
    print_result(queue[5].time + queue[9].source);
}
