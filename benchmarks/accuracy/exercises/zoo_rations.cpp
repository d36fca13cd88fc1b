/* cause: branch-mispredict. Four kinds of animal are mixed at random, so the target of each virtual call is a surprise;
 * fixed, they are grouped by kind. */
#include "../support.h"

#include <memory>
#include <vector>

struct Animal {
    virtual ~Animal() = default;
    virtual unsigned ration(unsigned day) const = 0;
};
struct Otter : Animal {
    unsigned ration(unsigned day) const override {
        return day + 3;
    } /* HERE */
};
struct Camel : Animal {
    unsigned ration(unsigned day) const override {
        return day * 5;
    } /* HERE */
};
struct Heron : Animal {
    unsigned ration(unsigned day) const override {
        return day / 2;
    } /* HERE */
};
struct Lemur : Animal {
    unsigned ration(unsigned day) const override {
        return day ^ 9;
    } /* HERE */
};

int main(int argc, char **argv) {
    const size_t count = 40000;
    std::vector<size_t> kinds(count);
    for (size_t i = 0; i < count; i++) kinds[i] = i * 4 / count;
    if (!wants_fix(argc, argv))
        for (size_t i = count - 1; i > 0; i--) std::swap(kinds[i], kinds[random_below(i + 1)]);

    std::vector<std::unique_ptr<Animal>> animals;
    for (size_t kind : kinds) {
        switch (kind) {
        case 0: animals.push_back(std::make_unique<Otter>()); break;
        case 1: animals.push_back(std::make_unique<Camel>()); break;
        case 2: animals.push_back(std::make_unique<Heron>()); break;
        default: animals.push_back(std::make_unique<Lemur>());
        }
    }

    uint64_t food = 0;
    for (int year = 0; year < 7; year++)
        for (unsigned day = 0; day < 365; day++)
            for (const auto &animal : animals) food += animal->ration(day); /* HERE */
    print_result(food);
}
