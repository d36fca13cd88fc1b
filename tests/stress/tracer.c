/* A program that traces its own busy child, again and again. A thread can have only one tracer. It is apart from
   the other targets, since a program that may trace is not sampled. With -DBY_NUMBER it goes through syscall(2). */
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef BY_NUMBER
#define ptrace(...) syscall(SYS_ptrace, __VA_ARGS__)
#endif

int main(void) {
    int refused = 0;
    pid_t child = fork();
    if (child == 0)
        for (;;) continue;
    for (int i = 0; i < 400; i++) {
        usleep(300);
        if (ptrace(PTRACE_SEIZE, child, 0L, 0L) != 0) {
            refused++;
            continue;
        }
        ptrace(PTRACE_INTERRUPT, child, 0L, 0L);
        waitpid(child, NULL, 0);
        ptrace(PTRACE_DETACH, child, 0L, 0L);
    }
    kill(child, SIGKILL);
    wait(NULL);
    printf("refused %d times\n", refused);
    return refused != 0;
}
