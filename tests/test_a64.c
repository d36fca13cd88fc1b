/* The encodings are those that `llvm-mc -triple=aarch64 -mattr=+v8.5a,+sve -show-encoding` gives for the text. */
#include "arch/a64.h"

#include <glib.h>
#include <inttypes.h>

enum { SVE_BYTES = 32, PC = 0x400000 };

/* The effect is "written = read", then the access and the marks. Register n holds n * 0x1000, but see
 * `describe_access`. */
static const struct {
    uint32_t word;
    const char *text;
    Operation operation;
    const char *effect;
} cases[] = {
    {0x8b020c20, "add x0, x1, x2, lsl #3", OP_SIMPLE, "x0 = x1 x2"},
    {0xaa0403e3, "mov x3, x4", OP_MOVE, "x3 = x4"},
    {0xf2a00023, "movk x3, #1, lsl #16", OP_SIMPLE, "x3 = x3"},
    {0xf100103f, "cmp x1, #4", OP_SIMPLE, "flags = x1"},
    {0x6a02003f, "tst w1, w2", OP_SIMPLE, "flags = x1 x2"},
    {0xd10083ff, "sub sp, sp, #32", OP_SIMPLE, "sp = sp frame"},
    {0x910003fd, "mov x29, sp", OP_SIMPLE, "x29 = sp frame"},
    {0xb0000005, "adrp x5, 4096", OP_SIMPLE, "x5 ="},
    {0xb37c0c20, "bfi x0, x1, #4, #4", OP_SIMPLE, "x0 = x0 x1"},
    {0xba020020, "adcs x0, x1, x2", OP_SIMPLE, "x0 flags = x1 x2 flags"},
    {0xfa431820, "ccmp x1, #3, #0, ne", OP_SIMPLE, "flags = x1 flags"},
    {0x1a9f17e0, "cset w0, eq", OP_SIMPLE, "x0 = flags"},
    {0x9b027c20, "mul x0, x1, x2", OP_MULTIPLY, "x0 = x1 x2"},
    {0x1b028c20, "msub w0, w1, w2, w3", OP_MULTIPLY, "x0 = x1 x2 x3"},
    {0x1ac20820, "udiv w0, w1, w2", OP_DIVIDE, "x0 = x1 x2"},
    {0x9ac20c20, "sdiv x0, x1, x2", OP_WIDE_DIVIDE, "x0 = x1 x2"},
    {0x17fffffe, "b -8", OP_JUMP, "= to -8"},
    {0x94000400, "bl 4096", OP_CALL, "x30 = to 4096"},
    {0x54ffff61, "b.ne -20", OP_BRANCH, "= flags to -20"},
    {0x34000063, "cbz w3, 12", OP_BRANCH, "= x3 to 12"},
    {0xb7440003, "tbnz x3, #40, -32768", OP_BRANCH, "= x3 to -32768"},
    {0xd61f0220, "br x17", OP_JUMP, "= x17 indirect"},
    {0xd63f0040, "blr x2", OP_CALL, "x30 = x2 indirect"},
    {0xd65f03c0, "ret", OP_RETURN, "= x30"},
    {0xd65f0bff, "retaa", OP_RETURN, "= x30"},
    {0xd4000001, "svc #0", OP_SYSTEM_CALL, "="},
    {0xd4200000, "brk #0", OP_FORBIDDEN, "="},
    {0x00000000, "udf #0", OP_FORBIDDEN, "="},
    {0xd503203f, "yield", OP_PAUSE, "="},
    {0xd5033fdf, "isb", OP_PAUSE, "="},
    {0xd5033bbf, "dmb ish", OP_ATOMIC, "="},
    {0xd503245f, "bti c", OP_NOTHING, "="},
    {0xd53bd040, "mrs x0, tpidr_el0", OP_MOVE, "x0 ="},
    {0xd53be040, "mrs x0, cntvct_el0", OP_MICROCODED, "x0 ="},
    {0x1e622820, "fadd d0, d1, d2", OP_FLOAT_ADD, "v0 = v1 v2"},
    {0x1e220820, "fmul s0, s1, s2", OP_FLOAT_MULTIPLY, "v0 = v1 v2"},
    {0x1f420c20, "fmadd d0, d1, d2, d3", OP_FLOAT_FUSED, "v0 = v1 v2 v3"},
    {0x1e621820, "fdiv d0, d1, d2", OP_FLOAT_DIVIDE, "v0 = v1 v2"},
    {0x1e61c020, "fsqrt d0, d1", OP_FLOAT_DIVIDE, "v0 = v1"},
    {0x1e614020, "fneg d0, d1", OP_VECTOR, "v0 = v1"},
    {0x1e60c020, "fabs d0, d1", OP_VECTOR, "v0 = v1"},
    {0x1e602038, "fcmpe d1, #0.0", OP_CONVERT, "flags = v1"},
    {0x9e620020, "scvtf d0, x1", OP_CONVERT, "v0 = x1"},
    {0x1e780020, "fcvtzs w0, d1", OP_CONVERT, "x0 = v1"},
    {0x9e670020, "fmov d0, x1", OP_CONVERT, "v0 = x1"},
    {0x1e60403f, "fmov d31, d1", OP_MOVE, "v30 = v1"},
    {0x4e22d420, "fadd v0.4s, v1.4s, v2.4s", OP_FLOAT_ADD, "v0 = v1 v2 packed"},
    {0x6e62dc20, "fmul v0.2d, v1.2d, v2.2d", OP_FLOAT_MULTIPLY, "v0 = v1 v2 packed"},
    {0x4fb21020, "fmla v0.4s, v1.4s, v18.s[1]", OP_FLOAT_FUSED, "v0 = v0 v1 v18 packed"},
    {0x6e22fc20, "fdiv v0.4s, v1.4s, v2.4s", OP_FLOAT_DIVIDE, "v0 = v1 v2 packed"},
    {0x6ee1f820, "fsqrt v0.2d, v1.2d", OP_FLOAT_DIVIDE, "v0 = v1 packed"},
    {0x4f728820, "mul v0.8h, v1.8h, v2.h[7]", OP_CONVERT, "v0 = v1 v2 packed"},
    {0x4ea28420, "add v0.4s, v1.4s, v2.4s", OP_VECTOR, "v0 = v1 v2 packed"},
    {0x5ee28420, "add d0, d1, d2", OP_VECTOR, "v0 = v1 v2"},
    {0x6e621c20, "bsl v0.16b, v1.16b, v2.16b", OP_VECTOR, "v0 = v0 v1 v2 packed"},
    {0x4f000400, "movi v0.4s, #0", OP_MOVE, "v0 = packed"},
    {0x6f3d0420, "ushr v0.4s, v1.4s, #3", OP_VECTOR, "v0 = v1 packed"},
    {0x4eb1b820, "addv s0, v1.4s", OP_CONVERT, "v0 = v1 packed"},
    {0x0e073c20, "umov w0, v1.b[3]", OP_CONVERT, "x0 = v1"},
    {0x4e0c1c20, "mov v0.s[1], w1", OP_CONVERT, "v0 = x1 v0"},
    {0x6e829420, "udot v0.4s, v1.16b, v2.16b", OP_CONVERT, "v0 = v0 v1 v2 packed"},
    {0x65a20020, "fmla z0.s, p0/m, z1.s, z2.s", OP_FLOAT_FUSED, "v0 = v0 v1 v2 packed"},
    {0x65cd8020, "fdiv z0.d, p0/m, z0.d, z1.d", OP_FLOAT_DIVIDE, "v0 = v0 v1 packed"},
    {0x25a21c20, "whilelo p0.s, x1, x2", OP_SIMPLE, "flags = x1 x2"},
    {0x04b0e3e3, "incw x3", OP_SIMPLE, "x3 = x3"},
    {0xf9400820, "ldr x0, [x1, #16]", OP_MOVE, "x0 = load 8 at 0x1010"},
    {0x39c00c20, "ldrsb w0, [x1, #3]", OP_MOVE, "x0 = load 1 at 0x1003"},
    {0xb8a27820, "ldrsw x0, [x1, x2, lsl #2]", OP_MOVE, "x0 = load 4 at 0x9000"},
    {0xb869d820, "ldr w0, [x1, w9, sxtw #2]", OP_MOVE, "x0 = load 4 at 0xffc"},
    {0x38694820, "ldrb w0, [x1, w9, uxtw]", OP_MOVE, "x0 = load 1 at 0x100000fff"},
    {0xf9400140, "ldr x0, [x10]", OP_MOVE, "x0 = load 8 at 0xa000"},
    {0x781fe020, "sturh w0, [x1, #-2]", OP_MOVE, "= x0 store 2 at 0xffe"},
    {0xf800843f, "str xzr, [x1], #8", OP_MOVE, "= store 8 at 0x1000"},
    {0xf85f8c20, "ldr x0, [x1, #-8]!", OP_MOVE, "x0 = load 8 at 0xff8"},
    {0x3dc00820, "ldr q0, [x1, #32]", OP_MOVE, "v0 = load 16 at 0x1020 packed"},
    {0xfc226820, "str d0, [x1, x2]", OP_MOVE, "= v0 store 8 at 0x3000"},
    {0x58ffff80, "ldr x0, -16", OP_MOVE, "x0 = load 8 at 0x3ffff0"},
    {0xf9802020, "prfm pldl1keep, [x1, #64]", OP_PREFETCH, "= load 1 at 0x1040"},
    {0xa9be7bfd, "stp x29, x30, [sp, #-32]!", OP_MOVE, "= x29 x30 store 16 at 0x1efe0 frame"},
    {0xa94153f3, "ldp x19, x20, [sp, #16]", OP_MOVE, "x19 x20 = load 16 at 0x1f010 frame"},
    {0x28c10820, "ldp w0, w2, [x1], #8", OP_MOVE, "x0 x2 = load 8 at 0x1000"},
    {0xad7f0420, "ldp q0, q1, [x1, #-32]", OP_MOVE, "v0 v1 = load 32 at 0xfe0 packed"},
    {0x4cdfa020, "ld1 {v0.16b, v1.16b}, [x1], #32", OP_MOVE, "v0 v1 = load 32 at 0x1000 packed"},
    {0x0c004020, "st3 {v0.8b, v1.8b, v2.8b}, [x1]", OP_MOVE, "= v0 v1 v2 store 24 at 0x1000 packed"},
    {0x4d408420, "ld1 {v0.d}[1], [x1]", OP_MOVE, "v0 = v0 load 8 at 0x1000"},
    {0x4d60c820, "ld2r {v0.4s, v1.4s}, [x1]", OP_MOVE, "v0 v1 = load 8 at 0x1000"},
    {0x88dffc20, "ldar w0, [x1]", OP_MOVE, "x0 = load 4 at 0x1000"},
    {0xf8bfc020, "ldapr x0, [x1]", OP_MOVE, "x0 = load 8 at 0x1000"},
    {0x991fc020, "stlur w0, [x1, #-4]", OP_MOVE, "= x0 store 4 at 0xffc"},
    {0xc85ffc20, "ldaxr x0, [x1]", OP_MOVE, "x0 = load 8 at 0x1000"},
    {0xc803fc20, "stlxr w3, x0, [x1]", OP_ATOMIC, "x3 = x0 store 8 at 0x1000"},
    {0xc8230820, "stxp w3, x0, x2, [x1]", OP_ATOMIC, "x3 = x0 x2 store 16 at 0x1000"},
    {0xb8e20020, "ldaddal w2, w0, [x1]", OP_ATOMIC, "x0 = x2 load store 4 at 0x1000"},
    {0x38228020, "swpb w2, w0, [x1]", OP_SWAP, "x0 = x2 load store 1 at 0x1000"},
    {0xc8e2fc20, "casal x2, x0, [x1]", OP_SWAP, "x2 = x0 x2 load store 8 at 0x1000"},
    {0x48227c24, "casp x2, x3, x4, x5, [x1]", OP_SWAP, "x2 x3 = x2 x3 x4 x5 load store 16 at 0x1000"},
    {0xd50b7423, "dc zva, x3", OP_MOVE, "= store 64 at 0x3000 packed"},
    {0xa5424020, "ld1w {z0.s}, p0/z, [x1, x2, lsl #2]", OP_MOVE, "v0 = load 32 at 0x9000 packed"},
    {0xa5afa020, "ld1sb {z0.s}, p0/z, [x1, #-1, mul vl]", OP_MOVE, "v0 = load 8 at 0xff8 packed"},
    {0xe4e2e020, "st1h {z0.d}, p0, [x1, #2, mul vl]", OP_MOVE, "= v0 store 8 at 0x1010 packed"},
    {0xe5be5c20, "str z0, [x1, #-9, mul vl]", OP_MOVE, "= v0 store 32 at 0xee0 packed"},
    {0xc5e1c020, "ld1d {z0.d}, p0/z, [x1, z1.d, lsl #3]", OP_MICROCODED, "v0 = packed"},
};

static void describe_slots(GString *text, uint64_t slots) {
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (!(slots & SLOT(slot))) continue;
        if (slot == A64_STACK || slot == FLAGS_SLOT)
            g_string_append(text, slot == A64_STACK ? " sp" : " flags");
        else
            g_string_append_printf(text, " %c%d", slot < FIRST_VECTOR_SLOT ? 'x' : 'v', slot % FIRST_VECTOR_SLOT);
    }
}

static void describe_access(GString *text, const Instruction *instruction) {
    const MemoryAccess *access = instruction->accesses;
    uint64_t general[MAX_REGISTERS];
    for (int i = 0; i < MAX_REGISTERS; i++) general[i] = i * 0x1000;
    general[9] = UINT64_C(0x12345678ffffffff); /* its low half is -1 */
    general[10] |= UINT64_C(0x5a) << 56;       /* a tagged pointer */
    g_string_append_printf(text, "%s%s %d at %#" PRIx64, access->loads ? " load" : "", access->stores ? " store" : "",
                           access->bytes, a64_address(access, general, PC));
    g_assert_cmphex(instruction->address_reads, ==,
                    (access->base == NO_REGISTER ? 0 : SLOT(access->base)) |
                        (access->index == NO_REGISTER ? 0 : SLOT(access->index)));
}

static char *describe(const Instruction *instruction) {
    GString *text = g_string_new(NULL);
    describe_slots(text, instruction->writes);
    g_string_append(text, " =");
    describe_slots(text, instruction->reads);
    if (instruction->access_count) describe_access(text, instruction);
    if (instruction->target) g_string_append_printf(text, " to %" PRId64, instruction->target);
    if (instruction->indirect) g_string_append(text, " indirect");
    if (instruction->packed) g_string_append(text, " packed");
    if (instruction->keeps_frame) g_string_append(text, " frame");
    return g_strchug(g_string_free(text, false));
}

static void test_instructions(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Instruction instruction = a64_decode(cases[i].word, SVE_BYTES);
        g_autofree char *effect = describe(&instruction);
        if (instruction.operation != cases[i].operation || !g_str_equal(effect, cases[i].effect))
            g_test_fail_printf("%s: %s, %s", cases[i].text, operation_names[instruction.operation], effect);
        g_assert_cmpint(a64_is_load_exclusive(cases[i].word), ==, g_regex_match_simple("^lda?x", cases[i].text, 0, 0));
        g_assert_cmpint(a64_is_store_exclusive(cases[i].word), ==, g_regex_match_simple("^stl?x", cases[i].text, 0, 0));
    }
}

/* A replay can wander into data. */
static void test_any_word(void) {
    const uint64_t general[MAX_REGISTERS] = {0};
    for (uint64_t word = 0; word <= UINT32_MAX; word += 4099) {
        const Instruction instruction = a64_decode(word, SVE_BYTES);
        if (!instruction.access_count) continue;
        g_assert_cmpint(instruction.accesses[0].bytes, >, 0);
        g_assert_cmpint(instruction.accesses[0].bytes, <=, a64_is_store_exclusive(word) ? 16 : 64);
        g_assert_cmphex(a64_address(instruction.accesses, general, PC) >> 56, ==, 0);
    }
}

#define SVC 0xd4000001            /* svc #0 */
#define NUMBER_64 0xd2800808      /* mov x8, #64 */
#define NUMBER_FROM_X1 0xaa0103e8 /* mov x8, x1 */
#define X0_FROM_X19 0xaa1303e0    /* mov x0, x19 */
#define CALL 0x94000010           /* bl 64 */
#define CODE(...) (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

static void test_call_number(void) {
    g_assert_cmpint(a64_call_number(CODE(NUMBER_64, X0_FROM_X19, SVC)), ==, 64);
    g_assert_cmpint(a64_call_number(CODE(NUMBER_64, NUMBER_FROM_X1, SVC)), ==, -1);
    g_assert_cmpint(a64_call_number(CODE(NUMBER_64, CALL, SVC)), ==, -1);
    g_assert_cmpint(a64_call_number(CODE(SVC)), ==, -1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/a64/instructions", test_instructions);
    g_test_add_func("/a64/any-word", test_any_word);
    g_test_add_func("/a64/call-number", test_call_number);
    return g_test_run();
}
