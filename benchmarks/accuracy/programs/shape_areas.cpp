/* cause: branch-mispredict. A virtual call on shapes of random types; fixed, the shapes are grouped by type. */
#include "../support.h"

#include <algorithm>
#include <memory>
#include <vector>

struct Shape {
    explicit Shape(uint32_t size) : size(size) {}
    virtual ~Shape() = default;
    virtual uint32_t area() const = 0;
    uint32_t size;
};

struct Square : Shape {
    using Shape::Shape;
    uint32_t area() const override {
        return size * size; /* HERE */
    }
};

struct Triangle : Shape {
    using Shape::Shape;
    uint32_t area() const override {
        return size * size * 111 / 256; /* HERE */
    }
};

struct Disc : Shape {
    using Shape::Shape;
    uint32_t area() const override {
        return size * size * 201 / 256; /* HERE */
    }
};

using Scene = std::vector<std::unique_ptr<Shape>>;

static std::unique_ptr<Shape> make_shape(int type) {
    if (type == 0) return std::make_unique<Square>(10);
    if (type == 1) return std::make_unique<Triangle>(12);
    return std::make_unique<Disc>(14);
}

NOINLINE static uint64_t covered_area(const Scene &scene) {
    uint64_t total = 0;
    for (const auto &shape : scene) total += shape->area(); /* HERE */
    return total;
}

int main(int argc, char **argv) {
    std::vector<int> types(50000);
    for (int &type : types) type = random_below(3);
    if (wants_fix(argc, argv)) std::sort(types.begin(), types.end());
    Scene scene(types.size());
    std::transform(types.begin(), types.end(), scene.begin(), make_shape);
    uint64_t total = 0;
    for (int frame = 0; frame < 2900; frame++) total += covered_area(scene);
    print_result(total);
}
