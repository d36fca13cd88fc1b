/* cause: quadratic. Each mount is appended by walking to the end of the list; fixed, the tail is remembered.
 * After https://github.com/checkpoint-restore/criu/pull/2592 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mount {
    int id, parent;
    char point[64], type[16];
    struct mount *next;
};

static struct mount *mounts, *last_mount;
static int fixed;

static void add_mount(struct mount *entry) {
    struct mount **link = fixed && last_mount ? &last_mount->next : &mounts;
    while (*link) link = &(*link)->next; /* HERE */
    *link = last_mount = entry;
}

static struct mount *parse_mount(const char *line) {
    struct mount *entry = calloc(1, sizeof *entry);
    if (entry && sscanf(line, "%d %d %63s %15s", &entry->id, &entry->parent, entry->point, entry->type) == 4)
        return entry;
    free(entry);
    return NULL;
}

int main(int argc, char **argv) {
    fixed = argc > 1 && !strcmp(argv[1], "fixed");
    const char *types[] = {"overlay", "tmpfs", "proc", "ext4", "tmpfs"};
    for (int id = 1; id <= 32000; id++) {
        char line[128];
        snprintf(line, sizeof line, "%d %d /run/pods/%d/volume%d %s", id, id / 8, id / 8, id % 8, types[id % 5]);
        struct mount *entry = parse_mount(line);
        if (!entry) return 1;
        add_mount(entry); /* HERE */
    }
    long to_dump = 0, path_bytes = 0;
    for (struct mount *entry = mounts; entry; entry = entry->next) {
        if (strcmp(entry->type, "tmpfs")) continue;
        to_dump++;
        path_bytes += strlen(entry->point);
    }
    printf("%ld mounts to dump, %ld bytes of paths\n", to_dump, path_bytes);
}
