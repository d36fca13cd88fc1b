/* cause: tlb-miss. A scheduler visits tasks whose records lie at the foot of their own stacks, each in another page.
   The records fit the cache, but their pages overflow the TLB. The fix keeps the records in an array of their own. */
#include "example.h"

enum { TASKS = 5000, STACK_BYTES = 8192, SWITCHES = 22000000 };

struct task {
    _Alignas(64) struct task *next;
    uint64_t id;
};

SEPARATE static uint64_t schedule(const struct task *task) {
    uint64_t visited = 0;
    for (int i = 0; i < SWITCHES; i++) {
        visited += task->id; /* HERE */
        task = task->next;   /* HERE */
    }
    return visited;
}

int main(int argc, char **argv) {
    /* The extra line after each stack spreads the records over all the cache's sets. */
    size_t spacing = sizeof(struct task) + (wants_fix(argc, argv) ? 0 : STACK_BYTES);
    char *memory = map_pages(TASKS * spacing, MADV_NOHUGEPAGE);
    static struct task *queue[TASKS];
    for (size_t i = 0; i < TASKS; i++) {
        size_t place = scramble(i) % (i + 1);
        queue[i] = queue[place];
        queue[place] = (struct task *)(memory + i * spacing);
        queue[place]->id = i;
    }
    for (size_t i = 0; i < TASKS; i++) queue[i]->next = queue[(i + 1) % TASKS];
    return print_result(schedule(queue[0]));
}
