/* The memory of a made-up HotSpot, with the offsets of a real one. It has this program, of which the JIT has compiled
 * Cart.total with ArrayList.contains inlined:
 *
 *   Shop.main, line 10 from bytecode 0 and line 12 from 8
 *   Cart.total, line 20 from bytecode 0, line 21 from 4 and line 300 from 40
 *   java.util.ArrayList.contains, line 275 */
#pragma once

#include "runtimes/hotspot/layout.h"

enum { IMAGE_BYTES = 0x10000, IMAGE_TID = 77, IMAGE_FRAME_BYTES = 48 };

/* Where things are in the compiled method's code. */
enum { AT_PUSH = 7, AT_SUB = 8, AT_CHECKED = 12, AT_PLAIN = 20, AFTER_CALL = 28, AFTER_LEAF_CALL = 33, AT_ADD = 33 };
enum { AT_POP = 37, AT_RET = 51, AFTER_TRAP = 57, AT_DEOPT = 64 };

typedef struct {
    uint8_t bytes[IMAGE_BYTES];
    size_t used;
    int feature;
    HotspotBinary binary;
    RuntimeProcess process;
    Space *space;
    void *state;

    uint64_t main, total, contains;                        /* each a Method */
    uint64_t nmethod, compiled, interpreter, stub, native; /* all but the first are code */
    uint64_t anchor, sp, fp, return_address;               /* the last three are of the innermost frame so far */
    StackWalk walk;
} HotspotImage;

/* Its stack holds a call from native code to Shop.main, interpreted and at bytecode 9. */
HotspotImage *image_create(int feature);
void image_destroy(HotspotImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HotspotImage, image_destroy)

uint64_t image_address(size_t offset);
uint64_t image_get(const HotspotImage *image, uint64_t address);
void image_set(HotspotImage *image, uint64_t address, uint64_t value, size_t bytes);
void image_push(HotspotImage *image, uint64_t word);

/* Each calls a method from the innermost frame. */
void image_call_interpreted(HotspotImage *image, uint64_t method, int bytecode);
void image_call_compiled(HotspotImage *image);

uint64_t image_bytecodes(const HotspotImage *image, uint64_t method);

/* Frees the nmethod, and puts in its place another of the same shape whose method is Shop.main. */
void image_recompile(HotspotImage *image);

Registers image_registers(const HotspotImage *image, uint64_t pc);

/* Walks with the flags in image->walk, and a copy of so much of the stack. Gives the frames as "name:line name:line",
 * with "native" for what is not Java. The text is interned. */
const char *image_walk(HotspotImage *image, Registers registers, size_t stack_bytes);
