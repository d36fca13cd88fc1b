/* cause: tlb-miss. The headers of 6000 mailboxes fit the cache, but each is on a small page of its own; fixed, the same
 * memory has huge pages. */
#include "../support.h"

enum { MAILBOXES = 6000, MAILBOX_BYTES = 3 * 4096 + 64, DELIVERIES = 1 << 14, ROUNDS = 9000 };

struct mailbox {
    uint32_t unread, bytes_used;
    char messages[MAILBOX_BYTES - 8];
};

struct delivery {
    uint16_t recipient, bytes;
};

NOINLINE static void deliver(struct mailbox *boxes, const struct delivery *mail) {
    for (int i = 0; i < DELIVERIES; i++) {
        struct mailbox *box = &boxes[mail[i].recipient];
        box->unread++;                    /* HERE */
        box->bytes_used += mail[i].bytes; /* HERE */
    }
}

int main(int argc, char **argv) {
    const int advice = wants_fix(argc, argv) ? MADV_HUGEPAGE : MADV_NOHUGEPAGE;
    struct mailbox *boxes = allocate_pages(MAILBOXES * sizeof *boxes, advice);
    static struct delivery mail[DELIVERIES];
    for (int i = 0; i < DELIVERIES; i++) {
        mail[i].recipient = random_below(MAILBOXES);
        mail[i].bytes = random_below(900);
    }
    for (int round = 0; round < ROUNDS; round++) deliver(boxes, mail);
    uint64_t total = 0;
    for (int i = 0; i < MAILBOXES; i++) total += boxes[i].unread + boxes[i].bytes_used;
    print_result(total);
}
