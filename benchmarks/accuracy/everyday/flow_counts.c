/* cause: none. A chained hash table whose keys are well spread: a look-up visits about one entry.
 * After the aim of https://github.com/OISF/suricata/pull/4816 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 4096 };

struct flow {
    char name[32];
    long packets;
    struct flow *next;
};

static struct flow *buckets[BUCKETS];

static struct flow *flow_named(const char *name) {
    unsigned hash = 2166136261U;
    for (const char *c = name; *c; c++) hash = (hash ^ *c) * 16777619U;
    struct flow **link = &buckets[(hash ^ hash >> 16) % BUCKETS];
    while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
    if (!*link) {
        *link = calloc(1, sizeof **link);
        if (!*link) exit(1);
        strcpy((*link)->name, name);
    }
    return *link;
}

int main(void) {
    long most = 0;
    for (unsigned packet = 0; packet < 7000000; packet++) {
        unsigned source = packet * 2654435761U >> 21;
        char name[32];
        snprintf(name, sizeof name, "rack%u/host%u", source >> 5, source & 31);
        long packets = ++flow_named(name)->packets;
        if (packets > most) most = packets;
    }
    printf("busiest flow: %ld packets\n", most);
    return 0;
}
