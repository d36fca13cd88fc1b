/* cause: memory-latency. Each step to a parent is a cache miss that needs the one before; the fix climbs sixteen
 * lines of descent together. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"
#include <algorithm>
#include <array>

class Register {
  public:
    explicit Register(size_t size)
        : people_(static_cast<Person *>(allocate_pages(size * sizeof(Person), MADV_HUGEPAGE))) {
        for (size_t i = 0; i < size; i++)
            people_[i] = {uint32_t((i * 1664525 + 1013904223) & (size - 1)), uint32_t(i % 97)};
    }
    uint32_t parent(uint32_t id) const {
        return people_[id].parent; /* HERE */
    }
    uint32_t name(uint32_t id) const {
        return people_[id].name; /* HERE */
    }

  private:
    struct Person {
        uint32_t parent, name;
    } * people_;
};

template <size_t Lines> uint64_t trace(const Register &people, const uint32_t *starts, int generations) {
    std::array<uint32_t, Lines> at;
    std::copy_n(starts, Lines, at.begin());
    uint64_t names = 0;
    for (int g = 0; g < generations; g++)
        for (uint32_t &id : at) {
            names += people.name(id); /* HERE */
            id = people.parent(id);   /* HERE */
        }
    return names;
}

int main(int argc, char **argv) {
    const size_t size = 1 << 24;
    Register people(size);
    std::array<uint32_t, 1024> starts;
    for (uint32_t &id : starts) id = random_below(size);
    uint64_t total = 0;
    if (wants_fix(argc, argv))
        for (size_t i = 0; i < starts.size(); i += 16) total += trace<16>(people, &starts[i], 3200);
    else
        for (size_t i = 0; i < starts.size(); i++) total += trace<1>(people, &starts[i], 3200);
    print_result(total);
}
