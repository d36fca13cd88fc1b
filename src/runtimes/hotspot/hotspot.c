#include "runtimes/hotspot/hotspot.h"

#include "linux/clock.h"
#include "runtimes/hotspot/code_cache.h"
#include "runtimes/hotspot/method.h"
#include "runtimes/hotspot/sources.h"
#include "runtimes/hotspot/threads.h"
#include "symbols/symbol_table.h"

enum { STACK_BYTES = 32 * KIB, MOST_VERSION_BYTES = 128 };

typedef struct {
    Vm vm;

    /* Of the walk in progress. */
    ThreadEvidence evidence;
    JavaFrame outer; /* the next Java frame, as the last call into Java recorded it */
} Hotspot;

/* The VM describes itself as "... VM (17.0.15+6) for linux-amd64 JRE (17.0.15+6)". Java 8's VM is numbered 25, and its
 * JRE 1.8. Returns 0 if that is not found. */
static int read_feature(const ElfFile *file) {
    GElf_Shdr header;
    if (!elf_file_section(file, ".rodata", &header) || header.sh_offset > file->size ||
        header.sh_size > file->size - header.sh_offset)
        return 0;
    const char *start = (const char *)file->bytes + header.sh_offset, *end = start + header.sh_size;
    const char *middle = memmem(start, end - start, ") for linux-", strlen(") for linux-"));
    if (!middle) return 0;
    const char *open = memrchr(start, '(', middle - start);
    g_autofree char *text = open ? g_strndup(open + 1, MIN(end - open - 1, MOST_VERSION_BYTES)) : g_strdup("");
    const char *old = strstr(text, "(1.");
    return g_ascii_strtoull(old ? old + 3 : text, NULL, 10);
}

static char *describe_problem(const ElfFile *file, int feature) {
    g_autofree char *known = hotspot_versions_text();
    if (file->header.e_machine != EM_X86_64)
        return g_strdup("Java's frames are read on x86-64 only, so its methods have no names.");
    if (!feature)
        return g_strdup_printf("This Java's version is unknown, so its methods have no names. Known versions are %s.",
                               known);
    return g_strdup_printf("Java %d is an unknown version, so its methods have no names. Known versions are %s.",
                           feature, known);
}

static void *recognise(Module *module, char **problem) {
    const ElfFile *file = g_str_has_prefix(basename(module_path(module)), "libjvm.so") ? module_file(module) : NULL;
    const uint64_t structs = file ? symbol_table_address(file, "gHotSpotVMStructs") : 0;
    if (!structs) return NULL;
    const int feature = read_feature(file);
    const HotspotBinary binary = {hotspot_version(feature),
                                  structs,
                                  symbol_table_address(file, "gHotSpotVMTypes"),
                                  symbol_table_address(file, "_ZN12StubCodeDesc5_listE"),
                                  symbol_table_address(file, "_ZN8VMThread17_cur_vm_operationE"),
                                  symbol_table_address(file, "_ZN16SystemDictionary19_java_system_loaderE"),
                                  module};
    if (binary.version && file->header.e_machine == EM_X86_64) return g_memdup2(&binary, sizeof binary);
    *problem = describe_problem(file, feature);
    return NULL;
}

static void *attach(void *binary, const RuntimeProcess *process) {
    Hotspot *hotspot = g_new0(Hotspot, 1);
    hotspot->vm = (Vm){binary,
                       process,
                       .methods = java_methods_create(),
                       .roles = g_hash_table_new(NULL, NULL),
                       .threads = g_hash_table_new(NULL, NULL),
                       .sources = java_sources_create(process->pid),
                       .blocks = g_new0(MemoryBlock, MEMORY_BLOCKS)};
    return hotspot;
}

static void detach(void *state) {
    Vm *vm = &((Hotspot *)state)->vm;
    code_cache_close(vm->code);
    g_hash_table_unref(vm->methods);
    g_hash_table_unref(vm->roles);
    g_hash_table_unref(vm->threads);
    java_sources_destroy(vm->sources);
    g_free(vm->blocks);
    g_free(state);
}

/* The tables are filled when libjvm is loaded, and the code cache is made some time after. */
static bool has_started(Vm *vm) {
    if (vm->code) return true;
    if (!vm->has_layout && vm->now_s - vm->tried_s > BRIEF_TRUST_S) {
        vm->tried_s = vm->now_s;
        vm->has_layout = hotspot_layout_read(&vm->layout, vm->binary, vm->process);
    }
    return vm->has_layout && (vm->code = code_cache_open(vm));
}

static void begin(void *state, StackWalk *walk) {
    Hotspot *hotspot = state;
    hotspot->vm.now_s = now_s();
    hotspot->vm.walks++;
    hotspot->evidence = thread_evidence_begin(walk->thread_name);
    hotspot->outer = (JavaFrame){0};
    if (hotspot->vm.code) code_cache_tidy(hotspot->vm.code);
}

static bool move_to(StackWalk *walk, JavaFrame frame) {
    Registers registers = {.pc = frame.pc};
    register_set(&registers, register_roles.stack_pointer, frame.sp);
    register_set(&registers, register_roles.frame_pointer, frame.fp);
    return unwinder_move(&walk->unwinder, &registers);
}

/* An anchor says where Java called out. The thread's own is read later than the stack, so it must have been still. */
static bool move_to_anchor(Hotspot *hotspot, StackWalk *walk, uint64_t above) {
    Vm *vm = &hotspot->vm;
    JavaFrame anchor = hotspot->outer;
    if (!hotspot->evidence.has_java && walk->still && has_started(vm)) anchor = thread_anchor(vm, walk->tid);
    hotspot->outer = (JavaFrame){0};
    if (!anchor.sp || anchor.sp < above) return false;
    if (!anchor.pc && !stack_word(&walk->unwinder.stack, anchor.sp - WORD_BYTES, &anchor.pc) && walk->still)
        anchor.pc = vm_word(vm, anchor.sp - WORD_BYTES);
    return code_cache_holds(vm->code, anchor.pc) && move_to(walk, anchor);
}

static FrameVerdict take_java_frames(Hotspot *hotspot, StackWalk *walk) {
    JavaRun run = java_stack_walk(&hotspot->vm, walk);
    if (run.end == JAVA_TORN && move_to_anchor(hotspot, walk, walk->unwinder.stack.start))
        run = java_stack_walk(&hotspot->vm, walk);
    if (run.end == JAVA_TORN) walk_add(walk, java_stub_frame(&hotspot->vm, "[unknown Java code]"));
    hotspot->evidence.awaits_work |= run.awaits_work;
    hotspot->evidence.has_java = true;
    hotspot->outer = run.outer;
    return run.end == JAVA_ENTERED && move_to(walk, run.caller) ? FRAME_PASSED : FRAME_LAST;
}

/* A blocked thread shows no frame pointer, and the search for a return address goes past those in generated code. */
static bool has_passed_anchor(Hotspot *hotspot, const StackWalk *walk) {
    if (!walk->blocked || hotspot->evidence.has_java || !has_started(&hotspot->vm)) return false;
    const uint64_t anchor = thread_anchor(&hotspot->vm, walk->tid).sp;
    return anchor && registers_stack_pointer(&walk->unwinder.frame) > anchor;
}

/* A native method's code may have no unwind tables, or a frame larger than the copy of the stack. */
static FrameVerdict take_native_frame(Hotspot *hotspot, StackWalk *walk) {
    Unwinder *unwinder = &walk->unwinder;
    if (unwinder->code.module) thread_evidence_add(&hotspot->vm, &hotspot->evidence, unwinder->code, unwinder->address);
    walk_add(walk, unwinder->address);
    const uint64_t from = registers_stack_pointer(&unwinder->frame);
    if (unwinder_step(unwinder)) {
        if (has_passed_anchor(hotspot, walk)) move_to_anchor(hotspot, walk, from);
        return FRAME_PASSED;
    }
    return !unwinder->at_root && move_to_anchor(hotspot, walk, from) ? FRAME_PASSED : FRAME_LAST;
}

/* The VM calls a few stubs of its own as it would a C function: to ask the CPU's features, or to flush its caches. */
static bool is_called_by_vm(Vm *vm, uint64_t address) {
    const Blob *blob = blob_at(vm, address, LONG_TRUST_S);
    return blob && blob->kind == BLOB_STUB &&
           (strstr(blob->name, "icache") || strstr(blob->name, "VM_Version") || strcasestr(blob->name, "CPU"));
}

static FrameVerdict take_frame(void *state, StackWalk *walk) {
    Hotspot *hotspot = state;
    const Module *module = walk->unwinder.code.module;
    const bool is_java = (!module || module_is_generated(module)) && has_started(&hotspot->vm) &&
                         code_cache_holds(hotspot->vm.code, walk->unwinder.address);
    if (!is_java) return take_native_frame(hotspot, walk);
    return is_called_by_vm(&hotspot->vm, walk->unwinder.address) ? FRAME_NATIVE : take_java_frames(hotspot, walk);
}

static void end(void *state, StackWalk *walk) {
    const Hotspot *hotspot = state;
    walk->role = thread_role_of(&hotspot->vm, &hotspot->evidence, walk);
}

const Runtime hotspot_runtime = {recognise, g_free, attach, detach, begin, take_frame, end, STACK_BYTES};
