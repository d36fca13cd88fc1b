/* A Node process made up in memory: a heap, generated code and a stack, as one version of V8 lays them out. */
#pragma once

#include "runtimes/v8/v8.h"

enum { V8_IMAGE_BYTES = 32 * KIB, V8_IMAGE_STACK_WORDS = 256, V8_IMAGE_VERSIONS = 6 };
#define V8_IMAGE_BASE UINT64_C(0x100000000000)

/* A closure and what belongs to it. Each is a tagged pointer. */
typedef struct {
    uint64_t closure, shared, bytecode, feedback;
} ImageFunction;

typedef struct {
    V8Layout layout;
    _Alignas(uint64_t) uint8_t bytes[V8_IMAGE_BYTES];
    size_t used, reads;
    GHashTable *maps;

    /* The script has a line of ten characters for each position: line 3 begins at 20. Each function has four
     * bytecodes, on its first line and the three after it. */
    uint64_t script;
    ImageFunction outer;     /* "outer", at line 2 */
    ImageFunction inner;     /* "größe", at line 10, with many locals */
    ImageFunction anonymous; /* at line 20 */
    ImageFunction includes;  /* a builtin */
    ImageFunction exported;  /* from WebAssembly: it has a script, and no bytecode */

    /* The addresses of instructions, of which each has 64 bytes. */
    uint64_t baseline; /* inner's: a prologue of 8 bytes, and then 8 for each bytecode */
    uint64_t
        optimised; /* outer's line 3; from 16, inner's line 12 inlined at 4; from 32, anonymous's 21 in that at 11 */
    uint64_t regexp;

    /* It is built from the outermost frame in. */
    uint64_t stack[V8_IMAGE_STACK_WORDS];
    Registers registers;

    Modules *modules;
    Space *space;
    RuntimeProcess process;
    void *binary, *state;
    StackWalk walk;
    uint64_t frames[64];
} V8Image;

/* Functions of this program that have the names of V8's, and like its builtins have no unwind tables. */
extern const char image_interpreter[] __asm__("Builtins_InterpreterEntryTrampoline");
extern const char image_handler[] __asm__("Builtins_AddHandler");
extern const char image_includes[] __asm__("Builtins_ArrayIncludesSmi");
extern const char image_load[] __asm__("Builtins_LoadIC");
extern const char image_exit[] __asm__("Builtins_CEntry_Return1");
extern const char image_collect[] __asm__("_ZN2v88internal4Heap14CollectGarbageEv");
extern const char image_wait[] __asm__("uv_cond_wait");
extern const char image_main[] __asm__("image_main");

GHashTable *v8_image_constants(int major, int minor);

V8Image *v8_image_create(int version);
void v8_image_destroy(V8Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(V8Image, v8_image_destroy)

uint64_t *v8_image_field(V8Image *image, uint64_t tagged, int offset);
uint64_t v8_image_object(V8Image *image, int type, size_t bytes);
uint64_t v8_image_string(V8Image *image, const char *utf8);

/* Starts the stack again, in image_main. */
void v8_image_restart(V8Image *image);

/* The code in hand calls `address`, which makes no frame yet. */
void v8_image_call(V8Image *image, uint64_t address);

/* The code in hand makes a frame with these words below its frame pointer. */
void v8_image_frame(V8Image *image, const uint64_t *words, size_t count);
#define V8_IMAGE_FRAME(image, ...) \
    v8_image_frame(image, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* Each makes a call and a frame. */
void v8_image_interpret(V8Image *image, const ImageFunction *function, int bytecode_offset);
void v8_image_run(V8Image *image, const ImageFunction *function, uint64_t address);

/* The frames from the innermost out, as in "inner:12 outer:4 image_main". The caller frees it. */
char *v8_image_walk(V8Image *image);
