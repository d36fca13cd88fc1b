#include "symbols/unwind.h"

#include "symbols/idioms.h"
#include "symbols/module.h"

#include <dwarf.h>
#include <string.h>

enum { WORD = 8, MAX_OPERANDS = 8, MAX_SCANNED_BYTES = 4096 };

/* The state of one DWARF expression. */
typedef struct {
    uint64_t operands[MAX_OPERANDS];
    int depth;
    bool failed;
} Evaluation;

bool stack_word(const StackCopy *stack, uint64_t address, uint64_t *word) {
    if (stack->size < WORD || address - stack->start > stack->size - WORD) return false;
    memcpy(word, stack->bytes + (address - stack->start), WORD);
    return true;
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
                     const StackCopy *stack) {
    uint64_t word = 0;
    switch (step->operation) {
    case DW_OP_call_frame_cfa: push(evaluation, cfa); break;
    case DW_OP_plus_uconst: push(evaluation, pop(evaluation) + step->operand); break;
    case DW_OP_consts: push(evaluation, step->operand); break;
    case DW_OP_drop: pop(evaluation); break;
    case DW_OP_bregx: /* the pc is numbered after the general registers, and a PLT's rule reads it */
        evaluation->failed |= step->subject != register_roles.count && !register_is_known(frame, step->subject);
        push(evaluation,
             (register_is_known(frame, step->subject) ? frame->general[step->subject] : frame->pc) + step->operand);
        break;
    case DW_OP_deref:
        word = pop(evaluation);
        evaluation->failed |= !stack_word(stack, word, &word);
        push(evaluation, word);
        break;
    default: apply_binary(evaluation, step->operation);
    }
}

/* Fails only for want of a CFA. The caller's pc is 0 where the stack, or the copy of it, ends. */
static bool follow_rules(const FrameRules *rules, const Registers *frame, const StackCopy *stack, Registers *caller) {
    *caller = *frame;
    caller->pc = 0;
    Evaluation evaluation = {0};
    for (const Step *step = rules->steps; step < rules->steps + rules->count; step++) {
        if (step->operation < STEP_ASSIGN) {
            evaluate(&evaluation, step, frame, registers_stack_pointer(caller), stack);
            continue;
        }
        uint64_t value = pop(&evaluation);
        const bool is_saved = !evaluation.failed && step->operation == STEP_RESTORE;
        /* An epilogue's rules still point at registers that it has popped. */
        const bool is_popped = is_saved && value < stack->start;
        const bool succeeded = is_saved ? stack_word(stack, value, &value) : !evaluation.failed;
        evaluation.depth = evaluation.failed = 0;
        if (step->subject == TARGET_CFA && !succeeded) return false;
        if (step->subject == TARGET_RETURN_ADDRESS)
            caller->pc = succeeded ? value : 0;
        else if (succeeded)
            register_set(caller, step->subject == TARGET_CFA ? register_roles.stack_pointer : step->subject, value);
        else if (!is_popped)
            caller->known &= ~(1U << step->subject);
    }
    return true;
}

/* On every architecture a frame pointer points at the caller's, and the return address lies above that. */
static bool follow_frame_pointer(const Registers *frame, const StackCopy *stack, Registers *caller) {
    const uint64_t record = frame->general[register_roles.frame_pointer];
    uint64_t previous;
    *caller = (Registers){0};
    if (!register_is_known(frame, register_roles.frame_pointer) || record < registers_stack_pointer(frame) ||
        record % WORD || !stack_word(stack, record, &previous) || !stack_word(stack, record + WORD, &caller->pc))
        return false;
    register_set(caller, register_roles.frame_pointer, previous);
    register_set(caller, register_roles.stack_pointer, record + 2 * WORD);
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
static uint64_t find_return_slot(Space *space, CodeAddress function, const StackCopy *stack, uint64_t top) {
    const uint64_t frame_bytes = prologue_frame_bytes(function.module->file, function.offset);
    const uint64_t first = top + (frame_bytes ?: WORD);
    uint64_t word, possible = 0;
    for (uint64_t slot = first; slot < first + MAX_SCANNED_BYTES && stack_word(stack, slot, &word); slot += WORD) {
        const Call call = call_before(space, word, function);
        if (call == CALL_TO_FUNCTION || (call != NO_CALL && frame_bytes && slot == first)) return slot;
        if (call == CALL_TO_UNKNOWN && !possible) possible = slot;
    }
    return possible;
}

/* A blocked thread shows no frame pointer, and the C library's system call wrappers do not save it. */
static bool recover_frame_pointer(Space *space, CodeAddress code, const StackCopy *stack, Registers *frame) {
    Symbol function;
    if (!code.module->file || !module_function(code.module, code.offset, &function)) return false;
    const uint64_t slot =
        find_return_slot(space, (CodeAddress){code.module, function.start}, stack, registers_stack_pointer(frame));
    if (slot) register_set(frame, register_roles.frame_pointer, slot - WORD);
    return slot != 0;
}

static const FrameRules *rules_at(CodeAddress code) {
    Module *module = code.module;
    if (!module->file) return NULL;
    if (!module->frame_table) module->frame_table = frame_table_create(module->file, module_go_table(module));
    return frame_table_find(module->frame_table, code.offset);
}

static bool follow(const FrameRules *rules, const Registers *frame, const StackCopy *stack, Registers *caller) {
    return rules ? follow_rules(rules, frame, stack, caller) : follow_frame_pointer(frame, stack, caller);
}

static bool move_to(Unwinder *unwinder, const Registers *caller, uint64_t address) {
    const CodeAddress code = space_code(unwinder->space, address);
    if (!code.module) return false;
    unwinder->frame = *caller;
    unwinder->address = address;
    unwinder->code = code;
    return true;
}

bool unwinder_move(Unwinder *unwinder, const Registers *caller) {
    return move_to(unwinder, caller, caller->pc - 1);
}

Unwinder unwinder_begin(Space *space, const Registers *registers, const uint8_t *stack, size_t stack_bytes) {
    return (Unwinder){space,
                      {registers_stack_pointer(registers), stack, stack_bytes},
                      *registers,
                      registers->pc,
                      space_code(space, registers->pc)};
}

static bool ends_stack(const FrameRules *rules) {
    for (size_t i = 0; rules && i < rules->count; i++)
        if (rules->steps[i].operation >= STEP_ASSIGN && rules->steps[i].subject == TARGET_RETURN_ADDRESS)
            return i == 0 || rules->steps[i - 1].operation >= STEP_ASSIGN;
    return rules != NULL;
}

bool unwinder_step(Unwinder *unwinder) {
    Registers *frame = &unwinder->frame, caller;
    if (!unwinder->code.module || !register_is_known(frame, register_roles.stack_pointer)) return false;
    const FrameRules *rules = rules_at(unwinder->code);
    if (!follow(rules, frame, &unwinder->stack, &caller) &&
        (register_is_known(frame, register_roles.frame_pointer) ||
         !recover_frame_pointer(unwinder->space, unwinder->code, &unwinder->stack, frame) ||
         !follow(rules, frame, &unwinder->stack, &caller)))
        return false;
    caller.pc &= register_roles.code_address_mask;
    unwinder->at_root = !caller.pc && ends_stack(rules);
    const bool was_interrupted = rules && rules->is_signal_frame;
    const uint64_t from = registers_stack_pointer(frame), to = registers_stack_pointer(&caller);
    const bool has_moved = to > from || (to == from && caller.pc != frame->pc);
    return caller.pc && (has_moved || was_interrupted) && move_to(unwinder, &caller, caller.pc - !was_interrupted);
}

size_t space_unwind(Space *space, const Registers *registers, const uint8_t *stack, size_t stack_bytes,
                    CodeAddress *frames, size_t capacity) {
    Unwinder unwinder = unwinder_begin(space, registers, stack, stack_bytes);
    size_t depth = 0;
    while (depth < capacity && (!depth || unwinder_step(&unwinder))) frames[depth++] = unwinder.code;
    return depth;
}
