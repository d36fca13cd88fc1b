/* A frame that has called a Java method is whole, and its caller is found exactly. The innermost may be half built, or
 * a stub with no fixed frame. Its possible callers are tried in turn, and one counts only if every frame beyond it
 * fits.
 */
#include "runtimes/hotspot/java_stack.h"

#include "runtimes/hotspot/method.h"
#include "runtimes/hotspot/site.h"

enum {
    MOST_FRAMES = 4096,
    MOST_SEARCHED_BYTES = 1024,
    MOST_TRIES = 8,
    FRAMES_THAT_CONVINCE = 4,
    MOST_STACK_BYTES = 64 * MIB
};
enum { MOST_STUB_FRAME_BYTES = 4096, MOST_FORWARDING_WORDS = 3 }; /* some save all the vector registers */

typedef struct {
    Vm *vm;
    StackWalk *walk;
    double age_s; /* of what may be taken from the cache */
    JavaRun run;
} Walker;

static bool finish(Walker *walker, JavaEnd end) {
    walker->run.end = end;
    return false;
}

/* A thread that is still has the rest of its stack in its memory. */
static bool read_slot(Walker *walker, uint64_t base, int slot, uint64_t *word) {
    const StackCopy *stack = &walker->walk->unwinder.stack;
    const uint64_t address = base + (int64_t)slot * WORD_BYTES;
    if (address % WORD_BYTES || address < stack->start || address - stack->start > MOST_STACK_BYTES)
        return finish(walker, JAVA_TORN);
    return stack_word(stack, address, word) ||
           (walker->walk->still && vm_read(walker->vm, address, word, WORD_BYTES)) || finish(walker, JAVA_CUT);
}

static uint64_t known_register(const Walker *walker, int number) {
    const Registers *registers = &walker->walk->unwinder.frame;
    return register_is_known(registers, number) ? registers->general[number] : 0;
}

static void add_site(Walker *walker, const CodeSite *site) {
    for (uint32_t i = 0; i < site->depth; i++) walk_add(walker->walk, site->frames[i]);
    walker->run.awaits_work |= site->awaits_work;
}

static void add_method(Walker *walker, JavaMethod *method, int64_t index) {
    walk_add(walker->walk, java_method_frame(walker->vm, method, index));
    walker->run.awaits_work |= method->awaits_work;
}

/* Each step_ function moves the frame to its caller, or ends the run and fails. */
static bool step_by_frame_pointer(Walker *walker, JavaFrame *frame) {
    const uint64_t fp = frame->fp;
    if (fp < frame->sp) return finish(walker, JAVA_TORN);
    frame->sp = fp + 2 * WORD_BYTES;
    return read_slot(walker, fp, 1, &frame->pc) && read_slot(walker, fp, 0, &frame->fp);
}

static bool step_by_shape(Walker *walker, JavaFrame *frame, FrameShape shape) {
    if (shape.bytes < 0) return finish(walker, JAVA_TORN);
    frame->sp += shape.bytes + WORD_BYTES;
    return read_slot(walker, frame->sp, -1, &frame->pc) &&
           (!shape.has_saved_frame_pointer || read_slot(walker, frame->sp, -2, &frame->fp));
}

/* The interpreter saves its place in the frame when it calls, and until then has it in a register. A callee makes room
 * for its locals in the caller's frame, and so records where that ended. */
static bool step_interpreted(Walker *walker, JavaFrame *frame, uint64_t bytecode_register) {
    uint64_t address, bytecode, sender_sp;
    if (frame->fp < frame->sp) return finish(walker, JAVA_TORN);
    if (!read_slot(walker, frame->fp, SLOT_METHOD, &address) ||
        !read_slot(walker, frame->fp, SLOT_BYTECODE, &bytecode) ||
        !read_slot(walker, frame->fp, SLOT_SENDER_SP, &sender_sp))
        return false;
    JavaMethod *method = java_method_at(walker->vm, address, walker->age_s);
    if (!method || sender_sp <= frame->fp) return finish(walker, JAVA_TORN);
    if (bytecode_register - method->bytecodes < method->bytecode_count) bytecode = bytecode_register;
    if (method->bytecode_count && bytecode - method->bytecodes >= method->bytecode_count)
        return finish(walker, JAVA_TORN);
    add_method(walker, method, method->bytecode_count ? (int64_t)(bytecode - method->bytecodes) : -1);
    if (!step_by_frame_pointer(walker, frame)) return false;
    frame->sp = sender_sp;
    return true;
}

/* The VM keeps the thread's previous anchor in a JavaCallWrapper, further up the same stack. */
static void read_outer_anchor(Walker *walker, uint64_t fp) {
    const StackCopy *stack = &walker->walk->unwinder.stack;
    JavaFrame *outer = &walker->run.outer;
    uint64_t wrapper;
    if (!stack_word(stack, fp + SLOT_CALL_WRAPPER * WORD_BYTES, &wrapper)) return;
    const uint64_t anchor = wrapper + walker->vm->layout.wrapper_anchor;
    if (!stack_word(stack, anchor, &outer->sp) || !stack_word(stack, anchor + WORD_BYTES, &outer->pc) ||
        !stack_word(stack, anchor + 2 * WORD_BYTES, &outer->fp))
        *outer = (JavaFrame){0};
}

static bool step_to_native(Walker *walker, JavaFrame frame) {
    const uint64_t fp = frame.fp;
    const bool is_from_vm = frame.pc == code_cache_entry_return(walker->vm->code);
    if (!step_by_frame_pointer(walker, &frame)) return false;
    const CodeAddress caller = space_code(walker->walk->unwinder.space, frame.pc);
    if (!caller.module || code_cache_holds(walker->vm->code, frame.pc)) return finish(walker, JAVA_TORN);
    walker->run.caller = frame;
    if (is_from_vm) read_outer_anchor(walker, fp);
    return finish(walker, JAVA_ENTERED);
}

/* A frame whose code has been invalidated returns to a handler instead, and keeps its real return address. */
static const CodeSite *return_site(Walker *walker, Blob *blob, const JavaFrame *frame) {
    uint64_t pc = frame->pc;
    if (blob->kind == BLOB_COMPILED && (pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1]) &&
        !read_slot(walker, frame->sp + blob->original_pc_offset, 0, &pc))
        return NULL;
    const CodeSite *site = pc > blob->code && pc <= blob->end ? site_at(walker->vm, blob, pc, false) : NULL;
    if (!site) finish(walker, JAVA_TORN);
    return site;
}

/* A native call's frame grows by the arguments of a virtual thread's first frame, but keeps a frame pointer. */
static bool step_compiled(Walker *walker, Blob *blob, JavaFrame *frame, bool was_java_call) {
    const CodeSite *site = return_site(walker, blob, frame);
    if (!site) return false;
    if (was_java_call && !site->is_described) return finish(walker, JAVA_TORN);
    add_site(walker, site);
    return blob->kind == BLOB_NATIVE_CALL && was_java_call ? step_by_frame_pointer(walker, frame)
                                                           : step_by_shape(walker, frame, site->shape);
}

/* A virtual thread that has been resumed has its outer frames on the heap, and a barrier in their place. */
static bool is_return_barrier(const Blob *blob) {
    return g_str_has_prefix(blob->name, "StubRoutines") && strcasestr(blob->name, "continuation");
}

static bool step(Walker *walker, JavaFrame *frame, bool was_java_call) {
    if (frame->pc == code_cache_entry_return(walker->vm->code)) return step_to_native(walker, *frame);
    Blob *blob = blob_at(walker->vm, frame->pc, walker->age_s);
    if (!blob) return finish(walker, JAVA_TORN);
    if (blob->kind == BLOB_INTERPRETER) return step_interpreted(walker, frame, 0);
    if (blob->kind == BLOB_UPCALL) return step_to_native(walker, *frame);
    if (blob->kind == BLOB_STUB && is_return_barrier(blob)) return finish(walker, JAVA_CUT);
    return step_compiled(walker, blob, frame, was_java_call);
}

/* Follows the frames from a return address on, and takes them back if they are torn. A guess needs more proof. */
static bool follow(Walker *walker, JavaFrame frame, bool was_java_call, bool is_guess) {
    StackWalk *walk = walker->walk;
    const size_t depth = walk->depth;
    const bool awaited_work = walker->run.awaits_work;
    int count = 0;
    walker->run.end = JAVA_CUT;
    while (count < MOST_FRAMES && (walk->depth < walk->capacity || count < FRAMES_THAT_CONVINCE) &&
           step(walker, &frame, was_java_call || count))
        count++;
    if (walker->run.end == JAVA_ENTERED ||
        (walker->run.end == JAVA_CUT && (!is_guess || count >= FRAMES_THAT_CONVINCE)))
        return true;
    walk->depth = depth;
    walker->run = (JavaRun){JAVA_TORN, .awaits_work = awaited_work};
    return false;
}

/* Whether the call that returns here can have led to this blob. Old return addresses litter a frame's unused words. */
static bool may_have_called(Walker *walker, uint64_t return_address, const Blob *callee) {
    Vm *vm = walker->vm;
    uint64_t target;
    const Blob *caller = blob_at(vm, return_address, walker->age_s);
    if (!caller) return false;
    if (caller->kind == BLOB_INTERPRETER && callee->kind != BLOB_STUB) return true; /* it pushes and jumps */
    if (!call_ends_at(vm, return_address, &target)) return false;
    if (!target || (callee->start <= target && target < callee->end)) return true;
    const Blob *first = blob_at(vm, target, walker->age_s);
    return first && first->kind > BLOB_INTERPRETER && (first->kind == BLOB_ADAPTER) == (callee->kind != BLOB_STUB);
}

static bool try_slot(Walker *walker, JavaFrame frame, uint64_t slot, bool was_java_call) {
    const StackCopy *stack = &walker->walk->unwinder.stack;
    JavaFrame caller = {slot + WORD_BYTES};
    if (!stack_word(stack, slot, &caller.pc) || !code_cache_holds(walker->vm->code, caller.pc)) return false;
    return (slot > frame.sp && stack_word(stack, slot - WORD_BYTES, &caller.fp) &&
            follow(walker, caller, was_java_call, true)) ||
           follow(walker, (JavaFrame){caller.sp, caller.pc, frame.fp}, was_java_call, true);
}

static bool holds_caller(Walker *walker, uint64_t slot, const Blob *callee) {
    uint64_t word;
    return stack_word(&walker->walk->unwinder.stack, slot, &word) && may_have_called(walker, word, callee);
}

/* Looks up the stack for the return address, where code has pushed more than its frame or has no fixed frame. */
static bool search(Walker *walker, const Blob *blob, JavaFrame frame, uint64_t from) {
    int tries = 0;
    for (uint64_t slot = from; slot - from < MOST_SEARCHED_BYTES && tries < MOST_TRIES; slot += WORD_BYTES) {
        if (!holds_caller(walker, slot, blob)) continue;
        if (try_slot(walker, frame, slot, blob->kind != BLOB_STUB)) return true;
        tries++;
    }
    return false;
}

/* A stub that passes an exception on was jumped to, and has the return address of some other call near the top. */
static bool leave_stub(Walker *walker, const Blob *blob, JavaFrame frame, FrameShape shape, bool is_running) {
    const uint64_t fixed = frame.sp + shape.bytes, framed = frame.fp + WORD_BYTES;
    JavaFrame caller = frame;
    if (shape.bytes >= 0 && (!is_running || holds_caller(walker, fixed, blob)) &&
        step_by_shape(walker, &caller, shape) && follow(walker, caller, false, false))
        return true;
    const bool has_frame = frame.fp - frame.sp < MOST_STUB_FRAME_BYTES && holds_caller(walker, framed, blob);
    const bool may_lack_frame = is_running && holds_caller(walker, frame.sp, blob);
    const bool may_be_pushing = is_running && holds_caller(walker, frame.sp + WORD_BYTES, blob);
    if (has_frame && !may_lack_frame && !may_be_pushing && try_slot(walker, frame, framed, false)) return true;
    if (search(walker, blob, frame, frame.sp) || (has_frame && try_slot(walker, frame, framed, false))) return true;
    for (int word = 0; word < MOST_FORWARDING_WORDS; word++)
        if (try_slot(walker, frame, frame.sp + word * WORD_BYTES, true)) return true;
    return frame.fp - frame.sp < MOST_STUB_FRAME_BYTES && try_slot(walker, frame, framed, true);
}

/* Between two methods the return address is on top of the stack, or in a register while the arguments are moved. The
 * stack may have grown for them, and then another register has where the caller's frame ended. */
static bool leave_transition(Walker *walker, JavaFrame frame) {
    const uint64_t sender_sp = known_register(walker, REGISTER_SENDER_SP);
    const uint64_t held = known_register(walker, REGISTER_RETURN);
    const bool has_sender_sp = sender_sp - frame.sp < MIB;
    uint64_t top = 0;
    stack_word(&walker->walk->unwinder.stack, frame.sp, &top);
    return follow(walker, (JavaFrame){frame.sp + WORD_BYTES, top, frame.fp}, true, true) ||
           (has_sender_sp && follow(walker, (JavaFrame){sender_sp, top, frame.fp}, true, true)) ||
           (has_sender_sp && follow(walker, (JavaFrame){sender_sp, held, frame.fp}, true, true)) ||
           follow(walker, (JavaFrame){frame.sp, held, frame.fp}, true, true);
}

/* Until the frame is built the method is in a register. The frame pointer is pushed, set, and then followed by the
 * sender's stack pointer. */
static bool leave_method_entry(Walker *walker, JavaFrame frame, uint64_t push) {
    JavaMethod *method = java_method_at(walker->vm, known_register(walker, REGISTER_METHOD), walker->age_s);
    if (method) add_method(walker, method, -1);
    if (!push || frame.pc <= push) return leave_transition(walker, frame);
    uint64_t sender_sp = known_register(walker, REGISTER_SENDER_SP);
    if (frame.pc == push + 1) frame.fp = frame.sp;
    if (frame.sp < frame.fp && !read_slot(walker, frame.fp, SLOT_SENDER_SP, &sender_sp)) return false;
    return step_by_frame_pointer(walker, &frame) &&
           follow(walker, (JavaFrame){sender_sp, frame.pc, frame.fp}, true, false);
}

static bool leave_interpreter(Walker *walker, JavaFrame frame, bool is_running) {
    JavaFrame caller = frame;
    const uint64_t entry = is_running ? interpreter_entry_at(walker->vm, frame.pc) : 0;
    const uint64_t push = entry ? interpreter_frame_push(walker->vm, entry) : 0;
    if (entry && (!push || frame.pc <= push + 1 || frame.sp > frame.fp + SLOT_LAST_FIXED * WORD_BYTES))
        return leave_method_entry(walker, frame, push);
    if (is_running && interpreter_has_left(walker->vm, &walker->walk->unwinder, &caller.pc, &caller.sp))
        return follow(walker, caller, true, false);
    return step_interpreted(walker, &frame, known_register(walker, REGISTER_BYTECODE)) &&
           follow(walker, frame, true, false);
}

/* The stub by which the VM calls Java is short, and has its call in the middle. */
static bool is_call_stub(const Walker *walker, uint64_t pc) {
    enum { BEFORE = 128, AFTER = 64 };
    return pc - (code_cache_entry_return(walker->vm->code) - BEFORE) < BEFORE + AFTER;
}

static bool leave_blob(Walker *walker, Blob *blob, JavaFrame frame, bool is_running) {
    if (blob->kind == BLOB_INTERPRETER) return leave_interpreter(walker, frame, is_running);
    if (blob->kind == BLOB_ADAPTER && is_running && leave_transition(walker, frame)) return true;
    const CodeSite *site = is_running ? site_at(walker->vm, blob, frame.pc, true) : return_site(walker, blob, &frame);
    if (!site) return false;
    add_site(walker, site);
    if (blob->kind == BLOB_UPCALL || is_call_stub(walker, frame.pc))
        return !step_to_native(walker, frame) && walker->run.end != JAVA_TORN;
    if (blob->kind > BLOB_NATIVE_CALL) return leave_stub(walker, blob, frame, site->shape, is_running);
    JavaFrame caller = frame;
    if (!step_by_shape(walker, &caller, site->shape)) return false;
    return follow(walker, caller, true, false) || search(walker, blob, frame, frame.sp + site->shape.bytes) ||
           (is_running && search(walker, blob, frame, frame.sp));
}

static JavaRun walk_with_age(Vm *vm, StackWalk *walk, double age_s) {
    const Unwinder *unwinder = &walk->unwinder;
    Walker walker = {vm, walk, age_s};
    const JavaFrame frame = {registers_stack_pointer(&unwinder->frame), unwinder->frame.pc,
                             known_register(&walker, register_roles.frame_pointer)};
    const size_t depth = walk->depth;
    Blob *blob = blob_at(vm, frame.pc, 0);
    if (blob && (leave_blob(&walker, blob, frame, unwinder->address == frame.pc) || walker.run.end == JAVA_CUT))
        return walker.run;
    walk->depth = depth;
    return (JavaRun){JAVA_TORN};
}

/* What was cached may be why the frames do not fit. */
JavaRun java_stack_walk(Vm *vm, StackWalk *walk) {
    const JavaRun run = walk_with_age(vm, walk, LONG_TRUST_S);
    return run.end == JAVA_TORN ? walk_with_age(vm, walk, 0) : run;
}
