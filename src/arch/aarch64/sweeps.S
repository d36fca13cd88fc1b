/* The kernels of arch/kernels.h, in NEON. A line is two pairs of registers.
 *
 *     x0   the Sweep      x1 to x8  arrays to load from     v0 to v3  the line on its way
 *     x11  rows left      x9, x10   arrays to store to      v31       the constant 3 */
#include "arch/sweep_layout.h"
#include "arch/sweep_table.inc"

/* Calls `action ROLE, NUMBER, REGISTER, ARGUMENTS` for each array in use, those that are loaded from first. */
.macro each_array loads, stores, action, arguments:vararg
        .irp    register, 1, 2, 3, 4, 5, 6, 7, 8
        .if     \register <= \loads
        \action FROM, (\register-1), x\register, \arguments
        .endif
        .endr
        .irp    register, 9, 10
        .if     \register - 8 <= \stores
        \action TO, (\register-9), x\register, \arguments
        .endif
        .endr
.endm

.set FROM, SWEEP_FROM
.set TO, SWEEP_TO

.macro fetch_pointer role, number, array, unused
        ldr     \array, [x0, \role + 8 * \number]
.endm

.macro advance role, number, array, step
        add     \array, \array, \step
.endm

.macro pairs instruction, base, a, b, c, d
        \instruction q\a, q\b, [\base, at]
        \instruction q\c, q\d, [\base, at + 32]
.endm

/* v0 to v3 += the line at `base`, times these. */
.macro multiply_add base, a, b, c, d
        pairs   ldp, \base, 16, 17, 18, 19
        fmla    v0.2d, v16.2d, v\a\().2d
        fmla    v1.2d, v17.2d, v\b\().2d
        fmla    v2.2d, v18.2d, v\c\().2d
        fmla    v3.2d, v19.2d, v\d\().2d
.endm

.macro move_line_at role, number, base, loads, nt, prefetch
        .if     \prefetch && \role == FROM
        prfm    pldl1keep, [\base, at + PREFETCH_BYTES]
        .elseif \prefetch && !\nt
        prfm    pstl1keep, [\base, at + PREFETCH_BYTES]
        .endif
        .if     \role == TO && \nt
        pairs   stnp, \base, 0, 1, 2, 3
        .elseif \role == TO
        pairs   stp, \base, 0, 1, 2, 3
        .elseif \number == 0
        pairs   ldp, \base, 0, 1, 2, 3
        .elseif \number == 1 && \loads == 2
        multiply_add \base, 31, 31, 31, 31
        .elseif \number == 2
        multiply_add \base, 4, 5, 6, 7
        .else
        pairs   ldp, \base, 4, 5, 6, 7
        .endif
.endm

/* x13 holds the line's offset. */
.macro move_listed_line role, number, array, loads, nt, prefetch
        add     x15, \array, x13
        move_line_at \role, \number, x15, \loads, \nt, \prefetch
.endm

.macro straight_rows loads, stores, nt, prefetch
        ldr     x14, [x0, SWEEP_LINES]
        sub     x16, x16, x14, lsl 6
        mov     x12, x14
        .p2align 6
1:      .irp    nth, 0, 1, 2, 3
        .set    at, 64 * \nth
        each_array \loads, \stores, move_line_at, \loads, \nt, \prefetch
        .endr
        each_array \loads, \stores, advance, (64*BURST_LINES)
        subs    x12, x12, BURST_LINES
        b.ne    1b
        each_array \loads, \stores, advance, x16
        mov     x12, x14
        subs    x11, x11, 1
        b.ne    1b
.endm

.macro listed_rows loads, stores, nt, prefetch
        .set    at, 0
        ldr     x12, [x0, SWEEP_OFFSETS]
        ldr     x14, [x0, SWEEP_LINES]
        add     x14, x12, x14, lsl 3
        ldr     x17, [x0, SWEEP_DELAY]
        .p2align 6
1:      .rept   BURST_LINES
        ldr     x13, [x12], 8
        each_array \loads, \stores, move_listed_line, \loads, \nt, \prefetch
        .endr
        cbz     x17, 3f
        mov     x13, x17
2:      subs    x13, x13, 1
        b.ne    2b
3:      cmp     x12, x14
        b.ne    1b
        each_array \loads, \stores, advance, x16
        ldr     x12, [x0, SWEEP_OFFSETS]
        subs    x11, x11, 1
        b.ne    1b
.endm

.macro kernel width, loads, stores, nt, listed, prefetch
        .irp    vector, v0.2d, v1.2d, v2.2d, v3.2d, v31.2d
        fmov    \vector, 3.0
        .endr
        each_array \loads, \stores, fetch_pointer
        ldr     x11, [x0, SWEEP_ROWS]
        ldr     x16, [x0, SWEEP_ROW_STEP]
        .if     \listed
        listed_rows \loads, \stores, \nt, \prefetch
        .else
        straight_rows \loads, \stores, \nt, \prefetch
        .endif
        ret
.endm

        kernels 16
