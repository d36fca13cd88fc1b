/* cause: tlb-miss. The rooms' counters fit in the cache, but each lies on a page of its own; the fix keeps them
 * together, still one to a cache line. */
#include "../support.h"

enum { ROOMS = 9000, VISITS = 1 << 14, DAYS = 24000, CONTENTS = 4096 };

typedef struct {
    uint64_t opened;
    char keeper[56];
} Door;

static uint16_t *plan_visits(void) {
    uint16_t *visits = malloc(VISITS * sizeof *visits);
    for (int i = 0; i < VISITS; i++) visits[i] = random_below(ROOMS);
    return visits;
}

static inline Door *door(char *building, size_t spacing, size_t room) {
    return (Door *)(building + room * spacing);
}

NOINLINE static uint64_t inspect(char *building, size_t spacing, const uint16_t *visits) {
    uint64_t opened = 0;
    for (int i = 0; i < VISITS; i++) opened += door(building, spacing, visits[i])->opened; /* HERE */
    return opened;
}

int main(int argc, char **argv) {
    size_t spacing = sizeof(Door) + (wants_fix(argc, argv) ? 0 : CONTENTS);
    char *building = allocate_pages(ROOMS * (sizeof(Door) + CONTENTS), MADV_NOHUGEPAGE);
    for (int i = 0; i < ROOMS; i++) door(building, spacing, i)->opened = random_below(50);
    uint16_t *visits = plan_visits();
    uint64_t total = 0;
    for (int day = 0; day < DAYS; day++) {
        door(building, spacing, day % ROOMS)->opened++;
        total += inspect(building, spacing, visits);
    }
    print_result(total);
}
