/* Sleeps in a function that leaves no frame of its own. */
#include <unistd.h>

__attribute__((noinline)) static int rest(unsigned microseconds) {
    return usleep(microseconds); /* HERE */
}

int main(int argc, char **argv __attribute__((unused))) {
    return rest(argc * 300000) != 0;
}
