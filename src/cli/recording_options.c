#include "cli/recording_options.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

bool option_time(const char *value, void *member, GError **error) {
    return report_time_parse(value, member, error);
}

/* A script's standard input is often a pipe that has nothing to do with this, so a file that is there comes first. */
const char *usual_recording(void) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode)) return "perf.data";
    if (!g_file_test("perf.data", G_FILE_TEST_EXISTS)) return "-";
    struct pollfd input = {STDIN_FILENO, POLLIN};
    const bool is_spent = poll(&input, 1, 0) == 1 && input.revents == POLLHUP;
    if (!is_spent) terminal_complain("reading the file perf.data, and not standard input; -i - reads that");
    return "perf.data";
}
