/* cause: dependency-chain. A CRC takes one table lookup for each byte, and each lookup needs the last; fixed, eight
 * tables take eight bytes at once. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <vector>

class Checker {
  public:
    Checker() {
        for (uint32_t byte = 0; byte < 256; byte++) {
            uint32_t crc = byte;
            for (auto &table : tables) {
                for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
                table[byte] = crc;
            }
        }
    }

    uint32_t by_bytes(uint32_t crc, const uint8_t *data, size_t size) const {
        for (size_t i = 0; i < size; i++) crc = tables[0][(crc ^ data[i]) & 255] ^ crc >> 8; /* HERE */
        return crc;
    }

    uint32_t by_words(uint32_t crc, const uint8_t *data, size_t size) const {
        for (; size >= 8; data += 8, size -= 8) {
            uint64_t word;
            memcpy(&word, data, sizeof word);
            word ^= crc;
            crc = 0;
            for (int i = 0; i < 8; i++) crc ^= tables[7 - i][word >> 8 * i & 255];
        }
        return by_bytes(crc, data, size);
    }

  private:
    uint32_t tables[8][256];
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const Checker checker;
    std::vector<std::vector<uint8_t>> records(200);
    for (auto &record : records) {
        record.resize(2000 + random_below(6000));
        for (uint8_t &byte : record) byte = random_below(256);
    }
    uint64_t total = 0;
    for (uint32_t reel = 0; reel < 380; reel++)
        for (const auto &record : records)
            total += fixed ? checker.by_words(reel, record.data(), record.size())
                           : checker.by_bytes(reel, record.data(), record.size());
    print_result(total);
}
