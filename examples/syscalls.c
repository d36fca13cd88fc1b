/* cause: syscalls. Records of 16 bytes are read with one system call each.
   The fix reads 256 records with each call. */
#include "example.h"

#include <fcntl.h>

enum { RECORDS = 256 * 6000, BATCH = 256 };

struct record {
    uint64_t key, errors;
};

SEPARATE static uint64_t count_clean(int file, size_t batch) {
    struct record records[BATCH];
    uint64_t clean = 0;
    for (size_t done = 0; done < RECORDS;) {
        ssize_t bytes = read(file, records, batch * sizeof *records); /* HERE */
        if (bytes <= 0) err(1, "read");
        for (size_t i = 0; i < bytes / sizeof *records; i++, done++) clean += records[i].errors == 0;
    }
    return clean;
}

int main(int argc, char **argv) {
    size_t batch = wants_fix(argc, argv) ? BATCH : 1;
    int file = open("/dev/zero", O_RDONLY);
    if (file < 0) err(1, "/dev/zero");
    return print_result(count_clean(file, batch));
}
