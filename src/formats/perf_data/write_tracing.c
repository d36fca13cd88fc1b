/* The layout is the start of trace-cmd.dat(5), in the version that perf calls 0.6. */
#include "formats/perf_data/write_tracing.h"

#include "formats/perf_data/write_record.h"
#include "linux/sysroot.h"

#include <unistd.h>

static void put_file(GByteArray *out, const char *directory, const char *name) {
    g_autofree char *text = sysroot_read("%s/%s", directory, name), *lines = g_strconcat(text ?: "", "\n", NULL);
    put_u64(out, strlen(lines));
    put_bytes(out, lines, strlen(lines));
}

/* A subsystem may be listed more than once, so each tracepoint comes as one of its own. */
static void put_tracepoint(GByteArray *out, const char *directory, const char *name) {
    g_autofree char *subsystem = g_path_get_dirname(name), *format = g_build_filename(name, "format", NULL);
    put_text(out, subsystem);
    put_u32(out, 1);
    put_file(out, directory, format);
}

GByteArray *perf_tracing_data(const char *directory, const GPtrArray *names) {
    GByteArray *out = g_byte_array_new();
    put_text(out, "\027\010Dtracing0.6");
    put_bytes(out, (uint8_t[]){G_BYTE_ORDER == G_BIG_ENDIAN, sizeof(long)}, 2);
    put_u32(out, getpagesize());
    for (const char *const *name = (const char *[]){"header_page", "header_event", NULL}; *name; name++) {
        put_text(out, *name);
        put_file(out, directory, *name);
    }
    put_u32(out, 0); /* ftrace's own events */
    put_u32(out, names->len);
    FOR_EACH (const char, name, names) put_tracepoint(out, directory, name);
    put_u32(out, 0); /* the kernel's symbols */
    put_u32(out, 0); /* printk's formats */
    put_u64(out, 0); /* the names of processes */
    return out;
}
