/* app [ROUNDS]: spends its time on one line. With 0 rounds it says that it has started, and never ends. */
#include <stdlib.h>
#include <unistd.h>

static volatile unsigned long sink = 1;

__attribute__((noinline)) static void divide(unsigned long rounds) {
    for (unsigned long i = 1; i != rounds; i++) sink = ~0UL / (sink | i); /* HERE */
}

int main(int argc, char **argv) {
    const unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 100000000;
    if (!rounds && write(STDOUT_FILENO, "\n", 1) != 1) return 1;
    divide(rounds);
    return 0;
}
