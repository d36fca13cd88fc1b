/* cause: not-vectorised. The longest line is found by looking at one byte at a time; fixed, memchr finds the line ends.
 */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <string>
#include <vector>

NOINLINE static size_t widest_line(const std::string &text) {
    size_t widest = 0, current = 0;
    for (char letter : text) { /* HERE */
        if (letter == '\n') {  /* HERE */
            widest = std::max(widest, current);
            current = 0;
        } else {
            current++; /* HERE */
        }
    }
    return std::max(widest, current);
}

NOINLINE static size_t widest_gap(const std::string &text) {
    size_t widest = 0;
    const char *start = text.data(), *end = start + text.size();
    while (const char *stop = static_cast<const char *>(memchr(start, '\n', end - start))) {
        widest = std::max<size_t>(widest, stop - start);
        start = stop + 1;
    }
    return std::max<size_t>(widest, end - start);
}

static std::string write_chapter() {
    std::string text;
    while (text.size() < 60000) {
        for (uint64_t words = 20 + random_below(120); words > 0; words--) {
            text.append(1 + random_below(8), char('a' + random_below(26)));
            text += ' ';
        }
        text.back() = '\n';
    }
    return text;
}

int main(int argc, char **argv) {
    const auto measure = wants_fix(argc, argv) ? widest_gap : widest_line;
    std::vector<std::string> chapters(12);
    std::generate(chapters.begin(), chapters.end(), write_chapter);
    uint64_t total = 0;
    for (int draft = 0; draft < 3200; draft++) {
        for (const std::string &chapter : chapters) total += measure(chapter);
        touch(chapters.data());
    }
    print_result(total);
}
