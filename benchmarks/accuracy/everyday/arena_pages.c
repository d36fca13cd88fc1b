/* cause: quadratic. Adding a page walks the arena's list to its end; fixed, the tail is used.
 * After https://github.com/marcoroth/herb/issues/1340 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct page {
    struct page *next;
    size_t used;
    char bytes[480];
};

static struct page *head, *tail;
static int fixed;

static void add_page(void) {
    struct page *page = calloc(1, sizeof *page);
    if (!page) exit(1);
    if (head) {
        struct page *last = fixed ? tail : head;
        while (last->next) last = last->next; /* HERE */
        last->next = page;
    } else {
        head = page;
    }
    tail = page;
}

static char *keep(const char *text, size_t size) {
    if (!tail || tail->used + size > sizeof tail->bytes) add_page();
    char *place = memcpy(tail->bytes + tail->used, text, size);
    tail->used += size;
    return place;
}

int main(int argc, char **argv) {
    fixed = argc > 1 && !strcmp(argv[1], "fixed");
    unsigned digest = 0;
    for (int node = 0; node < 260000; node++) {
        char tag[80];
        int length = snprintf(tag, sizeof tag, "<td class=\"col-%d\" id=\"cell-%d\">", node % 12, node);
        for (const char *c = keep(tag, length + 1); *c; c++) digest = digest * 33 + *c;
    }
    int pages = 0;
    for (const struct page *page = head; page; page = page->next) pages++;
    printf("%d pages, digest %u\n", pages, digest);
    return 0;
}
