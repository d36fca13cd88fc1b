/* A Go program with any words changed in its headers, its pclntab or its memory. An input is a list of changes. */
#include "../support/go_image.h"
#include "fuzz.h"

static void name_everything(GoImage *image) {
    const uint64_t first = go_image_code("main");
    for (uint64_t at = first; at < first + 24 * GO_FUNCTION_BYTES; at += GO_FUNCTION_BYTES / 2) {
        const CodeAddress code = space_code(image->space, at);
        g_assert_cmpuint(module_frames(code.module, code.offset)->len, >, 0);
    }
}

void fuzz_go(const GString *input) {
    g_autoptr(GoImage) image = go_image_create(input->len % 3 ? "go1.22.1" : "go1.19");
    go_image_goroutine(image, 4, "gopark chanrecv main.main main goexit");
    go_image_goroutine(image, 4, "gopark time.Sleep main.work goexit");
    const uint64_t g = go_image_goroutine(image, 3, "systemstack_switch main.work os/signal.loop goexit");
    Registers starts[] = {go_image_stack(image, "gcDrain systemstack"), go_image_stack(image, "netpoll mcall"),
                          go_image_stack(image, "newstack morestack"),
                          go_image_stack(image, "main.work main.main goexit")};
    damage_image(image->bytes, sizeof image->bytes, GO_IMAGE_START, input);
    const bool is_attached = go_image_attach(image);
    name_everything(image);
    for (size_t i = 0; is_attached && i < 3 * G_N_ELEMENTS(starts); i++) {
        Registers *registers = &starts[i / 3];
        register_set(registers, register_roles.link < 0 ? 14 : 28, g);
        register_set(registers, register_roles.frame_pointer, g);
        image->walk = (StackWalk){.still = i % 3 > 0, .blocked = i % 3 > 1};
        g_assert_cmpstr(go_image_walk(image, *registers), !=, "");
    }
}
