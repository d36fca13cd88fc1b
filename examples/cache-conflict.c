/* cause: cache-conflict. Packets lie 4096 bytes apart, so all their headers compete for one cache set.
   The fix pads each packet by one cache line. */
#include "example.h"

enum { PACKETS = 128, PACKET_BYTES = 4096, HEADER_BYTES = 8, LINE_BYTES = 64, ROUNDS = 800000 };

SEPARATE static void copy_headers(char *out, const char *in, size_t stride) {
    for (size_t i = 0; i < PACKETS; i++) {
        memcpy(out + i * stride, in + i * stride, HEADER_BYTES); /* HERE */
    }
}

int main(int argc, char **argv) {
    size_t stride = wants_fix(argc, argv) ? PACKET_BYTES + LINE_BYTES : PACKET_BYTES;
    char *received = allocate(PACKETS * stride);
    char *to_send = allocate(PACKETS * stride);
    for (size_t i = 0; i < PACKETS; i++) memset(received + i * stride, (int)i, PACKET_BYTES);

    for (int round = 0; round < ROUNDS; round++) copy_headers(to_send, received, stride);
    return print_result(to_send[(PACKETS - 1) * stride]);
}
