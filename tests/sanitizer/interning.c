/* For sanitized builds. GLib abandons its table of interned strings on purpose whenever that grows, which would pass
 * for a leak. */
#include <glib.h>
#include <sanitizer/lsan_interface.h>

const char *g_intern_string(const char *text) {
    __lsan_disable();
    const char *interned = g_quark_to_string(g_quark_from_string(text));
    __lsan_enable();
    return interned;
}
