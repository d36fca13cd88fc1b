/* cause: disk-sync. A journal is synced after each entry. The fix syncs after every 500. The healthy form waits for the
   disk too, but syncs only a few times, after megabytes. Run it in a folder that is on a disk. */
#include "example.h"

enum { ENTRIES = 2000, ENTRY_BYTES = 64, BATCH = 500, BLOCKS = 128, BLOCKS_TO_A_SYNC = 32 };

SEPARATE static uint64_t append(int journal, int count, size_t bytes, int batch) {
    const char *entry = allocate(bytes);
    uint64_t written = 0;
    for (int n = 1; n <= count; n++) {
        written += write(journal, entry, bytes);
        if (n % batch == 0 && fsync(journal) != 0) err(1, "fsync"); /* HERE */
    }
    return written;
}

int main(int argc, char **argv) {
    const Form form = form_of(argc, argv);
    char name[] = "journal-XXXXXX";
    const int journal = mkstemp(name);
    if (journal < 0) err(1, "%s", name);
    const uint64_t written = form == HEALTHY ? append(journal, BLOCKS, 2 * MIB, BLOCKS_TO_A_SYNC)
                                             : append(journal, ENTRIES, ENTRY_BYTES, form == FIXED ? BATCH : 1);
    unlink(name);
    return print_result(written);
}
