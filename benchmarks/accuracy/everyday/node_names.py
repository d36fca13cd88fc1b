# cause: quadratic. The search for a free suffix starts from 0 for every name; fixed, from where it last ended.
# After https://github.com/Quantco/spox/issues/140
import random
import sys
import zlib

FIXED = sys.argv[1:] == ["fixed"]


class Graph:
    def __init__(self):
        self.nodes = {}
        self.last_suffix = {}

    def fresh_name(self, operator):
        suffix = self.last_suffix.get(operator, 0) if FIXED else 0
        while f"{operator}_{suffix}" in self.nodes:  # HERE
            suffix += 1  # HERE
        self.last_suffix[operator] = suffix
        return f"{operator}_{suffix}"

    def add(self, operator, *inputs):
        name = self.fresh_name(operator)  # HERE
        self.nodes[name] = inputs
        return name

    def dump(self):
        return "\n".join(f"{name} <- {', '.join(inputs)}" for name, inputs in self.nodes.items())


def unroll(steps):
    rng = random.Random(4)
    graph = Graph()
    state = graph.add("Input")
    for _ in range(steps):
        weighted = graph.add("MatMul", state, graph.add("Constant"))
        state = graph.add(rng.choice(["Relu", "Tanh"]), graph.add("Add", weighted, state))
    return graph


model = unroll(2200)
print(len(model.nodes), zlib.crc32(model.dump().encode()))
