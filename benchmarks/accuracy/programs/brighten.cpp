/* cause: not-vectorised. A byte store might change the object's own size and pointer, so the loop stays scalar; fixed,
 * they are read into locals first. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <algorithm>
#include <numeric>
#include <vector>

struct Tile {
    std::vector<uint8_t> pixels;

    NOINLINE void brighten(uint8_t amount) {
        for (size_t i = 0; i < pixels.size(); i++) pixels[i] += amount; /* HERE */
    }

    NOINLINE void brighten_through_locals(uint8_t amount) {
        uint8_t *data = pixels.data();
        const size_t size = pixels.size();
        for (size_t i = 0; i < size; i++) data[i] += amount;
    }
};

int main(int argc, char **argv) {
    Tile tile{std::vector<uint8_t>(configured(128 * 128))};
    std::generate(tile.pixels.begin(), tile.pixels.end(), [] { return random_below(256); });
    const bool fixed = wants_fix(argc, argv);
    for (int frame = 0; frame < 100000; frame++) {
        if (fixed)
            tile.brighten_through_locals(frame % 7);
        else
            tile.brighten(frame % 7);
    }
    print_result(std::accumulate(tile.pixels.begin(), tile.pixels.end(), uint64_t{0}));
}
