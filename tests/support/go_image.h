/* A made-up Go program. The same bytes are its file and its memory. */
#pragma once

#include "runtimes/go/go.h"

enum { GO_IMAGE_START = 0x400000, GO_IMAGE_BYTES = 32 * KIB, GO_TID = 4242, GO_FUNCTION_BYTES = 64 };
enum { GO_G_RUN_COUNT = 191, GO_G_STATUS = 144, GO_G_SP = 56, GO_M_TID = 72 };

typedef struct {
    uint8_t bytes[GO_IMAGE_BYTES];
    size_t used;
    uint64_t list, thread; /* allgs and the one m */
    char *path, *problem;
    Space *space;
    RuntimeProcess process;
    void *learnt, *state;
    StackWalk walk; /* the last; its flags and links are kept for the next */
    GString *text;
} GoImage;

/* Its structures are those of Go 1.22, whatever the version says. Its table has the older format if that is go1.19. */
GoImage *go_image_create(const char *version);
void go_image_destroy(GoImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GoImage, go_image_destroy)

void go_image_set(GoImage *image, uint64_t address, uint64_t value, size_t bytes);

/* An address in a function. In the second half of main.work, main.helper is inlined. */
uint64_t go_image_code(const char *function);

/* From the names of functions, innermost first, with spaces between. Returns the registers in the first. */
Registers go_image_stack(GoImage *image, const char *names);

/* Adds one that has left such a stack, and returns its g. Unless it is parked, it is the thread's. */
uint64_t go_image_goroutine(GoImage *image, int status, const char *names);

/* Writes the file, maps it and attaches to it. Fails if the runtime does not take it. */
bool go_image_attach(GoImage *image);

/* The functions as go_image_stack takes them, followed by " ..." unless the stack is whole. Until the next walk. */
const char *go_image_walk(GoImage *image, Registers registers);
