/* cause: syscalls. std::endl flushes the log after every line; fixed, lines end in a plain newline. */
#include "../support.h"

#include <fstream>

NOINLINE static void log_request(std::ostream &log, bool flush) {
    log << "GET /index.html 200";
    if (flush)
        log << std::endl; /* HERE */
    else
        log << '\n';
}

int main(int argc, char **argv) {
    std::ofstream log("/dev/null");
    const bool flush = !wants_fix(argc, argv);
    for (int request = 0; request < 1700000; request++) log_request(log, flush);
    print_result(log.good());
}
