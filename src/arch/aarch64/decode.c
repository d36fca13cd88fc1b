#include "arch/a64.h"

#include <capstone/capstone.h>
#include <glib.h>
#include <string.h>
#include <sys/prctl.h>

enum { LOOK_BACK = 12 };

/* Programs inherit the system's length, as cpuwhy does, and very few change it. */
static unsigned sve_bytes(void) {
    static unsigned bytes;
    if (bytes) return bytes;
    const int setting = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    return bytes = setting > 0 ? setting & PR_SVE_VL_LEN_MASK : 16;
}

bool instruction_decode(const uint8_t *code, size_t available, Instruction *instruction) {
    uint32_t word;
    if (available < sizeof word) return false;
    memcpy(&word, code, sizeof word);
    *instruction = a64_decode(word, sve_bytes());
    return true;
}

/* Code reads the thread pointer into a general register before it uses it. */
uint64_t access_address(const MemoryAccess *access, const uint64_t *general, uint64_t pc,
                        uint64_t thread_pointer G_GNUC_UNUSED) {
    return a64_address(access, general, pc);
}

BranchOutcome branch_outcome(const Instruction *branch G_GNUC_UNUSED, uint64_t flags G_GNUC_UNUSED) {
    return OUTCOME_UNKNOWN; /* a sample has no flags here */
}

char *instruction_text(const uint8_t *code, size_t available, uint64_t address, bool att G_GNUC_UNUSED) {
    static csh disassembler;
    cs_insn *decoded;
    if ((!disassembler && cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &disassembler) != CS_ERR_OK) ||
        cs_disasm(disassembler, code, available, address, 1, &decoded) != 1)
        return NULL;
    char *text = g_strchomp(g_strdup_printf("%s %s", decoded->mnemonic, decoded->op_str));
    cs_free(decoded, 1);
    return text;
}

bool code_ends_in_system_call(const uint8_t *code, size_t length, int64_t *number) {
    uint32_t words[LOOK_BACK];
    const size_t count = MIN(length / sizeof *words, LOOK_BACK);
    memcpy(words, code + length - count * sizeof *words, count * sizeof *words);
    if (!count || !a64_is_system_call(words[count - 1])) return false;
    *number = a64_call_number(words, count);
    return true;
}
