/* cause: branch-mispredict. A chain of tests sorts parcels of random weight into bands; fixed, the band comes from a
 * table. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <array>
#include <vector>

struct Parcel {
    uint16_t grams, zone;
};

static size_t band_of(unsigned grams) {
    if (grams < 100) return 0;  /* HERE */
    if (grams < 250) return 1;  /* HERE */
    if (grams < 500) return 2;  /* HERE */
    if (grams < 750) return 3;  /* HERE */
    if (grams < 1000) return 4; /* HERE */
    if (grams < 1500) return 5; /* HERE */
    return 6;
}

class Ledger {
  public:
    template <class Bands> NOINLINE void post(const std::vector<Parcel> &parcels, Bands band) {
        for (const Parcel &parcel : parcels) {
            Line &line = lines_[band(parcel.grams)][parcel.zone]; /* HERE */
            line.parcels++;
            line.grams += parcel.grams;
        }
    }

    uint64_t charges() const {
        uint64_t total = 0, rate = 85;
        for (const auto &band : lines_) {
            for (const Line &line : band) total += line.parcels * rate + line.grams / 100;
            rate += 40;
        }
        return total;
    }

  private:
    struct Line {
        uint64_t parcels, grams;
    };
    std::array<std::array<Line, 8>, 7> lines_{};
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Parcel> parcels(200000);
    for (Parcel &parcel : parcels) parcel = {uint16_t(random_below(2000)), uint16_t(random_below(8))};
    std::array<uint8_t, 2000> bands;
    for (unsigned grams = 0; grams < bands.size(); grams++) bands[grams] = band_of(grams);
    Ledger ledger;
    const int rounds = 900;
    for (int round = 0; round < rounds; round++) {
        if (fixed)
            ledger.post(parcels, [&](unsigned grams) { return bands[grams]; });
        else
            ledger.post(parcels, [](unsigned grams) { return band_of(grams); });
    }
    print_result(ledger.charges());
}
