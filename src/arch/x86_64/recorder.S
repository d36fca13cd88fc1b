/* The two routines that translated code calls. They are copied into the sandbox and never run in cpuwhy itself.
 * Neither may change a flag, or touch the guest's stack: its red zone is live. */
#include "arch/x86_64/arena.h"

#define CELL(name) (.Lstart - PAGE_BYTES + CELL_##name)(%rip)

        .section .rodata
        .globl recorder_start, recorder_dispatch, recorder_end

/* Logs one step. The caller has pointed rsp at the log and pushed the step's number. */
recorder_start:
.Lstart:
        pushq   CELL(FLOAT_STATUS)
        .irp    name, r15, r14, r13, r12, r11, r10, r9, r8
        push    %\name
        .endr
        pushq   CELL(GUEST_STACK)
        .irp    name, rbp, rdi, rsi, rbx, rcx, rdx, rax
        push    %\name
        .endr
        mov     %rsp, CELL(LOG_CURSOR)
        lea     17*8(%rsp), %rsp
        ret

/* Goes to the translation of the address in NEXT_PC, trapping to cpuwhy if there is none. */
recorder_dispatch:
.Ldispatch:
        mov     %rsp, CELL(GUEST_STACK)
        lea     .Lstart(%rip), %rsp
        pushfq
        push    %rax
        push    %rcx
        push    %rdx
        mov     CELL(NEXT_PC), %rax
        lea     (.Lstart + CODE_BYTES)(%rip), %rdx
        imul    $TABLE_HASH, %eax, %ecx
        shr     $(32 - TABLE_BITS), %ecx
        shl     $4, %ecx
1:      cmpq    $0, (%rdx,%rcx)
        je      2f
        cmp     (%rdx,%rcx), %rax
        je      3f
        add     $16, %ecx
        and     $(TABLE_BYTES - 1), %ecx
        jmp     1b
2:      lea     .Lmiss(%rip), %rax
        jmp     4f
3:      mov     8(%rdx,%rcx), %rax
4:      mov     %rax, CELL(NEXT_CODE)
        pop     %rdx
        pop     %rcx
        pop     %rax
        popfq
        mov     CELL(GUEST_STACK), %rsp
        jmp     *CELL(NEXT_CODE)
.Lmiss: int3
        jmp     .Ldispatch
recorder_end:

        .section .note.GNU-stack, "", @progbits
