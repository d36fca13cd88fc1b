/* A replay must do just what the thread itself would, and leave it untouched. The oracle is the kernel's single-step.
 */
#include "arch/stepper.h"
#include "linux/memory.h"
#include "linux/sysroot.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    pid_t pid;
    int output;
    Registers registers;
    ThreadExtras extras;
    Stepper *stepper;
    GArray *steps; /* Registers */
    Operation last;
} Fixture;

static void set_up(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    g_autofree char *program = g_test_build_filename(G_TEST_BUILT, "replayed", NULL);
    g_assert_true(g_spawn_async_with_pipes(NULL, (char *[]){program, NULL}, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                           &fixture->pid, NULL, &fixture->output, NULL, NULL));
    int status;
    waitpid(fixture->pid, &status, 0);
    g_assert_true(WIFSTOPPED(status));
    g_assert_true(thread_read(fixture->pid, &fixture->registers, &fixture->extras));
    fixture->stepper = stepper_create(NULL);
    g_assert_nonnull(fixture->stepper);
    fixture->steps = g_array_new(false, true, sizeof(Registers));
}

static void tear_down(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    kill(fixture->pid, SIGKILL);
    waitpid(fixture->pid, NULL, 0);
    close(fixture->output);
    stepper_destroy(fixture->stepper);
    g_array_unref(fixture->steps);
}

static size_t read_target(void *context, uint64_t address, void *bytes, size_t count) {
    return memory_read(((Fixture *)context)->pid, address, bytes, count);
}

static bool keep_step(void *context, const Step *step) {
    Fixture *fixture = context;
    Registers registers = {.pc = step->pc};
    memcpy(registers.general, step->general, register_roles.count * sizeof(uint64_t));
    g_array_append_val(fixture->steps, registers);
    fixture->last = step->instruction->operation;
    return true;
}

static void replay(Fixture *fixture, bool same_code) {
    g_array_set_size(fixture->steps, 0);
    const StepperJob job = {.registers = &fixture->registers,
                            .extras = &fixture->extras,
                            .thread_pointer = fixture->extras.thread_pointer,
                            .same_code = same_code,
                            .enough_steps = SIZE_MAX,
                            .deadline_s = INFINITY,
                            .memory = {read_target, fixture},
                            .visit = keep_step,
                            .context = fixture};
    g_assert_true(stepper_run(fixture->stepper, &job));
}

/* A repeated string instruction traps once for each element, and is one step of a replay. */
static void step_target(Fixture *fixture, Registers *registers) {
    for (const uint64_t pc = registers->pc; registers->pc == pc;) {
        g_assert_cmpint(ptrace(PTRACE_SINGLESTEP, fixture->pid, 0, 0), ==, 0);
        waitpid(fixture->pid, NULL, 0);
        g_assert_true(thread_read(fixture->pid, registers, NULL));
    }
}

static void test_matches_single_stepping(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    replay(fixture, false);
    replay(fixture, true);
    g_assert_cmpuint(fixture->steps->len, >, 10000);
    Registers real = fixture->registers;
    for (guint i = 0; i < fixture->steps->len; i++) {
        const Registers *copy = &g_array_index(fixture->steps, Registers, i);
        if (i > 0) step_target(fixture, &real);
        g_assert_cmphex(copy->pc, ==, real.pc);
        for (int r = 0; r < register_roles.count; r++) g_assert_cmphex(copy->general[r], ==, real.general[r]);
    }
}

static void test_makes_no_system_call(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    replay(fixture, false);
    const Registers *last = &g_array_index(fixture->steps, Registers, fixture->steps->len - 1);
    g_assert_cmpint(fixture->last, ==, OP_SYSTEM_CALL);
    g_assert_cmpint(registers_call_number(last->general), ==, SYS_write);
    const uint64_t length = registers_call_argument(last->general, 2);

    char output[256];
    int status;
    ptrace(PTRACE_DETACH, fixture->pid, 0, 0);
    waitid(P_PID, fixture->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
    g_assert_cmpint(read(fixture->output, output, sizeof output), ==, length); /* written once, by the program */
    g_assert_cmpint(waitpid(sandbox_pid(stepper_sandbox(fixture->stepper)), &status, WNOHANG), ==, 0);
}

static void test_sandbox_has_nothing(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    const pid_t pid = sandbox_pid(stepper_sandbox(fixture->stepper));
    g_autoptr(GPtrArray) descriptors = sysroot_list("/proc/%d/fd", pid);
    g_autofree char *status = sysroot_read("/proc/%d/status", pid);
    g_assert_cmpuint(descriptors->len, ==, 0);
    g_assert_nonnull(strstr(status, "CapPrm:\t0000000000000000"));
    g_assert_cmpint(keyed_integer(status, "NoNewPrivs"), ==, 1);
}

static void test_thread_pointer_is_found(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    g_assert_cmphex(thread_find_pointer(fixture->pid), ==, fixture->extras.thread_pointer);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add("/stepper/matches-single-stepping", Fixture, NULL, set_up, test_matches_single_stepping, tear_down);
    g_test_add("/stepper/makes-no-system-call", Fixture, NULL, set_up, test_makes_no_system_call, tear_down);
    g_test_add("/stepper/sandbox-has-nothing", Fixture, NULL, set_up, test_sandbox_has_nothing, tear_down);
    g_test_add("/stepper/thread-pointer-is-found", Fixture, NULL, set_up, test_thread_pointer_is_found, tear_down);
    return g_test_run();
}
