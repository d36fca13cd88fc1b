/* cause: allocator. Every token of a request gets a heap block, and all are freed when the request ends.
   The fix takes tokens from an arena that is reused for each request. */
#include "example.h"

enum { REQUESTS = 200000, TOKENS = 200 };

struct token {
    struct token *previous;
    uint64_t value;
};

SEPARATE static uint64_t evaluate(const struct token *last) {
    return last->value + last->previous->value;
}

SEPARATE static uint64_t handle(uint64_t request) {
    struct token *last = NULL;
    for (int i = 0; i < TOKENS; i++) {
        struct token *token = malloc(sizeof *token); /* HERE */
        if (!token) err(1, "malloc");
        *token = (struct token){last, request + i};
        last = token;
    }
    uint64_t result = evaluate(last);
    while (last) {
        struct token *previous = last->previous;
        free(last); /* HERE */
        last = previous;
    }
    return result;
}

SEPARATE static uint64_t handle_in_arena(uint64_t request) {
    static struct token arena[TOKENS];
    struct token *last = NULL;
    for (int i = 0; i < TOKENS; i++) {
        arena[i] = (struct token){last, request + i};
        last = &arena[i];
    }
    return evaluate(last);
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    uint64_t total = 0;
    for (int request = 0; request < REQUESTS; request++) total += (fixed ? handle_in_arena : handle)(request);
    return print_result(total);
}
