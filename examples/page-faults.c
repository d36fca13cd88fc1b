/* cause: page-faults. Each query clears its table of visited nodes by handing the pages back to the kernel, which must
   then supply and zero them again. The fix never clears: it marks nodes with the number of the query. */
#include "example.h"

enum { NODES = 1 << 20, VISITS = 4000, QUERIES = 150 };

SEPARATE static uint64_t count_distinct(uint32_t *marks, uint32_t query) {
    uint64_t distinct = 0;
    for (uint64_t visit = 0; visit < VISITS; visit++) {
        uint32_t *mark = &marks[scramble(query * (uint64_t)VISITS + visit) % NODES];
        distinct += *mark != query; /* HERE */
        *mark = query;              /* HERE */
    }
    return distinct;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    uint32_t *marks = map_pages(NODES * sizeof *marks, MADV_NOHUGEPAGE);
    uint64_t total = 0;
    for (uint32_t query = 1; query <= QUERIES; query++) {
        total += count_distinct(marks, query);
        if (!fixed) madvise(marks, NODES * sizeof *marks, MADV_DONTNEED);
    }
    return print_result(total);
}
