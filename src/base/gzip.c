#include "base/gzip.h"

#include <zlib.h>

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, MEMORY_LEVEL = 8, PIECE_BYTES = 64 * KIB };

void gzip_in_place(GString *bytes) {
    g_autoptr(GString) packed = g_string_new(NULL);
    z_stream stream = {.next_in = (Bytef *)bytes->str};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        g_error("out of memory");
    for (int status = Z_OK; status == Z_OK;) {
        Bytef piece[PIECE_BYTES];
        const size_t left = bytes->len - stream.total_in;
        stream.avail_in = MIN(left, G_MAXINT), stream.next_out = piece, stream.avail_out = sizeof piece;
        status = deflate(&stream, left <= G_MAXINT ? Z_FINISH : Z_NO_FLUSH);
        g_string_append_len(packed, (const char *)piece, stream.next_out - piece);
    }
    deflateEnd(&stream);
    g_string_append_len(g_string_truncate(bytes, 0), packed->str, (gssize)packed->len);
}
