/* Runs exactly 200,000,004 instructions. */
    .globl _start
_start:
    ldr x1, =100000000
1:  subs x1, x1, #1
    b.ne 1b
    mov x0, #0
    mov x8, #93 /* exit */
    svc #0
