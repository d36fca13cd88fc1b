/* For sanitized builds. GLib abandons its table of interned strings on purpose whenever that grows, which would pass
 * for a leak. So the strings go in another. */
#include <glib.h>

const char *g_intern_string(const char *text) {
    static GStringChunk *strings;
    static GMutex lock;
    if (!text) return NULL;
    g_mutex_lock(&lock);
    if (!strings) strings = g_string_chunk_new(4096);
    const char *interned = g_string_chunk_insert_const(strings, text);
    g_mutex_unlock(&lock);
    return interned;
}
