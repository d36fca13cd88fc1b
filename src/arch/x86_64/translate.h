/* A trap for each step would cost 20 us. So each instruction is rewritten once, into code that logs the registers and
 * then does what the instruction did, and the sandbox stops only for a new page, new code or a full log. */
#pragma once

#include "arch/instruction.h"
#include "arch/sandbox.h"

typedef struct {
    Instruction instruction;
    uint64_t pc;
    uint32_t table_index;
} Translated;

typedef struct {
    uint8_t *arena;
    size_t end;      /* of the code so far, in the arena */
    GArray *entries; /* Translated, by the number that its steps are logged with */
    bool counts;     /* executions, and logs nothing */
    GArray *links;   /* the jumps in such code that go through the table, for want of a translation at the time */
    size_t goal;     /* where it has been patched to look for the goal, or 0 */
} Translator;

typedef enum { TRAP_UNTRANSLATED, TRAP_NO_FUEL, TRAP_AT_GOAL, TRAP_SYSTEM_CALL } Trap;

void translator_init(Translator *translator, uint8_t *arena);
void translator_deinit(Translator *translator);
void translator_forget(Translator *translator);

/* Whether there is room for another stretch of code. */
bool translator_has_room(const Translator *translator);

/* Translates the stretch of code that starts at `pc`. False if it cannot be read, or there is no room. */
bool translate(Translator *translator, uint64_t pc, const MemorySource *memory);

/* The address in the sandbox that goes on at the pc in CELL_NEXT_PC. */
uint64_t translator_dispatch_address(void);

/* Whether the float status is logged, with the next step, after this instruction. */
bool logs_float_status(const Instruction *instruction);

/* Makes code that counts trap before the instruction at `pc`, whenever the registers and words are as in the goal's
 * cells. The last goal is dropped. */
bool translator_set_goal(Translator *translator, uint64_t pc, const MemorySource *memory);

/* Makes jumps direct where that has become possible. The copy must not be stopped within one. */
void translator_link(Translator *translator);
