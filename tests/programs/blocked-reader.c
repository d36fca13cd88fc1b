/* Says that it is ready, then blocks in read. Tests build it in many ways and look for the marked lines. */
#include <string.h>
#include <unistd.h>

long initialised[4] = {1};
static volatile char zeroed[1 << 20];

__attribute__((always_inline)) static inline long read_input(char *buffer, size_t size) {
    return read(STDIN_FILENO, buffer, size) + 1; /* reads */
}

__attribute__((noinline)) static long wait_for_input(size_t size) {
    char buffer[600];
    const char *volatile data[] = {(const char *)&initialised[2], (const char *)&zeroed[sizeof zeroed - 1]};
    memcpy(buffer, (const void *)data, sizeof data);
    if (write(STDOUT_FILENO, buffer, sizeof data) < 0) return 0;
    return read_input(buffer, size) * 3; /* inlines */
}

int main(void) {
    return wait_for_input(1) != 3; /* calls */
}
