/* Memory to measure with: of a chosen page size, on a chosen NUMA node, and all of it faulted in. */
#pragma once

#include "base/base.h"

enum { ANY_NODE = -1 };

#define HUGE_PAGE_BYTES (2 * MIB)

typedef enum {
    PAGES_SMALL, /* the base size, even where transparent huge pages are always on */
    PAGES_HUGE,  /* 2 MiB: reserved ones if enough are free, else transparent ones, as far as the kernel gives them */
    PAGES_GIGANTIC, /* reserved ones of 1 GiB, else as PAGES_HUGE */
} Pages;

typedef struct {
    char *bytes; /* zeroed, and aligned to 2 MiB */
    size_t size;
    size_t reserved_page_bytes; /* the size of its pages if they are reserved ones, else 0 */
    double huge_share; /* of its bytes, those that really are in huge pages; NAN when the kernel does not say */
    int node;          /* that really holds its first page; ANY_NODE when the kernel does not say */
    void *mapping;
    size_t mapped;
} Buffer;

/* With ANY_NODE the pages land where the calling thread's memory policy puts them, normally on its own node. NULL when
 * buffer_check_room fails. */
Buffer *buffer_create(size_t size, Pages pages, int node, GError **error);
void buffer_destroy(Buffer *buffer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffer, buffer_destroy)

/* How many bytes can be had without swapping or meeting the cgroup's limit. Reserved huge pages are not counted. */
double buffer_room(int node);

/* Fails with the reason when this many bytes cannot be had, or the node may not be used. */
bool buffer_check_room(double bytes, Pages pages, int node, GError **error);

/* What it really got: "4 KiB pages", "reserved 2 MiB pages", "transparent huge pages for 75% of the buffer". The caller
 * frees it. */
char *buffer_describe_pages(const Buffer *buffer);
