# cause: copying. A formula is deep-copied to replace one of its steps; fixed, a shallow copy.
# After https://github.com/trevorstephens/gplearn/issues/136
import copy
import random
import sys
from dataclasses import dataclass

SHALLOW = sys.argv[1:] == ["fixed"]


@dataclass
class Step:
    scale: float
    offset: float


def mutate(formula):
    child = list(formula) if SHALLOW else copy.deepcopy(formula)  # HERE
    child[random.randrange(len(child))] = Step(random.uniform(0.5, 1.5), random.uniform(-1, 1))
    return child


def error(formula):
    total = 0
    for x in range(6):
        y = x
        for step in formula:
            y = y * step.scale + step.offset
        total += (y - (3 * x + 2)) ** 2
    return total


random.seed(5)
best = [Step(1.0, 0.0) for _ in range(30)]
for generation in range(100):
    best = min([best] + [mutate(best) for _ in range(50)], key=error)
print(f"{error(best):.6f}")
