# cause: quadratic. Each corner is looked for in the list of vertices written so far; fixed, in a dict.
# After https://github.com/cityjson/Up3date/issues/14
import json
import sys
import zlib

FIXED = sys.argv[1:] == ["fixed"]


class Exporter:
    def __init__(self):
        self.vertices = []
        self.numbers = {}
        self.objects = {}

    def vertex_number(self, corner):
        if FIXED:
            number = self.numbers.setdefault(corner, len(self.vertices))
            if number < len(self.vertices):
                return number
        elif corner in self.vertices:  # HERE
            return self.vertices.index(corner)  # HERE
        self.vertices.append(corner)
        return len(self.vertices) - 1

    def add_building(self, name, faces):
        boundaries = [[self.vertex_number(corner) for corner in face] for face in faces]  # HERE
        self.objects[name] = {"type": "Building", "boundaries": boundaries}


def block(x, y, height):
    ground = [(x, y), (x + 9.5, y), (x + 9.5, y + 7.0), (x, y + 7.0)]
    yield [(*point, 0.0) for point in ground]
    yield [(*point, height) for point in ground]
    for a, b in zip(ground, ground[1:] + ground[:1]):
        yield [(*a, 0.0), (*b, 0.0), (*b, height), (*a, height)]


exporter = Exporter()
for plot in range(900):
    exporter.add_building(f"plot-{plot}", block(plot % 30 * 14.0, plot // 30 * 12.0, 6.0 + plot % 7))
text = json.dumps({"objects": exporter.objects, "vertices": exporter.vertices})
print(len(exporter.vertices), "vertices", zlib.crc32(text.encode()))
