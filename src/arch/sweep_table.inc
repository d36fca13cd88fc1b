/* Makes every kernel of one vector width, with its KernelEntry. The architecture supplies the macro `kernel`. */

.macro entry name, width, loads, stores, nt, listed, prefetch
        .text
        .p2align 6
        .type   \name, %function
\name:  kernel  \width, \loads, \stores, \nt, \listed, \prefetch
        .size   \name, . - \name
        .section .data.rel.ro
        .byte   \width, \loads, \stores, \nt, \listed, \prefetch, 0, 0
        .quad   \name
.endm

.macro mix width, loads, stores, nt
        entry   sweep\width\()_\loads\stores\nt, \width, \loads, \stores, \nt, 0, 0
        entry   sweep\width\()_\loads\stores\nt\()_prefetch, \width, \loads, \stores, \nt, 0, 1
        entry   sweep\width\()_\loads\stores\nt\()_listed, \width, \loads, \stores, \nt, 1, 0
        entry   sweep\width\()_\loads\stores\nt\()_listed_prefetch, \width, \loads, \stores, \nt, 1, 1
.endm

.macro kernels widths:vararg
        .section .data.rel.ro, "aw"
        .p2align 3
        .globl  kernel_entries
kernel_entries:
        .irp    width, \widths
        mix     \width, 1, 0, 0
        .irp    loads, 0, 1, 2, 3
        mix     \width, \loads, 1, 0
        mix     \width, \loads, 1, 1
        .endr
        mix     \width, 1, 2, 0
        mix     \width, 8, 1, 0
        .endr
        .quad   0, 0
        .section .note.GNU-stack, "", %progbits
.endm
