// Blocks in read below a standard algorithm and a standard stream, after saying that it is ready.
#include <algorithm>
#include <iostream>
#include <iterator>
#include <vector>

namespace shop {
template <typename Item> struct Basket {
    std::vector<Item> items;

    __attribute__((noinline)) void fill(std::istream &input) {
        std::copy(std::istream_iterator<Item>(input), {}, std::back_inserter(items)); // reads
    }
};
} // namespace shop

int main() {
    shop::Basket<int> basket;
    std::cout << "1234567812345678" << std::flush;
    basket.fill(std::cin);
    return static_cast<int>(basket.items.size());
}
