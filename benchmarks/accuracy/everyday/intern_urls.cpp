/* cause: bad-hash. The hash samples a few characters, which most URLs share; fixed, it reads them all.
 * After https://github.com/LuaJIT/LuaJIT/pull/294 */
#include <cstdio>
#include <random>
#include <string>
#include <vector>

class StringPool {
  public:
    explicit StringPool(bool whole) : whole_(whole), buckets_(1 << 16) {}

    size_t intern(const std::string &text) {
        auto &bucket = buckets_[hash(text) % buckets_.size()];
        for (size_t id : bucket)                 /* HERE */
            if (strings_[id] == text) return id; /* HERE */
        bucket.push_back(strings_.size());
        strings_.push_back(text);
        return bucket.back();
    }

  private:
    unsigned hash(const std::string &text) const {
        unsigned h = text.size();
        size_t step = whole_ ? 1 : text.size() / 12 + 1;
        for (size_t i = 0; i < text.size(); i += step) h = (h ^ text[i]) * 16777619u; /* HERE */
        return h ^ h >> 16;
    }

    bool whole_;
    std::vector<std::vector<size_t>> buckets_;
    std::vector<std::string> strings_;
};

int main(int argc, char **argv) {
    StringPool pool(argc > 1 && std::string(argv[1]) == "fixed");
    std::mt19937 random(6);
    std::vector<int> hits;
    for (int request = 0; request < 250000; request++) {
        std::string url = "https://shop.example/catalogue/" + std::to_string(10000 + random() % 20000) + "/reviews";
        size_t id = pool.intern(url); /* HERE */
        if (id == hits.size()) hits.push_back(0);
        hits[id]++;
    }
    std::printf("%zu pages, the first seen %d times\n", hits.size(), hits[0]);
}
