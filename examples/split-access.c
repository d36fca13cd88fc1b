/* cause: split-access. A 4-byte header shifts an array of packed records, so the last field of each straddles two
   cache lines, and some straddle two pages. The fix pads the header to 8 bytes. */
#include "example.h"

enum { LEASES = 256, ROUNDS = 4000000 };

struct __attribute__((packed)) lease {
    char owner[56];
    uint64_t expiry;
};

SEPARATE static void renew(struct lease *leases, uint64_t expiry) {
#pragma GCC unroll 4
    for (int i = 0; i < LEASES; i++) {
        leases[i].expiry = expiry; /* HERE */
    }
}

int main(int argc, char **argv) {
    size_t header_bytes = wants_fix(argc, argv) ? 8 : 4;
    char *file = allocate(header_bytes + LEASES * sizeof(struct lease));
    struct lease *leases = (struct lease *)(file + header_bytes);
    for (int now = 0; now < ROUNDS; now++) renew(leases, now + 60);
    return print_result(leases[LEASES - 1].expiry);
}
