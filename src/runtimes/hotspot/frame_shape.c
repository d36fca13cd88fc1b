/* For x86-64. */
#include "runtimes/hotspot/frame_shape.h"

#include "arch/instruction.h"

enum { MOST_PROLOGUE_BYTES = 128, MOST_EPILOGUE_INSTRUCTIONS = 6, PUSH_RBP = 0x55, POP_RBP = 0x5d };

static const FrameShape unknown = {-1};

static bool has_bytes(const VmObject *code, size_t at, const char *bytes) {
    return at + strlen(bytes) <= code->size && !memcmp(code->bytes + at, bytes, strlen(bytes));
}

static bool decode_at(const VmObject *code, size_t at, Instruction *instruction) {
    return at < code->size && instruction_decode(code->bytes + at, code->size - at, instruction);
}

static bool moves_stack(const Instruction *instruction) {
    return instruction->writes & SLOT(register_roles.stack_pointer);
}

FrameShape full_frame_shape(const Blob *blob) {
    return blob->frame_bytes ? (FrameShape){blob->frame_bytes - WORD_BYTES, blob->frame_bytes > WORD_BYTES} : unknown;
}

/* A prologue is a stack bang, and then "push rbp; sub rsp, N" or "sub rsp, N; mov [rsp + N - 8], rbp". C1 does not say
 * where its own ends. The shape is unknown past the end. */
static FrameShape shape_in_prologue(const Vm *vm, const Blob *blob, uint64_t pc) {
    FrameShape shape = {0};
    VmObject code;
    Instruction instruction;
    if (pc <= blob->entry) return shape;
    if (pc - blob->entry > MOST_PROLOGUE_BYTES || !vm_object(vm, blob->entry, &code)) return unknown;
    for (size_t at = 0; at < pc - blob->entry; at += instruction.length) {
        if (shape.bytes >= full_frame_shape(blob).bytes || !decode_at(&code, at, &instruction)) return unknown;
        if (code.bytes[at] == PUSH_RBP) shape = (FrameShape){WORD_BYTES, true};
        if (has_bytes(&code, at, "\x48\x83\xec")) shape.bytes += object_field(&code, at + 3, 1);
        if (has_bytes(&code, at, "\x48\x81\xec")) shape.bytes += object_field(&code, at + 3, 3);
    }
    return shape;
}

/* After "add rsp, N" come "pop rbp", a poll for a safepoint, and "ret". */
static FrameShape shape_in_epilogue(const Vm *vm, uint64_t pc) {
    FrameShape shape = {0};
    VmObject code;
    Instruction instruction;
    if (!vm_object(vm, pc, &code)) return unknown;
    for (size_t at = 0, count = 0; count < MOST_EPILOGUE_INSTRUCTIONS && decode_at(&code, at, &instruction); count++) {
        if (instruction.operation == OP_RETURN) return shape;
        if (code.bytes[at] == POP_RBP && !shape.bytes)
            shape = (FrameShape){WORD_BYTES, true};
        else if (moves_stack(&instruction) || instruction.operation == OP_JUMP || instruction.operation == OP_CALL)
            break;
        at += instruction.length;
    }
    return unknown;
}

FrameShape frame_shape_at(const Vm *vm, const Blob *blob, uint64_t pc) {
    if (blob->kind <= BLOB_NATIVE_CALL && !blob->frame_bytes) return (FrameShape){0};
    const FrameShape entering = blob->kind <= BLOB_NATIVE_CALL ? shape_in_prologue(vm, blob, pc) : unknown;
    if (entering.bytes >= 0) return (FrameShape){entering.bytes, entering.has_saved_frame_pointer, true};
    const FrameShape leaving = shape_in_epilogue(vm, pc);
    return leaving.bytes >= 0 ? leaving : full_frame_shape(blob);
}

bool call_ends_at(const Vm *vm, uint64_t address, uint64_t *target) {
    enum { FAR_CALL_BYTES = 13 }; /* mov r10, TARGET; call r10 */
    VmObject code = {.size = FAR_CALL_BYTES};
    *target = 0;
    if (!vm_read(vm, address - code.size, code.bytes, code.size)) return false;
    if (has_bytes(&code, 0, "\x49\xba") && has_bytes(&code, 10, "\x41\xff\xd2"))
        *target = object_field(&code, 2, WORD_BYTES);
    else if (has_bytes(&code, 8, "\xe8"))
        *target = address + (int32_t)object_field(&code, 9, 4);
    return *target || (code.bytes[11] == 0xff && code.bytes[12] >> 3 == 0xd0 >> 3);
}

uint64_t interpreter_frame_push(const Vm *vm, uint64_t entry) {
    VmObject code;
    const char enter[] = "\x50\x55\x48\x8b\xec"; /* push rax, the return address; push rbp; mov rbp, rsp */
    const uint8_t *found = vm_object(vm, entry, &code) ? memmem(code.bytes, code.size, enter, strlen(enter)) : NULL;
    return found ? entry + (found + 1 - code.bytes) : 0;
}

/* After "leave" come "pop r13; mov rsp, rbx; jmp r13". */
bool interpreter_has_left(const Vm *vm, const Unwinder *unwinder, uint64_t *pc, uint64_t *sp) {
    enum { RBX = 3, R13 = 13 };
    const Registers *registers = &unwinder->frame;
    VmObject code = {.size = WORD_BYTES};
    if (!vm_read(vm, registers->pc, code.bytes, code.size)) return false;
    *pc = registers->general[R13];
    *sp = registers->general[RBX];
    if (has_bytes(&code, 0, "\x41\x5d\x48\x8b\xe3"))
        return stack_word(&unwinder->stack, registers_stack_pointer(registers), pc);
    return has_bytes(&code, 0, "\x48\x8b\xe3\x41\xff\xe5") || has_bytes(&code, 0, "\x41\xff\xe5");
}
