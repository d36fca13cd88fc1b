/* Walks a copy of a stack: by call frame information, or else by frame pointers. */
#include "symbols/idioms.h"
#include "symbols/module.h"

#include <dwarf.h>
#include <string.h>

enum { WORD = 8, MAX_OPERANDS = 8, MAX_SCANNED_BYTES = 4096 };

typedef struct {
    uint64_t start;
    const uint8_t *bytes;
    size_t size;
} Stack;

/* The state of one DWARF expression. */
typedef struct {
    uint64_t operands[MAX_OPERANDS];
    int depth;
    bool failed;
} Evaluation;

static bool read_word(const Stack *stack, uint64_t address, uint64_t *word) {
    if (stack->size < WORD || address - stack->start > stack->size - WORD) return false;
    memcpy(word, stack->bytes + (address - stack->start), WORD);
    return true;
}

static bool is_known(const Registers *registers, int number) {
    return number >= 0 && number < register_roles.count && registers->known >> number & 1;
}

static void set_register(Registers *registers, int number, uint64_t value) {
    registers->general[number] = value;
    registers->known |= 1U << number;
}

static uint64_t stack_pointer(const Registers *registers) {
    return registers->general[register_roles.stack_pointer];
}

static void push(Evaluation *evaluation, uint64_t value) {
    evaluation->failed |= evaluation->depth == MAX_OPERANDS;
    if (!evaluation->failed) evaluation->operands[evaluation->depth++] = value;
}

static uint64_t pop(Evaluation *evaluation) {
    evaluation->failed |= evaluation->depth == 0;
    return evaluation->failed ? 0 : evaluation->operands[--evaluation->depth];
}

static void apply_binary(Evaluation *evaluation, int operation) {
    const uint64_t right = pop(evaluation), left = pop(evaluation);
    switch (operation) {
    case DW_OP_plus: push(evaluation, left + right); break;
    case DW_OP_minus: push(evaluation, left - right); break;
    case DW_OP_mul: push(evaluation, left * right); break;
    case DW_OP_and: push(evaluation, left & right); break;
    case DW_OP_shl: push(evaluation, left << (right & 63)); break;
    case DW_OP_ge: push(evaluation, (int64_t)left >= (int64_t)right); break;
    default: evaluation->failed = true;
    }
}

static void evaluate(Evaluation *evaluation, const Step *step, const Registers *frame, uint64_t cfa,
                     const Stack *stack) {
    uint64_t word = 0;
    switch (step->operation) {
    case DW_OP_call_frame_cfa: push(evaluation, cfa); break;
    case DW_OP_plus_uconst: push(evaluation, pop(evaluation) + step->operand); break;
    case DW_OP_consts: push(evaluation, step->operand); break;
    case DW_OP_drop: pop(evaluation); break;
    case DW_OP_bregx: /* the pc is numbered after the general registers, and a PLT's rule reads it */
        evaluation->failed |= step->subject != register_roles.count && !is_known(frame, step->subject);
        push(evaluation, (is_known(frame, step->subject) ? frame->general[step->subject] : frame->pc) + step->operand);
        break;
    case DW_OP_deref:
        word = pop(evaluation);
        evaluation->failed |= !read_word(stack, word, &word);
        push(evaluation, word);
        break;
    default: apply_binary(evaluation, step->operation);
    }
}

/* Fails only for want of a CFA. The caller's pc is 0 where the stack, or the copy of it, ends. */
static bool follow_rules(const FrameRules *rules, const Registers *frame, const Stack *stack, Registers *caller) {
    *caller = *frame;
    caller->pc = 0;
    Evaluation evaluation = {0};
    for (const Step *step = rules->steps; step < rules->steps + rules->count; step++) {
        if (step->operation < STEP_ASSIGN) {
            evaluate(&evaluation, step, frame, stack_pointer(caller), stack);
            continue;
        }
        uint64_t value = pop(&evaluation);
        const bool is_saved = !evaluation.failed && step->operation == STEP_RESTORE;
        /* An epilogue's rules still point at registers that it has popped. */
        const bool is_popped = is_saved && value < stack->start;
        const bool succeeded = is_saved ? read_word(stack, value, &value) : !evaluation.failed;
        evaluation.depth = evaluation.failed = 0;
        if (step->subject == TARGET_CFA && !succeeded) return false;
        if (step->subject == TARGET_RETURN_ADDRESS)
            caller->pc = succeeded ? value : 0;
        else if (succeeded)
            set_register(caller, step->subject == TARGET_CFA ? register_roles.stack_pointer : step->subject, value);
        else if (!is_popped)
            caller->known &= ~(1U << step->subject);
    }
    return true;
}

/* On every architecture a frame pointer points at the caller's, and the return address lies above that. */
static bool follow_frame_pointer(const Registers *frame, const Stack *stack, Registers *caller) {
    const uint64_t record = frame->general[register_roles.frame_pointer];
    uint64_t previous;
    *caller = (Registers){0};
    if (!is_known(frame, register_roles.frame_pointer) || record < stack_pointer(frame) || record % WORD ||
        !read_word(stack, record, &previous) || !read_word(stack, record + WORD, &caller->pc))
        return false;
    set_register(caller, register_roles.frame_pointer, previous);
    set_register(caller, register_roles.stack_pointer, record + 2 * WORD);
    return true;
}

typedef enum { NO_CALL, CALL_TO_ANOTHER, CALL_TO_UNKNOWN, CALL_TO_FUNCTION } Call;

/* Whether a word is an address that a call would return to, and whether that call was to a given function. */
static Call call_before(Space *space, uint64_t word, CodeAddress function) {
    const CodeAddress code = space_code(space, word & register_roles.code_address_mask);
    const ElfFile *file = code.module ? code.module->file : NULL;
    uint64_t target;
    if (!elf_file_is_intact(file) || !follows_call(file, code.offset, &target)) return NO_CALL;
    if (code.module == function.module && target == function.offset) return CALL_TO_FUNCTION;
    return !target || stub_slot(file, target) ? CALL_TO_UNKNOWN : CALL_TO_ANOTHER;
}

/* Where a function's return address lies, or 0. Any will do in the place that the prologue foretells. Elsewhere stale
 * ones litter the stack, so a call to this very function counts for more than one that might be. */
static uint64_t find_return_slot(Space *space, CodeAddress function, const Stack *stack, uint64_t top) {
    const uint64_t frame_bytes = prologue_frame_bytes(function.module->file, function.offset);
    const uint64_t first = top + (frame_bytes ?: WORD);
    uint64_t word, possible = 0;
    for (uint64_t slot = first; slot < first + MAX_SCANNED_BYTES && read_word(stack, slot, &word); slot += WORD) {
        const Call call = call_before(space, word, function);
        if (call == CALL_TO_FUNCTION || (call != NO_CALL && frame_bytes && slot == first)) return slot;
        if (call == CALL_TO_UNKNOWN && !possible) possible = slot;
    }
    return possible;
}

/* A blocked thread shows no frame pointer, and the C library's system call wrappers do not save it. */
static bool recover_frame_pointer(Space *space, CodeAddress code, const Stack *stack, Registers *frame) {
    Symbol function;
    if (!code.module->file || !module_function(code.module, code.offset, &function)) return false;
    const uint64_t slot =
        find_return_slot(space, (CodeAddress){code.module, function.start}, stack, stack_pointer(frame));
    if (slot) set_register(frame, register_roles.frame_pointer, slot - WORD);
    return slot != 0;
}

static const FrameRules *rules_at(CodeAddress code) {
    Module *module = code.module;
    if (!module->file) return NULL;
    if (!module->frame_table) module->frame_table = frame_table_create(module->file);
    return frame_table_find(module->frame_table, code.offset);
}

static bool follow(const FrameRules *rules, const Registers *frame, const Stack *stack, Registers *caller) {
    return rules ? follow_rules(rules, frame, stack, caller) : follow_frame_pointer(frame, stack, caller);
}

/* Turns a frame into its caller's, and returns an address inside the call; 0 at the end. */
static uint64_t step_out(Space *space, CodeAddress code, const Stack *stack, Registers *frame) {
    const FrameRules *rules = rules_at(code);
    Registers caller;
    if (!follow(rules, frame, stack, &caller) &&
        (is_known(frame, register_roles.frame_pointer) || !recover_frame_pointer(space, code, stack, frame) ||
         !follow(rules, frame, stack, &caller)))
        return 0;
    caller.pc &= register_roles.code_address_mask;
    const bool was_interrupted = rules && rules->is_signal_frame;
    const bool has_moved = stack_pointer(&caller) > stack_pointer(frame) ||
                           (stack_pointer(&caller) == stack_pointer(frame) && caller.pc != frame->pc);
    if (!caller.pc || !(has_moved || was_interrupted)) return 0;
    *frame = caller;
    return was_interrupted ? caller.pc : caller.pc - 1;
}

/* Fills whichever of the two arrays there is. */
static size_t unwind(Space *space, Registers frame, Stack stack, CodeAddress *frames, uint64_t *addresses,
                     size_t capacity) {
    stack.start = stack_pointer(&frame);
    CodeAddress code = space_code(space, frame.pc);
    size_t depth = 0;
    for (uint64_t address = frame.pc; depth < capacity;) {
        if (frames) frames[depth] = code;
        if (addresses) addresses[depth] = address + (depth > 0);
        if (++depth == capacity || !code.module || !is_known(&frame, register_roles.stack_pointer)) break;
        address = step_out(space, code, &stack, &frame);
        code = space_code(space, address);
        if (!address || !code.module) break;
    }
    return depth;
}

size_t space_unwind(Space *space, const Registers *registers, const uint8_t *stack, size_t stack_bytes,
                    CodeAddress *frames, size_t capacity) {
    return unwind(space, *registers, (Stack){.bytes = stack, .size = stack_bytes}, frames, NULL, capacity);
}

size_t space_unwind_addresses(Space *space, const Registers *registers, const uint8_t *stack, size_t stack_bytes,
                              uint64_t *addresses, size_t capacity) {
    return unwind(space, *registers, (Stack){.bytes = stack, .size = stack_bytes}, NULL, addresses, capacity);
}
