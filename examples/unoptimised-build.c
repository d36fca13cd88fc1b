/* cause: unoptimised-build. Build it with -O0 for the slow form, and with -O2 for the fixed one. The healthy form is
   built with -O0 too, but spends its time in the C library, where that makes no difference. */
#include "example.h"

enum { BYTES = 1 << 16, PASSES = 12000, SEARCHES = 600000 };

static unsigned char text[BYTES];

SEPARATE static uint64_t count_spaces(void) {
    uint64_t spaces = 0;
    for (size_t i = 0; i < BYTES; i++) spaces += text[i] == ' '; /* HERE */
    return spaces;
}

int main(int argc, char **argv) {
    const Form form = form_of(argc, argv);
    uint64_t total = 0;
    for (size_t i = 0; i < BYTES; i++) text[i] = ' ' + scramble(i) % 64;
    for (int pass = 0; form != HEALTHY && pass < PASSES; pass++) total += count_spaces();
    for (int n = 0; form == HEALTHY && n < SEARCHES; n++) total += !memrchr(text, 128 + n % 128, BYTES);
    return print_result(total);
}
