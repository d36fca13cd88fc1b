/* cause: store-forwarding. The parser copies each code into a buffer byte by byte and at once reads the buffer as one
 * word; fixed, the word is built in a register. */
#include "../support.h"

#include <array>
#include <string>
#include <vector>

class Folder {
  public:
    Folder() {
        for (size_t c = 0; c < upper_.size(); c++) upper_[c] = c >= 'a' && c <= 'z' ? c - 32 : c;
    }

    uint32_t through_buffer(const char *text) {
        for (size_t i = 0; i < 3; i++) code_[i] = upper_[uint8_t(text[i])]; /* HERE */
        uint32_t word;
        memcpy(&word, code_, sizeof word); /* HERE */
        return word;
    }

    uint32_t in_register(const char *text) const {
        return upper_[uint8_t(text[0])] | upper_[uint8_t(text[1])] << 8 | upper_[uint8_t(text[2])] << 16;
    }

  private:
    std::array<uint8_t, 256> upper_;
    uint8_t code_[4] = {};
};

template <bool direct>
NOINLINE static uint64_t landing_fees(const std::string &itinerary, Folder &folder, const std::vector<uint16_t> &fees) {
    uint64_t total = 0;
    const char *const end = itinerary.data() + itinerary.size();
    for (const char *text = itinerary.data(); text < end; text += 4) {
        const uint32_t code = direct ? folder.in_register(text) : folder.through_buffer(text); /* HERE */
        total += fees[code * 0x9e3779b1 >> 20];                                                /* HERE */
    }
    return total;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::string itinerary;
    for (int stop = 0; stop < 10000; stop++) {
        for (int i = 0; i < 3; i++) itinerary += char((random_below(2) ? 'a' : 'A') + random_below(26));
        itinerary += '-';
    }
    std::vector<uint16_t> fees(4096);
    for (uint16_t &fee : fees) fee = random_below(900);
    Folder folder;
    uint64_t result = 0;
    const int rounds = 10000;
    for (int round = 0; round < rounds; round++) {
        touch(&folder);
        result += fixed ? landing_fees<true>(itinerary, folder, fees) : landing_fees<false>(itinerary, folder, fees);
    }
    print_result(result);
}
