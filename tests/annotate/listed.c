/* Code whose instructions the tests know. It is never run: they make up its samples. */
_Alignas(64) long counters[16];

#define FUNCTION(name, body)                                                                             \
    __asm__(".text; .intel_syntax noprefix; .type " #name ",@function; " #name ": .cfi_startproc; " body \
            "; .cfi_endproc; .size " #name ", . - " #name "; .att_syntax")

FUNCTION(walk, "xor eax, eax; 1: mov rdx, [rdi]; add rax, rdx; cmp [rdi + 8], rsi; je 2f; inc rcx; 2: dec r8; jnz 1b; "
               "rep stosb; call bump; ret");
FUNCTION(bump, "1: lock inc qword ptr [rdi]; dec rcx; jnz 1b; ret");
FUNCTION(peek, "1: mov rax, [rdi]; dec rcx; jnz 1b; ret");
FUNCTION(maybe, "1: test rax, rax; je 2f; mov [rdi], rax; 2: dec rcx; jnz 1b; ret");
FUNCTION(aside, "test rdi, rdi; js 2f; 1: inc rax; ret; 2: neg rdi; jmp 1b");
FUNCTION(lengthy, ".rept 100; inc rax; .endr; div rcx; .rept 100; dec rax; .endr; ret");

static inline __attribute__((always_inline)) long scale(long value) {
    return value * counters[1];
}

long outer(long value);
long outer(long value) {
    return scale(value) + 7;
}

int main(void) {
    return 0;
}
