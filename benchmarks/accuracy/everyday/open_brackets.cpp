/* cause: quadratic. Each `<` looks through the rest of the text for its `>`; fixed, a failed search is remembered.
 * After https://github.com/mity/md4c/issues/57 */
#include <cstdio>
#include <functional>
#include <string>

class Renderer {
  public:
    explicit Renderer(bool remember) : remember_(remember) {}

    std::string render(const std::string &text) {
        std::string html;
        for (size_t at = 0; at < text.size(); at++) {
            size_t end = text[at] == '<' ? tag_end(text, at) : 0; /* HERE */
            if (end) {
                html.append(text, at, end - at + 1);
                at = end;
            } else if (text[at] == '<') {
                html += "&lt;";
            } else {
                html += text[at];
            }
        }
        return html;
    }

  private:
    size_t tag_end(const std::string &text, size_t at) {
        if (remember_ && exhausted_) return 0;
        for (size_t end = at + 1; end < text.size(); end++) /* HERE */
            if (text[end] == '>') return end;               /* HERE */
        exhausted_ = true;
        return 0;
    }

    bool remember_, exhausted_ = false;
};

int main(int argc, char **argv) {
    std::string text = "<b>Solver log</b>\n";
    for (int step = 0; step < 11000; step++)
        text += "step " + std::to_string(step) + ": residual < " + std::to_string(1.0 / (step + 1)) + "\n";
    std::string html = Renderer(argc > 1 && std::string(argv[1]) == "fixed").render(text);
    std::printf("%zu %zx\n", html.size(), std::hash<std::string>()(html));
}
