/* cause: call-overhead. Words are counted with one call to strchr for each byte; fixed, a table says which bytes
 * separate words. */
#include "../support.h"

enum { LENGTH = 20000, ROUNDS = 11500 };

NOINLINE static size_t count_words(const char *text, const char *separators) {
    size_t words = 0;
    bool after_gap = true;
    for (size_t i = 0; i < LENGTH; i++) {
        const bool gap = strchr(separators, text[i]) != NULL; /* HERE */
        words += after_gap & !gap;
        after_gap = gap;
    }
    return words;
}

NOINLINE static size_t count_words_by_table(const char *text, const char *separators) {
    bool separates[256] = {true}, after_gap = true;
    for (; *separators; separators++) separates[(uint8_t)*separators] = true;
    size_t words = 0;
    for (size_t i = 0; i < LENGTH; i++) {
        const bool gap = separates[(uint8_t)text[i]];
        words += after_gap & !gap;
        after_gap = gap;
    }
    return words;
}

int main(int argc, char **argv) {
    static char text[LENGTH];
    static const char line[] = "Wait, the ferry leaves at nine! Did you pack the map?\n";
    for (size_t i = 0; i < LENGTH; i++) text[i] = line[i % (sizeof line - 1)];
    _Alignas(64) char separators[] = " \t\n,.;:!?";
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        total += (wants_fix(argc, argv) ? count_words_by_table : count_words)(text, separators);
        touch(text);
    }
    print_result(total);
}
