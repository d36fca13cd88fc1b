/* cause: allocator. Each record is cut into a fresh vector of fresh strings; fixed, the same copies go into strings
 * that keep their capacity. */
#include "../support.h"

#include <string>
#include <vector>

constexpr size_t FIELDS = 12;
constexpr size_t FIELD_WIDTH = 24;

NOINLINE static void split(const std::string &record, std::vector<std::string> &fields) {
    fields.resize(FIELDS);                                                                              /* HERE */
    for (size_t i = 0; i < FIELDS; i++) fields[i].assign(record.data() + i * FIELD_WIDTH, FIELD_WIDTH); /* HERE */
}

int main(int argc, char **argv) {
    std::string record(FIELDS * FIELD_WIDTH, ' ');
    for (char &letter : record) letter = static_cast<char>('a' + random_below(26));
    const bool fixed = wants_fix(argc, argv);
    std::vector<std::string> kept;
    uint64_t checksum = 0;
    for (size_t row = 0; row < 1900000; row++) {
        std::vector<std::string> fresh;
        std::vector<std::string> &fields = fixed ? kept : fresh;
        split(record, fields);
        checksum += fields[row % FIELDS].front();
    } /* HERE */
    print_result(checksum);
}
