/* Starts three children in turn. Each runs 2,000,005 instructions and the parent 40: 6,000,055 in all. */
    .globl _start
_start:
    mov x19, #3
next:
    mov x0, #17 /* SIGCHLD */
    mov x1, #0
    mov x8, #220 /* clone */
    svc #0
    cbz x0, child
    mov x1, #0
    mov x2, #0
    mov x3, #0
    mov x8, #260 /* wait4 */
    svc #0
    subs x19, x19, #1
    b.ne next
    mov x0, #0
    mov x8, #93 /* exit */
    svc #0
child:
    ldr x1, =1000000
1:  subs x1, x1, #1
    b.ne 1b
    mov x0, #0
    mov x8, #93
    svc #0
