/* cause: none. A modulo in a hot loop, but by a constant, so it becomes vector multiplications. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

enum { HOMES = 4096 };

NOINLINE static uint32_t waiting_days(const uint16_t *due, uint16_t today) {
    uint16_t days = 0;
    for (int home = 0; home < HOMES; home++) days += (uint16_t)(due[home] + today) % 14;
    return days;
}

int main(void) {
    uint16_t *due = aligned_alloc(64, HOMES * sizeof *due);
    if (!due) return 1;
    for (int home = 0; home < HOMES; home++) due[home] = random_below(20000);

    uint64_t total = 0;
    for (int plan = 0; plan < 1100; plan++) {
        for (uint16_t today = 0; today < 3650; today++) {
            total += waiting_days(due, today);
            touch(due);
        }
    }
    print_result(total);
    free(due);
    return 0;
}
