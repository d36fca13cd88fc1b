/* Unwinding copies of this process's own stack, held against the C library's backtrace. */
#include "symbols/symbols.h"

#include <execinfo.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { MAX_DEPTH = 64 };

/* What a profiler would get, and the callers that it should find. */
static struct {
    Registers registers;
    uint8_t stack[32 * KIB];
    size_t stack_bytes;
    void *callers[MAX_DEPTH];
    int depth;
} sample;

static Space *space;

static Registers registers_of(const mcontext_t *context) {
    Registers registers = {0};
#ifdef __x86_64__
    registers.pc = context->gregs[REG_RIP];
    registers.general[register_roles.stack_pointer] = context->gregs[REG_RSP];
    registers.general[register_roles.frame_pointer] = context->gregs[REG_RBP];
#else
    registers.pc = context->pc;
    registers.general[register_roles.stack_pointer] = context->sp;
    registers.general[register_roles.frame_pointer] = context->regs[register_roles.frame_pointer];
#endif
    registers.known = 1U << register_roles.stack_pointer | 1U << register_roles.frame_pointer;
    return registers;
}

__attribute__((noinline, no_sanitize("address"))) static void take_sample(void) {
    ucontext_t context;
    getcontext(&context);
    sample.registers = registers_of(&context.uc_mcontext);
    const uint64_t top = sample.registers.general[register_roles.stack_pointer];
    sample.stack_bytes = MIN(sizeof sample.stack, space_mapping(space, top)->end - top);
    for (size_t i = 0; i < sample.stack_bytes; i++) sample.stack[i] = ((volatile uint8_t *)top)[i];
    sample.depth = backtrace(sample.callers, MAX_DEPTH);
}

static size_t unwind(CodeAddress *frames) {
    return space_unwind(space, &sample.registers, sample.stack, sample.stack_bytes, frames, MAX_DEPTH);
}

static const char *name_of(CodeAddress code) {
    Symbol function;
    module_function(code.module, code.offset, &function);
    return function.name;
}

/* Returns how many frames are at an interrupted instruction, as opposed to inside a call. */
static int assert_matches_backtrace(void) {
    CodeAddress frames[MAX_DEPTH];
    const size_t depth = unwind(frames);
    int skipped = 0, interrupted = 0; /* a sanitizer adds a frame to backtrace */
    while (g_strcmp0(name_of(space_code(space, (uintptr_t)sample.callers[skipped])), "take_sample") != 0) skipped++;
    g_assert_cmpuint(depth, ==, sample.depth - skipped);
    g_assert_cmpstr(name_of(frames[0]), ==, "take_sample");
    g_assert_cmpstr(name_of(frames[depth - 1]), ==, "_start");
    for (size_t i = 1; i < depth; i++) {
        const CodeAddress expected = space_code(space, (uintptr_t)sample.callers[i + skipped]);
        g_assert_true(frames[i].module == expected.module);
        g_assert_cmpuint(expected.offset - frames[i].offset, <=, 1);
        interrupted += expected.offset == frames[i].offset;
    }
    return interrupted;
}

static int sample_while_comparing(G_GNUC_UNUSED const void *a, G_GNUC_UNUSED const void *b) {
    take_sample();
    return 0;
}

static void test_through_the_c_library(void) {
    qsort((int[]){2, 1}, 2, sizeof(int), sample_while_comparing);
    g_assert_cmpint(assert_matches_backtrace(), ==, 0);
}

static void sample_in_handler(G_GNUC_UNUSED int number) {
    take_sample();
}

static void test_through_a_signal(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = sample_in_handler}, NULL);
    raise(SIGUSR1);
    g_assert_cmpint(assert_matches_backtrace(), ==, 1);
}

/* With both of these, GCC finds the caller's frame through a pointer that it saves on the stack. */
__attribute__((noinline)) static void realigned(size_t bytes) {
    _Alignas(64) char aligned[64];
    char *variable = g_alloca0(bytes);
    take_sample();
    __asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
}

static void test_realigned_stack(void) {
    realigned(getpid() % 64 + 100);
    assert_matches_backtrace();
}

static void test_unknown_frame_pointer(void) {
    realigned(getpid() % 64 + 100);
    sample.registers.known = 1U << register_roles.stack_pointer;
    assert_matches_backtrace();
}

static void test_short_copies(void) {
    take_sample();
    CodeAddress whole[MAX_DEPTH], part[MAX_DEPTH];
    const size_t depth = unwind(whole);
    size_t reached = 1;
    for (size_t bytes = 0; bytes < sample.stack_bytes; bytes += 13) {
        g_autofree uint8_t *copy = g_memdup2(sample.stack, bytes);
        const size_t found = space_unwind(space, &sample.registers, copy, bytes, part, MAX_DEPTH);
        g_assert_cmpuint(found, >=, reached);
        g_assert_cmpmem(part, found * sizeof *part, whole, found * sizeof *whole);
        reached = found;
    }
    g_assert_cmpuint(reached, ==, depth);
    g_assert_cmpuint(space_unwind(space, &sample.registers, sample.stack, sample.stack_bytes, part, 2), ==, 2);
}

static void test_generated_code_by_frame_pointers(void) {
    const uint64_t code = 0x10000, top = 0x20000;
    Space *other = space_fork(space, getpid());
    space_map(other, &(Mapping){.start = code, .end = code + 4096, .protection = PROT_EXEC, .path = "//anon"});
    Registers registers = {.pc = code + 5};
    registers.general[register_roles.stack_pointer] = top;
    registers.general[register_roles.frame_pointer] = top + 8;
    registers.known = 1U << register_roles.stack_pointer | 1U << register_roles.frame_pointer;
    const uint64_t stack[] = {0, top + 32, code + 0x101, 0, top + 8 /* a loop */, code + 0x201};
    CodeAddress frames[MAX_DEPTH];
    g_assert_cmpuint(space_unwind(other, &registers, (const uint8_t *)stack, sizeof stack, frames, MAX_DEPTH), ==, 3);
    g_assert_true(module_is_generated(frames[2].module));
    g_assert_cmphex(frames[1].offset, ==, code + 0x100);
    g_assert_cmphex(frames[2].offset, ==, code + 0x200);
    space_destroy(other);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    Modules *modules = modules_create();
    space = space_create(modules, getpid());
    g_assert_true(space_reload(space, getpid()));
    g_test_add_func("/unwind/through-the-c-library", test_through_the_c_library);
    g_test_add_func("/unwind/through-a-signal", test_through_a_signal);
    g_test_add_func("/unwind/realigned-stack", test_realigned_stack);
    g_test_add_func("/unwind/unknown-frame-pointer", test_unknown_frame_pointer);
    g_test_add_func("/unwind/short-copies", test_short_copies);
    g_test_add_func("/unwind/generated-code", test_generated_code_by_frame_pointers);
    const int status = g_test_run();
    space_destroy(space);
    modules_destroy(modules);
    return status;
}
