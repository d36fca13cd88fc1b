/* cause: none. One large copy is kept to compare with, and the original then changes throughout.
 * After the fix of https://github.com/cloudify-cosmo/cloudify-dsl-parser/pull/130: copy once, up front. */
#include <cmath>
#include <cstdio>
#include <vector>

int main() {
    constexpr size_t ROW = 2048, ROWS = 12000;
    std::vector<float> field(ROW * ROWS);
    for (size_t i = 0; i < field.size(); i++) field[i] = i * 2654435761U >> 12 & 255;
    const std::vector<float> checkpoint = field;
    std::vector<float> next(ROW);
    for (size_t y = 0; y < ROWS; y++) {
        float *row = &field[y * ROW];
        for (int step = 0; step < 48; step++) {
            for (size_t x = 1; x + 1 < ROW; x++) next[x] = row[x - 1] + row[x + 1];
            for (size_t x = 1; x + 1 < ROW; x++) row[x] = 0.5F * row[x] + 0.25F * next[x];
        }
    }
    double change = 0;
    for (size_t i = 0; i < field.size(); i++) change += std::fabs(field[i] - checkpoint[i]);
    std::printf("%.4f\n", change / field.size());
}
