/* setuid COPY: execs a setuid copy of itself many times, from children that are old enough to be sampled. */
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { EXECS = 40, ARGUMENTS = 20000 };

int main(int argc, char **argv) {
    if (argc != 2) return geteuid() == getuid();
    /* The kernel copies the arguments before it grants privileges, which gives a sampler time to seize the thread. */
    static char *words[ARGUMENTS + 1];
    for (int i = 0; i < ARGUMENTS; i++) words[i] = "word";
    int lost = 0, status;
    for (int i = 0; i < EXECS; i++) {
        if (fork() == 0) {
            while (clock() < CLOCKS_PER_SEC * 0.03) continue;
            execv(argv[1], words);
            _exit(2);
        }
        lost += wait(&status) < 0 || status != 0;
    }
    printf("%d execs gained no privilege\n", lost);
    return 0;
}
