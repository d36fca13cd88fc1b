/* Counting needs a translator, and replays on aarch64 are single-stepped: a window would take a minute. */
#include "arch/counting_runner.h"

CountingRunner *counting_runner_create(GError **error) {
    fail(error, "instructions are estimated only on x86-64");
    return NULL;
}

void counting_runner_destroy(CountingRunner *runner G_GNUC_UNUSED) {
    g_assert_not_reached();
}

Sandbox *counting_runner_sandbox(CountingRunner *runner G_GNUC_UNUSED) {
    g_assert_not_reached();
}

bool counting_runner_start(CountingRunner *runner G_GNUC_UNUSED, const RunnerJob *job G_GNUC_UNUSED) {
    g_assert_not_reached();
}

RunnerStop counting_runner_resume(CountingRunner *runner G_GNUC_UNUSED, const MemorySource *memory G_GNUC_UNUSED,
                                  const MemorySource *memory_at_goal G_GNUC_UNUSED) {
    g_assert_not_reached();
}

void counting_runner_require(CountingRunner *runner G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED,
                             uint64_t value G_GNUC_UNUSED) {
    g_assert_not_reached();
}

Executed counting_runner_executed(const CountingRunner *runner G_GNUC_UNUSED) {
    g_assert_not_reached();
}
