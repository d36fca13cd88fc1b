/* cause: none. A large map is copied once, and the copy is then eroded throughout and compared with the original.
 * A look-alike of the copies in https://github.com/OpenXcom/OpenXcom/pull/243 */
#include <cmath>
#include <cstdio>
#include <vector>

struct Terrain {
    size_t side;
    std::vector<float> heights;
};

static void slide(float &from, float &to) {
    float moved = 0.2f * (from - to);
    from -= moved;
    to += moved;
}

static Terrain eroded(Terrain terrain, int seasons) {
    auto &h = terrain.heights;
    for (int season = 0; season < seasons; season++) {
        for (size_t row = 0; row + terrain.side < h.size(); row += terrain.side) {
            for (size_t at = row; at + 1 < row + terrain.side; at++) {
                slide(h[at], h[at + 1]);
                slide(h[at], h[at + terrain.side]);
            }
        }
    }
    return terrain;
}

int main() {
    Terrain survey{4000, std::vector<float>(4000 * 4000)};
    unsigned state = 1;
    for (float &height : survey.heights) height = 100 + ((state = state * 1664525 + 1013904223) >> 26);
    Terrain forecast = eroded(survey, 16);
    double moved = 0;
    for (size_t at = 0; at < survey.heights.size(); at++) moved += std::fabs(forecast.heights[at] - survey.heights[at]);
    std::printf("%.0f cubic metres moved\n", moved / 2);
}
