/* What a binary's names, strings and code say of how it would take to being traced. */
#include "symbols/module.h"

#include "arch/instruction.h"
#include "symbols/plt.h"

#include <string.h>

#define MOST_CONSTANT_BYTES (4 * MIB) /* of those that are searched; a larger binary takes too long */

enum { MOST_BEFORE_CALL = 12 }; /* instructions that set up the other arguments */

static bool section_holds(const ElfFile *file, const char *section, const char *bytes, size_t count, size_t most) {
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(elf_file_section(file, section, &header), NULL);
    return data && data->d_buf && data->d_size <= most && memmem(data->d_buf, data->d_size, bytes, count);
}

/* The linker may store a name as the tail of a longer one, but seldom does. Only a static program's own table tells
 * more than the dynamic one. */
static bool has_name(const ElfFile *file, const char *name) {
    g_autofree char *between = g_strconcat(" ", name, NULL);
    const size_t count = strlen(between) + 1;
    *between = '\0';
    GElf_Shdr header;
    return section_holds(file, elf_file_section(file, ".dynstr", &header) && header.sh_size > 1 ? ".dynstr" : ".strtab",
                         between, count, SIZE_MAX);
}

static bool is_sanitized(const ElfFile *file) {
    static const char *const entry_points[] = {"__asan_init", "__hwasan_init", "__lsan_init"};
    for (size_t i = 0; i < G_N_ELEMENTS(entry_points); i++)
        for (const char *const *table = (const char *[]){".dynstr", ".strtab", NULL}; *table; table++)
            if (section_holds(file, *table, entry_points[i], strlen(entry_points[i]) + 1, SIZE_MAX)) return true;
    return false;
}

typedef struct {
    const char *inline_call; /* puts ptrace's number in place, and enters the kernel */
    size_t inline_bytes;
    const char *argument; /* makes that number a function's first argument */
    size_t argument_bytes;
} PtraceCode;

static const PtraceCode x86_code = {"\xb8\x65\0\0\0\x0f\x05", 7, "\xbf\x65\0\0\0", 5};
static const PtraceCode a64_code = {"\xa8\x0e\x80\xd2\x01\0\0\xd4", 8, "\xa0\x0e\x80\xd2", 4};

static bool leads_to_syscall(const ElfFile *file, uint64_t address) {
    Instruction instruction;
    Stub stub;
    for (int i = 0; i < MOST_BEFORE_CALL; i++, address += instruction.length) {
        const FileBytes code = elf_file_bytes_at(file, address);
        if (!instruction_decode(code.bytes, code.size, &instruction)) return false;
        if (instruction.operation == OP_CALL || instruction.operation == OP_JUMP)
            return !instruction.indirect && plt_find(file, address + instruction.target, &stub) &&
                   g_strcmp0(stub.symbol, "syscall") == 0;
    }
    return false;
}

/* Through syscall(2), or in a static program that has been stripped. */
static bool calls_ptrace_by_number(const ElfFile *file) {
    const PtraceCode *code = file->header.e_machine == EM_AARCH64 ? &a64_code : &x86_code;
    GElf_Shdr header;
    if (!elf_file_section(file, ".text", &header) || header.sh_size > MOST_CONSTANT_BYTES) return false;
    if (section_holds(file, ".text", code->inline_call, code->inline_bytes, SIZE_MAX)) return true;
    const FileBytes text = has_name(file, "syscall") ? elf_file_bytes_at(file, header.sh_addr) : (FileBytes){0};
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t *found = memmem(text.bytes + at, text.size - at, code->argument, code->argument_bytes);
        if (!found) break;
        at = found - text.bytes;
        if (leads_to_syscall(file, header.sh_addr + at)) return true;
    }
    return false;
}

/* Go's linker keeps only the functions that can be reached, and their names even in a stripped program. */
static bool calls_ptrace(const ElfFile *file) {
    return has_name(file, "ptrace") || calls_ptrace_by_number(file) ||
           section_holds(file, ".gopclntab", "syscall.ptrace", strlen("syscall.ptrace"), SIZE_MAX) ||
           section_holds(file, ".gopclntab", "unix.ptrace", strlen("unix.ptrace"), SIZE_MAX);
}

static unsigned traits_of(const ElfFile *file) {
    const bool looks = elf_file_is_program(file) &&
                       section_holds(file, ".rodata", "TracerPid", strlen("TracerPid"), MOST_CONSTANT_BYTES);
    return (is_sanitized(file) ? TRAIT_SANITIZED : 0) | (calls_ptrace(file) ? TRAIT_TRACES : 0) |
           (looks ? TRAIT_LOOKS_FOR_TRACER : 0);
}

unsigned module_tracing_traits(Module *module) {
    if (!module->knows_traits && elf_file_is_intact(module->file)) {
        module->tracing_traits = traits_of(module->file);
        elf_file_release_pages(module->file);
    }
    module->knows_traits = true;
    return module->tracing_traits;
}
