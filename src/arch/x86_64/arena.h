/* The layout of the sandbox's arena, shared by the translator and by the code in recorder.S. In address order:
 *
 *     guard page | log of steps, filled downwards | cells | recorder.S, translated code | table of translations */
#pragma once

#define PAGE_BYTES 4096
#define LOG_OFFSET PAGE_BYTES
#define LOG_BYTES (76 * PAGE_BYTES) /* 2,048 steps, which stay in L2 */
#define CELLS_OFFSET (LOG_OFFSET + LOG_BYTES)
#define CODE_OFFSET (CELLS_OFFSET + PAGE_BYTES)
#define CODE_BYTES (8 << 20)
#define TABLE_OFFSET (CODE_OFFSET + CODE_BYTES)
#define TABLE_BITS 18
#define TABLE_BYTES (16 << TABLE_BITS)
#define TABLE_HASH 0x61c88647

/* The cells, by offset. The rest of their page is the recorder's stack. */
#define CELL_GUEST_STACK 0
#define CELL_LOG_CURSOR 8
#define CELL_NEXT_PC 16
#define CELL_NEXT_CODE 24
#define CELL_SPILL 32
#define CELL_FLOAT_STATUS 40
#define CELL_FLOAT_CLEAN 48

/* Code that counts has a 32-bit counter for each instruction in place of the log, and these cells. */
#define CELL_TRAP 56 /* why it trapped */
#define CELL_FUEL 64 /* transfers of control until it next does */
#define CELL_SECOND_SPILL 72
#define CELL_GOAL_REGISTERS 128
#define CELL_GOAL_WORDS 256 /* pairs of an address and a value */
#define GOAL_WORDS 8
