/* Real programs, built in many ways and examined while they are blocked, when only sp and pc are known. */
#include "symbols/symbols.h"

#include "linux/sysroot.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define READER "cp \"$G_TEST_SRCDIR/programs/blocked-reader.c\" app.c && "
#define STREAM "cp \"$G_TEST_SRCDIR/programs/blocked-stream.cpp\" app.cpp && "
#define SPLIT_OFF \
    " && objcopy --only-keep-debug app app.debug && strip app && objcopy --add-gnu-debuglink=app.debug app"
#define RUST                                                                  \
    "cat >app.rs <<'END'\n"                                                   \
    "use std::io::{Read, Write};\n"                                           \
    "#[inline(never)] fn fill<T: Read>(mut input: T) -> usize {\n"            \
    "    input.read(&mut [0]).unwrap() } // reads\n"                          \
    "fn main() { print!(\"{:16}\", 0); std::io::stdout().flush().unwrap();\n" \
    "    std::process::exit(fill(std::io::stdin()) as i32) }\n"               \
    "END\n"

typedef struct Subject Subject;

typedef struct {
    const char *name;
    void (*check)(Subject *);
    const char *recipe;    /* leaves ./app */
    const char *extra;     /* a program that it needs and that may be absent */
    const char *afterward; /* run once the program has started */
} Build;

struct Subject {
    char *directory;
    GPid pid;
    int input;
    uint64_t data[2]; /* what it wrote when ready */
    Modules *modules;
    Space *space;
    CodeAddress frames[64];
    size_t depth;
    Place *place;
};

static void run(const Subject *subject, const char *script) {
    int status;
    g_assert_true(g_spawn_sync(subject->directory, (char *[]){"/bin/sh", "-c", (char *)script, NULL}, NULL,
                               G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
}

static void start(Subject *subject) {
    int output;
    g_assert_true(g_spawn_async_with_pipes(subject->directory, (char *[]){"./app", NULL}, NULL,
                                           G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &subject->pid, &subject->input,
                                           &output, NULL, NULL));
    g_assert_cmpint(read(output, subject->data, sizeof subject->data), ==, sizeof subject->data);
    close(output);
}

static void finish(Subject *subject) {
    if (!subject->pid) return;
    close(subject->input);
    waitpid(subject->pid, NULL, 0);
    subject->pid = 0;
}

static Registers wait_until_reading(pid_t pid) {
    Registers registers = {.known = 1U << register_roles.stack_pointer};
    for (int tries = 0; tries < 10000; tries++, g_usleep(1000)) {
        g_autofree char *call = sysroot_read("/proc/%d/syscall", pid);
        g_assert_nonnull(call);
        if (sscanf(call, "%*u 0x0 %*x %*x %*x %*x %*x %" SCNx64 " %" SCNx64,
                   &registers.general[register_roles.stack_pointer], &registers.pc) == 2)
            return registers;
    }
    g_assert_not_reached();
}

static void sample(Subject *subject) {
    const Registers registers = wait_until_reading(subject->pid);
    g_autofree char *path = sysroot_path("/proc/%d/mem", subject->pid);
    const int memory = open(path, O_RDONLY);
    uint8_t stack[32 * KIB];
    const ssize_t bytes = pread(memory, stack, sizeof stack, registers.general[register_roles.stack_pointer]);
    close(memory);
    g_assert_cmpint(bytes, >, 0);
    g_assert_true(space_reload(subject->space, subject->pid));
    subject->depth =
        space_unwind(subject->space, &registers, stack, bytes, subject->frames, G_N_ELEMENTS(subject->frames));
    g_assert_cmpuint(subject->depth, >=, 5);
}

static void test_build(const void *data) {
    const Build *build = data;
    g_autofree char *extra = g_find_program_in_path(build->extra ?: "sh");
    if (!extra) return g_test_skip_printf("%s is not installed", build->extra);
    Subject subject = {.directory = g_dir_make_tmp("cpuwhy-symbols-XXXXXX", NULL), .modules = modules_create()};
    run(&subject, build->recipe);
    start(&subject);
    if (build->afterward) run(&subject, build->afterward);
    subject.space = space_create(subject.modules, subject.pid);
    sample(&subject);
    finish(&subject);
    subject.place = place_of_stack(subject.frames, subject.depth);
    build->check(&subject);
    schema_destroy(&place_schema, subject.place);
    space_destroy(subject.space);
    modules_destroy(subject.modules);
    run(&subject, "rm -r \"$PWD\"");
    g_free(subject.directory);
}

static const SourceFrame *frame_at(const Subject *subject, size_t depth, guint inlining) {
    const GArray *frames = module_frames(subject->frames[depth].module, subject->frames[depth].offset);
    g_assert_cmpuint(inlining, <, frames->len);
    return &g_array_index(frames, SourceFrame, inlining);
}

static void assert_line(const char *file, int64_t line, const char *marker) {
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(file, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_assert_cmpint(line - 1, <, g_strv_length(lines));
    g_assert_nonnull(strstr(lines[line - 1], marker));
}

static void assert_frame(const SourceFrame *frame, const char *function, const char *marker) {
    g_assert_cmpstr(frame->function, ==, function);
    g_assert_true(frame->users_own);
    assert_line(frame->file, frame->line, marker);
}

static void assert_variable(Subject *subject, uint64_t address, const char *name, uint64_t within) {
    const CodeAddress data = space_data(subject->space, address);
    Symbol variable;
    g_assert_true(data.module == subject->frames[1].module);
    g_assert_true(module_variable(data.module, data.offset, &variable));
    g_assert_cmpstr(variable.name, ==, name);
    g_assert_cmpuint(data.offset - variable.start, ==, within);
}

static void has_lines(Subject *subject) {
    Module *module = subject->frames[1].module;
    assert_frame(frame_at(subject, 1, 0), "read_input", "reads");
    assert_frame(frame_at(subject, 1, 1), "wait_for_input", "inlines");
    assert_frame(frame_at(subject, 2, 0), "main", "calls");
    g_assert_cmpstr(subject->place->function, ==, "read_input");
    g_assert_cmpstr(subject->place->text, ==, "return read(STDIN_FILENO, buffer, size) + 1; /* reads */");
    g_assert_cmpstr(subject->place->module, ==, module_path(module));
    g_assert_cmphex(subject->place->offset, ==, subject->frames[1].offset);
    g_assert_true(module_has_lines(module));
    g_assert_false(module_is_runtime(module) || (module_tracing_traits(module) & TRAIT_SANITIZED));
    assert_variable(subject, subject->data[0], "initialised", 2 * sizeof(long));
    assert_variable(subject, subject->data[1], "zeroed", MIB - 1);
}

static void is_optimised(Subject *subject) {
    has_lines(subject);
    g_assert_false(module_is_unoptimised_at(subject->frames[1].module, subject->frames[1].offset));
}

static void is_unoptimised(Subject *subject) {
    has_lines(subject);
    g_assert_true(module_is_unoptimised_at(subject->frames[1].module, subject->frames[1].offset));
}

static void has_no_text(Subject *subject) {
    assert_line(subject->place->file, subject->place->line, "reads");
    g_assert_null(subject->place->text);
}

/* The recipe leaves `sizes`, from nm before stripping. */
static void is_stripped(Subject *subject) {
    g_autofree char *path = g_build_filename(subject->directory, "sizes", NULL), *sizes = NULL;
    g_assert_true(g_file_get_contents(path, &sizes, NULL, NULL));
    Symbol function;
    g_assert_true(module_function(subject->frames[1].module, subject->frames[1].offset, &function));
    g_autofree char *row =
        g_strdup_printf("%016" PRIx64 " %016" PRIx64 " t wait_for_input", function.start, function.size);
    g_assert_nonnull(strstr(sizes, row));
    g_assert_null(function.name);
    g_assert_false(module_has_lines(subject->frames[1].module));
    g_assert_true(g_str_has_suffix(subject->place->module, "/app"));
    g_assert_cmphex(subject->place->offset, ==, subject->frames[1].offset);
    g_assert_null(subject->place->function);
    g_assert_null(subject->place->file);
}

static void has_stubs(Subject *subject) {
    Module *module = subject->frames[1].module;
    int reads = 0, writes = 0;
    for (uint64_t offset = 0; offset < 16 * KIB; offset++) {
        Symbol function;
        if (!module_function(module, offset, &function) || function.start != offset) continue;
        reads += g_strcmp0(function.name, "read@plt") == 0;
        writes += g_strcmp0(function.name, "write@plt") == 0;
    }
    g_assert_cmpint(reads, ==, 1);
    g_assert_cmpint(writes, ==, 1);
    has_lines(subject);
}

static void survives_replacement(Subject *subject) {
    run(subject, "rm app && cp /bin/sh app");
    assert_frame(frame_at(subject, 2, 0), "main", "calls");
}

static void survives_truncation(Subject *subject) {
    run(subject, ": >app");
    uint8_t code[4];
    g_assert_null(frame_at(subject, 2, 0)->function);
    g_assert_cmpuint(module_read(subject->frames[2].module, subject->frames[2].offset, code, sizeof code), ==, 0);
    run(subject, "rm app");
    g_assert_cmpuint(module_read(subject->frames[2].module, subject->frames[2].offset, code, sizeof code), ==, 0);
}

static void names_the_method(Subject *subject) {
    g_assert_cmpstr(subject->place->function, ==, "shop::Basket<...>::fill");
}

static void finds_the_method(Subject *subject) {
    names_the_method(subject);
    assert_line(subject->place->file, subject->place->line, "reads");
}

static void names_the_rust_function(Subject *subject) {
    g_assert_true(g_str_has_prefix(subject->place->function, "app::fill"));
    g_assert_cmpuint(strlen(subject->place->function), <=, strlen("app::fill::<...>"));
}

static void finds_the_rust_function(Subject *subject) {
    names_the_rust_function(subject);
    assert_line(subject->place->file, subject->place->line, "reads");
}

static const Build builds[] = {
    {"pie", has_stubs, READER "gcc -O2 -g -fPIE -pie app.c -o app"},
    {"bound-now", has_stubs, READER "gcc -O2 -g -Wl,-z,now app.c -o app"},
    {"fixed-address", is_optimised, READER "gcc -O2 -gdwarf-4 -fno-PIE -no-pie app.c -o app"},
    {"static", is_optimised, READER "gcc -O2 -g -static app.c -o app"},
    {"unoptimised", is_unoptimised, READER "gcc -g app.c -o app"},
    {"last-level-counts", is_unoptimised, READER "gcc -O2 -g -O0 app.c -o app"},
    {"frame-pointers", is_optimised, READER "gcc -O2 -g -fno-omit-frame-pointer app.c -o app"},
    {"debug-frame", is_optimised, READER "gcc -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables app.c -o app"},
    {"link-time", is_optimised, READER "gcc -O2 -g -flto app.c -o app"},
    {"compressed", is_optimised, READER "gcc -O2 -g -gz app.c -o app"},
    {"split-dwarf", is_optimised, READER "gcc -O2 -g -gsplit-dwarf -c app.c && gcc app.o -o app"},
    {"relative-path", has_lines, READER "mkdir out && cd out && gcc -O2 -g ../app.c -o ../app"},
    {"library", has_lines,
     READER "gcc -O2 -g -shared -fPIC app.c -o libapp.so && gcc -L. -lapp -Wl,-rpath,\"$PWD\" -o app"},
    {"lld", has_stubs, READER "gcc -O2 -g -fuse-ld=lld app.c -o app", "ld.lld"},
    {"clang", is_optimised, READER "clang -O2 -gdwarf-5 app.c -o app", "clang"},
    {"clang-unoptimised", is_unoptimised, READER "clang -gdwarf-5 app.c -o app", "clang"},
    {"debug-link", is_optimised, READER "gcc -O2 -g app.c -o app" SPLIT_OFF},
    {"debug-link-checksum", has_lines,
     READER "gcc -O2 -g -Wl,--build-id=none app.c -o app" SPLIT_OFF " && mkdir .debug && mv app.debug .debug"},
    {"dwz", is_optimised, READER "gcc -O2 -g app.c -o app && cp app twin && dwz -m shared app twin" SPLIT_OFF, "dwz"},
    {"stripped", is_stripped, READER "gcc -O2 -rdynamic app.c -o app && nm -S app >sizes && strip app"},
    {"stale-debug-file", is_stripped,
     READER "gcc -O2 -g app.c -o app && nm -S app >sizes" SPLIT_OFF " && gcc -g app.c -o app.debug"},
    {"edited-source", has_no_text, READER "gcc -O2 -g app.c -o app && touch -d '1 minute' app.c"},
    {"replaced-before-use", has_lines, READER "gcc -O2 -g app.c -o app", NULL, "rm app && cp /bin/sh app"},
    {"replaced-after-use", survives_replacement, READER "gcc -O2 -g app.c -o app"},
    {"truncated-after-use", survives_truncation, READER "gcc -O2 -g app.c -o app"},
    {"c++", finds_the_method, STREAM "g++ -O2 -g app.cpp -o app"},
    {"c++-unoptimised", finds_the_method, STREAM "g++ -g app.cpp -o app"},
    {"c++-without-lines", names_the_method, STREAM "g++ app.cpp -o app"},
    {"c++-clang", finds_the_method, STREAM "clang++ -O2 -g app.cpp -o app", "clang++"},
    {"rust", finds_the_rust_function, RUST "rustc -O -g app.rs", "rustc"},
    {"rust-v0", finds_the_rust_function, RUST "rustc -g -C symbol-mangling-version=v0 app.rs", "rustc"},
    {"rust-without-lines", names_the_rust_function, RUST "rustc -O app.rs", "rustc"},
};

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("DEBUGINFOD_URLS");
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        g_autofree char *path = g_strconcat("/symbols/programs/", builds[i].name, NULL);
        g_test_add_data_func(path, &builds[i], test_build);
    }
    return g_test_run();
}
