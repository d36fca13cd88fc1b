/* The kernels of arch/kernels.h. SSE2, AVX2 and AVX-512 share this source, and differ in the registers' names.
 *
 *     rdi  the Sweep      r8 to r13, rbx, rbp  arrays to load from     vector 0   the value on its way
 *     rsi  rows left      r14, r15             arrays to store to      vector 15  the constant 3 */
#include "arch/sweep_layout.h"
#include "arch/sweep_table.inc"

/* Calls `action ROLE, NUMBER, REGISTER, ARGUMENTS` for each array in use, those that are loaded from first. */
.macro each_array loads, stores, action, arguments:vararg
        .set    number, 0
        .irp    array, r8, r9, r10, r11, r12, r13, rbx, rbp
        .if     number < \loads
        \action FROM, number, %\array, \arguments
        .endif
        .set    number, number + 1
        .endr
        .set    number, 0
        .irp    array, r14, r15
        .if     number < \stores
        \action TO, number, %\array, \arguments
        .endif
        .set    number, number + 1
        .endr
.endm

.set FROM, SWEEP_FROM
.set TO, SWEEP_TO

.macro fetch_pointer role, number, array, unused
        mov     \role + 8 * \number(%rdi), \array
.endm

.macro advance role, number, array, step
        add     \step, \array
.endm

/* An instruction with one operand in an array, at the displacement `at`. In a listed kernel rax holds the line's offset;
 * the others do without an index, which would cost Intel cores a micro-op or their third address unit. */
.macro access array, before, after
        .if     indexed
        \before at(\array, %rax) \after
        .else
        \before at(\array) \after
        .endif
.endm

.macro prefetch_line role, number, array, nt
        .if     \role == FROM || !\nt
        access  \array, prefetcht0
        .endif
.endm

.macro load_vector number, array, loads, v, reg
        .if     \number == 0
        access  \array, \v\()movapd, ", %\reg\()0"
        .elseif \number == 1 && \loads == 2
        multiply_add \array, \v, \reg, 15
        .elseif \number == 2
        multiply_add \array, \v, \reg, 1
        .else
        access  \array, \v\()movapd, ", %\reg\()1"
        .endif
.endm

/* Vector 0 += vector `factor` times the array. */
.macro multiply_add array, v, reg, factor
        .ifb    \v
        access  \array, movapd, ", %xmm2"
        mulpd   %xmm\factor, %xmm2
        addpd   %xmm2, %xmm0
        .else
        access  \array, vfmadd231pd, ", %\reg\factor, %\reg\()0"
        .endif
.endm

.macro move_vector role, number, array, loads, nt, v, reg
        .if     \role == FROM
        load_vector \number, \array, \loads, \v, \reg
        .elseif \nt
        access  \array, "\v\()movntpd %\reg\()0,"
        .else
        access  \array, "\v\()movapd %\reg\()0,"
        .endif
.endm

.macro line start, width, loads, stores, nt, prefetch
        .if     \prefetch
        .set    at, \start + PREFETCH_BYTES
        each_array \loads, \stores, prefetch_line, \nt
        .endif
        .set    at, \start
        .rept   64 / \width
        .if     \width == 16
        each_array \loads, \stores, move_vector, \loads, \nt, , xmm
        .elseif \width == 32
        each_array \loads, \stores, move_vector, \loads, \nt, v, ymm
        .else
        each_array \loads, \stores, move_vector, \loads, \nt, v, zmm
        .endif
        .set    at, at + \width
        .endr
.endm

.macro straight_rows width, loads, stores, nt, prefetch
        mov     SWEEP_LINES(%rdi), %rdx
        imul    $-64, %rdx, %rax
        add     SWEEP_ROW_STEP(%rdi), %rax
        mov     %rdx, %rcx
        .p2align 6
1:      .irp    nth, 0, 1, 2, 3
        line    (64*\nth), \width, \loads, \stores, \nt, \prefetch
        .endr
        each_array \loads, \stores, advance, $(64*BURST_LINES)
        sub     $BURST_LINES, %rcx
        jnz     1b
        each_array \loads, \stores, advance, %rax
        mov     %rdx, %rcx
        dec     %rsi
        jnz     1b
.endm

.macro listed_rows width, loads, stores, nt, prefetch
        mov     SWEEP_OFFSETS(%rdi), %rcx
        mov     SWEEP_LINES(%rdi), %rdx
        lea     (%rcx, %rdx, 8), %rdx
        .p2align 6
1:      .irp    nth, 0, 1, 2, 3
        mov     8 * \nth(%rcx), %rax
        line    0, \width, \loads, \stores, \nt, \prefetch
        .endr
        mov     SWEEP_DELAY(%rdi), %rax
        test    %rax, %rax
        jnz     3f
2:      add     $(8 * BURST_LINES), %rcx
        cmp     %rdx, %rcx
        jne     1b
        mov     SWEEP_ROW_STEP(%rdi), %rax
        each_array \loads, \stores, advance, %rax
        mov     SWEEP_OFFSETS(%rdi), %rcx
        dec     %rsi
        jnz     1b
        jmp     4f
        .p2align 4
3:      imul    $1, %rax, %rax /* four cycles a turn, whatever the front end and a sibling thread do */
        sub     $4, %rax
        jg      3b
        jmp     2b
4:
.endm

/* Vector 0 starts as the constant too, for the kernels that only store. Some cores skip stores of zeroes. */
.macro spread_constant width
        movabs  $0x4008000000000000, %rax
        movq    %rax, %xmm0
        .irp    vector, 0, 15
        .if     \width == 16
        pshufd  $0x44, %xmm0, %xmm\vector
        .elseif \width == 32
        vbroadcastsd %xmm0, %ymm\vector
        .else
        vbroadcastsd %xmm0, %zmm\vector
        .endif
        .endr
.endm

.macro kernel width, loads, stores, nt, listed, prefetch
        .irp    saved, rbx, rbp, r12, r13, r14, r15
        push    %\saved
        .endr
        spread_constant \width
        each_array \loads, \stores, fetch_pointer
        mov     SWEEP_ROWS(%rdi), %rsi
        .set    indexed, \listed
        .if     \listed
        listed_rows \width, \loads, \stores, \nt, \prefetch
        .else
        straight_rows \width, \loads, \stores, \nt, \prefetch
        .endif
        .if     \nt
        sfence
        .endif
        .if     \width > 16
        vzeroupper
        .endif
        .irp    saved, r15, r14, r13, r12, rbp, rbx
        pop     %\saved
        .endr
        ret
.endm

        kernels 16, 32, 64
