# cause: repeated-work. The whole catalogue is normalised again for every query; fixed, once.
# After https://github.com/superduper-io/superduper/issues/1927
import math
import operator
import random
import sys

FIXED = sys.argv[1:] == ["fixed"]


def normalise(vector):
    length = math.sqrt(sum(value * value for value in vector))  # HERE
    return [value / length for value in vector]  # HERE


class Catalogue:
    def __init__(self, features):
        self.features = features
        self.unit_rows = self.normalised() if FIXED else None

    def normalised(self):
        return [normalise(row) for row in self.features]  # HERE

    def closest(self, taste):
        query = normalise(taste)
        rows = self.unit_rows or self.normalised()  # HERE
        scores = [sum(map(operator.mul, query, row)) for row in rows]
        return scores.index(max(scores))


def main():
    rng = random.Random(8)
    catalogue = Catalogue([[rng.gauss(0, 1) for _ in range(48)] for _ in range(1500)])
    listeners = [[rng.gauss(0, 1) for _ in range(48)] for _ in range(130)]
    print([catalogue.closest(taste) for taste in listeners])


main()
