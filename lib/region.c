#include "cpuwhy.h"
#include "group.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BUCKETS = 1024, NAME_LENGTH = TABLE_NAME_BYTES - 1 };

/* A region as one thread reaches it, through the regions around it. */
typedef struct Node {
    char name[TABLE_NAME_BYTES];
    struct Node *parent, *next_in_bucket;
    unsigned depth;
    TableTally *tally; /* NULL until the first call in this process */
    TableAmounts start;
    bool counted; /* whether `start` has counts */
} Node;

typedef struct {
    Group group;
    bool group_tried;
    Node *innermost;
    uint64_t unrecorded_depth; /* open regions inside that one for which there was no room */
    Node *buckets[BUCKETS];
} Thread;

static SharedTable *table;
static pthread_key_t thread_key;

static void end_thread(void *state) {
    Thread *thread = state;
    if (thread->group_tried) cpuwhy_group_close(&thread->group, true);
    for (unsigned i = 0; i < BUCKETS; i++)
        for (Node *node = thread->buckets[i], *next; node; node = next) {
            next = node->next_in_bucket;
            free(node);
        }
    free(thread);
}

/* The tallies, the counters and the calls under way are all the parent's. */
static void begin_forked_child(void) {
    Thread *thread = pthread_getspecific(thread_key);
    if (!thread) return;
    const int saved_errno = errno;
    if (thread->group_tried) cpuwhy_group_close(&thread->group, false);
    thread->group_tried = false;
    for (unsigned i = 0; i < BUCKETS; i++)
        for (Node *node = thread->buckets[i]; node; node = node->next_in_bucket) {
            node->tally = NULL;
            node->start.ns = 0;
        }
    errno = saved_errno;
}

static void attach(void) {
    SharedTable *found = cpuwhy_table_find();
    if (found && pthread_key_create(&thread_key, end_thread) == 0 &&
        pthread_atfork(NULL, NULL, begin_forked_child) == 0)
        table = found;
}

/* NULL when nobody is listening. */
static Thread *this_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
    if (!table) return NULL;
    Thread *thread = pthread_getspecific(thread_key);
    if (thread) return thread;
    thread = calloc(1, sizeof *thread);
    if (pthread_setspecific(thread_key, thread) == 0) return thread;
    free(thread);
    return NULL;
}

static bool is_named(const Node *node, const char *name) {
    return strncmp(node->name, name, NAME_LENGTH) == 0;
}

static uint64_t increment(uint64_t *shared) {
    return __atomic_fetch_add(shared, 1, __ATOMIC_RELAXED);
}

/* The region of this name inside the innermost one, or NULL when there is no room for it. */
static Node *node_for(Thread *thread, const char *name) {
    Node *parent = thread->innermost;
    uintptr_t hash = (uintptr_t)parent / sizeof(Node);
    for (unsigned i = 0; i < NAME_LENGTH && name[i]; i++) hash = hash * 31 + (unsigned char)name[i];
    Node **bucket = &thread->buckets[hash % BUCKETS];
    for (Node *node = *bucket; node; node = node->next_in_bucket)
        if (node->parent == parent && is_named(node, name)) return node;
    const unsigned depth = parent ? parent->depth + 1 : 1;
    const bool full = __atomic_load_n(&table->header.tallies_claimed, __ATOMIC_RELAXED) >= TABLE_TALLIES;
    Node *node = full || depth > TABLE_DEPTH ? NULL : malloc(sizeof *node);
    if (!node) return NULL;
    *node = (Node){.parent = parent, .next_in_bucket = *bucket, .depth = depth};
    memcpy(node->name, name, strnlen(name, NAME_LENGTH));
    return *bucket = node;
}

static bool claim_tally(Thread *thread, Node *node) {
    if (node->tally) return true;
    if (node->parent && !claim_tally(thread, node->parent)) return false;
    const uint64_t number = increment(&table->header.tallies_claimed);
    if (number >= TABLE_TALLIES) return false;
    if (!thread->group_tried) cpuwhy_group_open(&thread->group, &table->header);
    thread->group_tried = true;
    TableTally *tally = node->tally = &table->tallies[number];
    memcpy(tally->name, node->name, sizeof tally->name);
    tally->parent = node->parent ? node->parent->tally - table->tallies + 1 : 0;
    tally->events = thread->group.events;
    tally->read_in_user_space = thread->group.events && thread->group.leader < 0;
    return true;
}

static uint64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

/* The clock is read inside the counters: a system call to read them would add much time, but few user instructions. */
static void begin(Thread *thread, const char *name) {
    Node *node = thread->unrecorded_depth ? NULL : node_for(thread, name);
    if (!node || !claim_tally(thread, node)) {
        thread->unrecorded_depth++;
        increment(&table->header.calls_without_room);
        return;
    }
    thread->innermost = node;
    node->tally->begun++;
    node->counted = cpuwhy_group_read(&thread->group, &node->start);
    node->start.ns = now_ns();
}

static void add_call(const Thread *thread, const Node *node) {
    TableAmounts now = {.ns = now_ns()}, *total = &node->tally->total;
    if (node->counted && cpuwhy_group_read(&thread->group, &now)) {
        total->enabled_ns += now.enabled_ns - node->start.enabled_ns;
        total->running_ns += now.running_ns - node->start.running_ns;
        for (unsigned i = 0; i < TABLE_EVENTS; i++) total->counts[i] += now.counts[i] - node->start.counts[i];
    } else {
        node->tally->events = 0; /* counts of only some calls would mislead */
    }
    total->ns += now.ns - node->start.ns;
    node->tally->ended++;
}

static void end(Thread *thread, const char *name) {
    if (thread->unrecorded_depth) {
        thread->unrecorded_depth--;
        return;
    }
    const Node *node = thread->innermost;
    while (node && !is_named(node, name)) node = node->parent;
    if (!node) {
        increment(&table->header.stray_ends);
        return;
    }
    if (node->start.ns) add_call(thread, node);
    thread->innermost = node->parent;
}

static void mark(void (*edge)(Thread *, const char *), const char *name) {
    const int saved_errno = errno;
    Thread *thread = this_thread();
    if (thread) edge(thread, name && *name ? name : "(unnamed)");
    errno = saved_errno;
}

void cpuwhy_region_begin(const char *name) {
    mark(begin, name);
}

void cpuwhy_region_end(const char *name) {
    mark(end, name);
}
