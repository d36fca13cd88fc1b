/* One socket: a row for each cache from the outermost in, then the cores and their threads. */
#include "base/units.h"
#include "render/html/page.h"

#include <inttypes.h>

enum { MOST_BOXES = 128, MOST_ROWS = 12, MOST_KINDS = 4 };

static void add_row(Page *page, const char *kind, int64_t count, const char *name) {
    if (count <= 0) return;
    page_add(page, "<p><span class=dim>%" PRId64 " ×</span> ", count);
    page_add_prose(page, name);
    page_add(page, "</p><div class=\"boxes %s\">", kind);
    for (int64_t i = 0; i < MIN(count, MOST_BOXES); i++) page_add(page, "<i></i>");
    page_add(page, "</div>\n");
}

/* Those of one kind of core, or with NULL those that belong to none. */
static void add_caches(Page *page, const Machine *machine, const char *core_kind, int64_t sockets) {
    for (guint i = MIN(machine->caches->len, MOST_ROWS); i-- > 0;) {
        const Cache *cache = machine->caches->pdata[i];
        if (g_strcmp0(cache->core_kind, core_kind) != 0) continue;
        g_autofree char *name =
            g_strdup_printf("%s, %s", cache->name, cache->bytes > 0 ? format_bytes(cache->bytes).text : "size unknown");
        add_row(page, "s0", cache->instances / sockets, name);
    }
}

static void add_kinds(Page *page, const Machine *machine, int64_t sockets) {
    page_add(page, "<div class=kinds>");
    FOR_EACH (const CoreKind, kind, machine->core_kinds) {
        if (kind_index == MOST_KINDS) break;
        g_autofree char *name = g_strconcat(kind->name, " core", NULL);
        page_add(page, "<div class=levels>");
        add_caches(page, machine, kind->name, sockets);
        add_row(page, "s1", kind->cores / sockets, name);
        page_add(page, "</div>");
    }
    page_add(page, "</div>\n");
}

/* Offline CPUs can leave the sockets unequal, and then no one of them stands for the others. */
static bool has_equal_sockets(const Machine *machine) {
    if (machine->sockets < 1) return false;
    FOR_EACH (const Cache, cache, machine->caches)
        if (cache->instances > 0 && cache->instances % machine->sockets) return false;
    FOR_EACH (const CoreKind, kind, machine->core_kinds)
        if (kind->cores % machine->sockets) return false;
    return machine->cores % machine->sockets == 0 && machine->threads % machine->sockets == 0;
}

void draw_topology(Page *page, const void *subject) {
    const Machine *machine = subject;
    if (!page->has_verdict)
        terminal_paragraph(&page->terminal, STYLE_PLAIN, 0, "%s", machine->model_name ?: "An unknown processor");
    if (machine->cores <= 0) return;
    const int64_t sockets = has_equal_sockets(machine) ? machine->sockets : 1;
    page_add(page, "<figure class=topology>");
    if (sockets > 1) page_add(page, "<p class=bold>Each of %" PRId64 " sockets</p>", sockets);
    page_add(page, "<div class=levels>\n");
    if (machine->numa_nodes % sockets == 0) add_row(page, "s2", machine->numa_nodes / sockets, "NUMA node");
    add_caches(page, machine, NULL, sockets);
    if (machine->core_kinds->len) {
        add_kinds(page, machine, sockets);
    } else {
        add_row(page, "s1", machine->cores / sockets, "core");
        add_row(page, "s1", machine->threads / sockets, "thread");
    }
    page_add(page, "</div><figcaption>As the %s reports it. Each part is above the cores that share it.</figcaption>",
             machine->hypervisor ? "hypervisor" : "system");
    page_add(page, "</figure>\n");
}
