/* cause: waiting. A client waits for each reply before it sends the next request. A timer stands in for the server.
   The fix keeps 20 requests in flight. */
#include "example.h"

#include <sys/timerfd.h>

enum { REQUESTS = 200, IN_FLIGHT = 20, ROUND_TRIP_NS = 5000000 };

static int send_request(void) {
    int connection = timerfd_create(CLOCK_MONOTONIC, 0);
    struct itimerspec round_trip = {.it_value.tv_nsec = ROUND_TRIP_NS};
    if (connection < 0 || timerfd_settime(connection, 0, &round_trip, NULL) != 0) err(1, "timerfd");
    return connection;
}

SEPARATE static uint64_t await_reply(int connection) {
    uint64_t reply;
    if (read(connection, &reply, sizeof reply) != sizeof reply) err(1, "read"); /* HERE */
    close(connection);
    return reply;
}

int main(int argc, char **argv) {
    int window = wants_fix(argc, argv) ? IN_FLIGHT : 1;
    uint64_t replies = 0;
    for (int sent = 0; sent < REQUESTS; sent += window) {
        int connections[IN_FLIGHT];
        for (int i = 0; i < window; i++) connections[i] = send_request();
        for (int i = 0; i < window; i++) replies += await_reply(connections[i]);
    }
    return print_result(replies);
}
