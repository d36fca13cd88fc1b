/* A bash's memory with any words changed. An input is a list of changes. */
#include "../support/bash_image.h"
#include "fuzz.h"

void fuzz_bash(const GString *input) {
    g_autofree BashImage *image = bash_image_create();
    ShellStack stack;
    if (input->len % 2)
        g_assert_true(shell_read_stack(&image->shell, false, &stack)); /* so that its cache goes stale */
    damage_image(image->bytes, sizeof image->bytes, BASH_IMAGE_START, input);
    for (int waits = 0; waits < 2 && shell_read_stack(&image->shell, waits, &stack); waits++) {
        for (size_t i = 0; i < stack.count; i++) {
            g_assert_true(g_utf8_validate(stack.calls[i].function, -1, NULL));
            g_assert_true(g_utf8_validate(stack.calls[i].source, -1, NULL));
            shell_leave_input(&image->shell, &stack, stack.calls[i].source);
        }
    }
}
