/* cause: copying. A getter returns the vector of all models by value, to read one; fixed, a reference.
 * After https://github.com/gazebosim/gazebo-classic/issues/1979 */
#include <cmath>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

struct Model {
    double x, y;
    size_t leader;
};
using Models = std::vector<std::shared_ptr<Model>>;

class World {
  public:
    void add(Model model) {
        models_.push_back(std::make_shared<Model>(model));
    }
    Models models() const {
        return models_; /* HERE */
    }
    const Models &view() const {
        return models_;
    }

  private:
    Models models_;
};

static void follow(Model &robot, const World &world, bool fixed) {
    auto leader = fixed ? world.view()[robot.leader] : world.models()[robot.leader]; /* HERE */
    double dx = leader->x - robot.x, dy = leader->y - robot.y, distance = std::hypot(dx, dy);
    if (distance < 1) return;
    robot.x += 0.02 * dx / distance;
    robot.y += 0.02 * dy / distance;
}

int main(int argc, char **argv) {
    bool fixed = argc > 1 && std::string(argv[1]) == "fixed";
    const size_t robots = 400;
    World world;
    for (size_t i = 0; i < robots; i++) world.add({i % 20 * 5.0, i / 20 * 5.0, (i * 7 + 3) % robots});
    for (int step = 0; step < 3000; step++)
        for (const auto &robot : world.view()) follow(*robot, world, fixed);
    double spread = 0;
    for (const auto &robot : world.view()) spread += std::hypot(robot->x - 50, robot->y - 50);
    std::printf("mean distance from the centre %.4f\n", spread / robots);
}
