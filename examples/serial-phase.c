/* cause: serial-phase. One thread makes all the keys before two threads check them. The fix makes them on both. The
   healthy form has a serial phase too, but a brief one. */
#include "example.h"

#include <stdatomic.h>

enum { KEYS = 4000, MAKING_ROUNDS = 100000, CHECKING_ROUNDS = 20000 };

static uint64_t keys[KEYS];
static atomic_int next_to_make, next_to_check;
static _Atomic uint64_t total;

SEPARATE static void *make_keys(void *rounds) {
    for (int i; (i = next_to_make++) < KEYS;) {
        uint64_t key = i + 1;
        for (int left = *(int *)rounds; left > 0; left--) key = (key ^ key >> 31) * 0x9e3779b97f4a7c15; /* HERE */
        keys[i] = key;
    }
    return NULL;
}

SEPARATE static void *check_keys(void *rounds) {
    for (int i; (i = next_to_check++) < KEYS;) {
        uint64_t proof = keys[i];
        for (int left = *(int *)rounds; left > 0; left--) proof = scramble(proof);
        total += proof;
    }
    return NULL;
}

int main(int argc, char **argv) {
    const Form form = form_of(argc, argv);
    int making = form == HEALTHY ? MAKING_ROUNDS / 40 : MAKING_ROUNDS, checking = CHECKING_ROUNDS;
    if (form == HEALTHY) checking *= 4;
    if (form == FIXED)
        run_together(make_keys, make_keys, &making);
    else
        make_keys(&making);
    run_together(check_keys, check_keys, &checking);
    return print_result(total);
}
