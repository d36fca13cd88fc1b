/* `simulated PASSES [fork]` reads one byte of each line of 1 MiB, PASSES times, and may then fork. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile char bytes[1 << 20];

int main(int count, char **words) {
    for (long passes = count > 1 ? strtol(words[1], NULL, 10) : 0; passes > 0; passes--)
        for (size_t i = 0; i < sizeof bytes; i += 64) (void)bytes[i];
    if (count > 2 && fork() > 0) wait(NULL);
    return 0;
}
