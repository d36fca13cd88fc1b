/* cause: none. A large folder's entries are sorted once, through an array of pointers.
 * After the fix in https://github.com/d0k3/GodMode9/pull/428 */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { ENTRIES = 2100000, PAGE = 300000 };

struct entry {
    char name[32];
    unsigned size;
    int is_folder;
};

static int folders_then_names(const void *left, const void *right) {
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    if (a->is_folder != b->is_folder) return b->is_folder - a->is_folder;
    return strcasecmp(a->name, b->name);
}

static void read_entry(struct entry *entry, unsigned number) {
    static const char *const stems[] = {"IMG", "save", "Track", "dump", "title"};
    entry->is_folder = number % 40 == 0;
    entry->size = entry->is_folder ? 0 : number * 7919 % 900000;
    snprintf(entry->name, sizeof entry->name, "%s_%08x%s", stems[number / 3 % 5], number * 2654435761u,
             entry->is_folder ? "" : ".bin");
}

int main(void) {
    struct entry *entries = malloc(ENTRIES * sizeof *entries), **order = malloc(ENTRIES * sizeof *order);
    if (!entries || !order) return 1;
    for (unsigned i = 0; i < ENTRIES; i++) {
        read_entry(&entries[i], i);
        order[i] = &entries[i];
    }
    qsort(order, ENTRIES, sizeof *order, folders_then_names);
    for (int i = 0; i < ENTRIES; i += PAGE) printf("%s %u\n", order[i]->name, order[i]->size);
    free(order);
    free(entries);
}
