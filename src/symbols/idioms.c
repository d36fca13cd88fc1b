#include "symbols/idioms.h"

#include <string.h>

static int32_t int32_at(const uint8_t *bytes) {
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static int64_t sign_extended(uint64_t value, int bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* Without lazy binding or endbr64, an x86 stub is a jump and a two-byte nop. */
uint64_t stub_bytes(const ElfFile *file, uint64_t table) {
    uint8_t code[8] = {0};
    elf_file_read(file, table, code, sizeof code);
    return memcmp(code, "\xff\x25", 2) == 0 && memcmp(code + 6, "\x66\x90", 2) == 0 ? 8 : 16;
}

/* jmp *slot(%rip) */
static uint64_t x86_stub_slot(const uint8_t code[16], uint64_t stub) {
    const uint8_t *jump = memmem(code, 12, "\xff\x25", 2);
    return jump ? stub + (jump - code) + 6 + int32_at(jump + 2) : 0;
}

/* adrp x16, page; ldr x17, [x16, offset] */
static uint64_t arm_stub_slot(const uint8_t code[16], uint64_t stub) {
    const uint32_t adrp = int32_at(code), load = int32_at(code + 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) return 0;
    const int64_t pages = sign_extended((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
    return (stub & ~UINT64_C(0xfff)) + pages * 4096 + (load >> 10 & 0xfff) * 8;
}

uint64_t stub_slot(const ElfFile *file, uint64_t stub) {
    uint8_t code[16] = {0};
    elf_file_read(file, stub, code, sizeof code);
    switch (file->header.e_machine) {
    case EM_X86_64: return x86_stub_slot(code, stub);
    case EM_AARCH64: return arm_stub_slot(code, stub);
    default: return 0;
    }
}

/* Opcode ff /2, whose length follows from its ModRM and SIB bytes. */
static int x86_indirect_call_length(const uint8_t *code) {
    const int mode = code[1] >> 6, base = code[1] & 7;
    if (code[0] != 0xff || (code[1] >> 3 & 7) != 2) return 0;
    if (mode == 3) return 2;
    const bool has_sib = base == 4, is_absolute = mode == 0 && (has_sib ? code[2] & 7 : base) == 5;
    return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

static bool x86_follows_call(const uint8_t *end, uint64_t address, uint64_t *target) {
    if (end[-5] == 0xe8) {
        *target = address + int32_at(end - 4);
        return true;
    }
    for (int length = 2; length <= 7; length++)
        if (x86_indirect_call_length(end - length) == length) return true;
    return false;
}

/* bl, or blr with or without pointer authentication. */
static bool arm_follows_call(const uint8_t *end, uint64_t address, uint64_t *target) {
    const uint32_t instruction = int32_at(end - 4);
    if (instruction >> 26 == 0x25) *target = address - 4 + sign_extended(instruction, 26) * 4;
    return *target || (instruction & 0xfefff000) == 0xd63f0000;
}

bool follows_call(const ElfFile *file, uint64_t address, uint64_t *target) {
    uint8_t code[8] = {0};
    *target = 0;
    if (elf_file_read(file, address - 7, code, 7) != 7) return false;
    switch (file->header.e_machine) {
    case EM_X86_64: return x86_follows_call(code + 7, address, target);
    case EM_AARCH64: return arm_follows_call(code + 7, address, target);
    default: return false;
    }
}

/* [endbr64]; push %rbp; mov %rsp,%rbp; push...; sub $N,%rsp */
uint64_t prologue_frame_bytes(const ElfFile *file, uint64_t function) {
    uint8_t code[48] = {0};
    elf_file_read(file, function, code, 32);
    const uint8_t *at = code + (memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0);
    if (file->header.e_machine != EM_X86_64 || memcmp(at, "\x55\x48\x89\xe5", 4) != 0) return 0;
    uint64_t bytes = 8;
    for (at += 4; (at[*at == 0x41] & 0xf8) == 0x50; at += 1 + (*at == 0x41)) bytes += 8;
    if (memcmp(at, "\x48\x83\xec", 3) == 0) return bytes + at[3];
    if (memcmp(at, "\x48\x83\xc4\x80", 4) == 0) return bytes + 128; /* add $-128 is shorter */
    if (memcmp(at, "\x48\x81\xec", 3) == 0) return bytes + (uint32_t)int32_at(at + 3);
    return bytes;
}

/* mov global(%rip), %r64 */
uint64_t first_pointer_loaded(const ElfFile *file, uint64_t start, uint64_t size) {
    const FileBytes code = elf_file_bytes_at(file, start);
    for (size_t at = 0; file->header.e_machine == EM_X86_64 && at + 7 <= MIN(size, code.size); at++)
        if ((code.bytes[at] & 0xfb) == 0x48 && code.bytes[at + 1] == 0x8b && (code.bytes[at + 2] & 0xc7) == 0x05)
            return start + at + 7 + int32_at(code.bytes + at + 3);
    return 0;
}
