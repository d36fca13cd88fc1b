# cause: bad-hash. XOR of three small coordinates gives few distinct hashes; fixed, the tuple's hash.
# After https://github.com/ethz-asl/voxblox/issues/99
import math
import sys


class Voxel:
    def __init__(self, x, y, z):
        self.x, self.y, self.z = x, y, z

    def __hash__(self):
        return self.x ^ self.y ^ self.z

    def __eq__(self, other):
        return self.x == other.x and self.y == other.y and self.z == other.z  # HERE


if sys.argv[1:] == ["fixed"]:
    Voxel.__hash__ = lambda self: hash((self.x, self.y, self.z))

hits = {}
for ray in range(80000):
    turn, tilt = ray * 2.39996, math.acos(1 - 2 * (ray * 0.618 % 1))
    reach = 20 + 3 * math.sin(turn * 3)
    flat = reach * math.sin(tilt)
    voxel = Voxel(int(flat * math.cos(turn)), int(flat * math.sin(turn)), int(reach * math.cos(tilt)))
    hits[voxel] = hits.get(voxel, 0) + 1  # HERE
print(len(hits), max(hits.values()))
