"""The shape that docs/architecture.md describes."""
import graphlib
import re
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
LAYERS = ["base", "model", "linux", "arch", "symbols", "metrics", "formats", "machine", "count", "bench", "process",
          "runtimes", "sampling", "offcpu", "sim", "replay", "profile", "record", "report", "diagnose", "jobs",
          "render", "cli"]
FILES = {str(path.relative_to(SOURCE)): path.read_text() for path in SOURCE.rglob("*.[chS]")}
INCLUDES = {name: [header for header in re.findall(r'#include "(.*)"', text) if header in FILES]
            for name, text in FILES.items()}


def layer(name):
    return name.split("/")[0]


def files_matching(pattern, outside):
    return [name for name, text in FILES.items() if layer(name) not in outside and re.search(pattern, text)]


class Layers(unittest.TestCase):
    def test_a_layer_includes_only_those_below_it(self):
        self.assertEqual([(name, header) for name in FILES for header in INCLUDES[name]
                          if LAYERS.index(layer(header)) > LAYERS.index(layer(name))], [])

    def test_folders_within_a_layer_form_no_cycle(self):
        uses = {}
        for name in FILES:
            folder = Path(name).parent
            uses.setdefault(folder, set()).update(
                other for other in (Path(header).parent for header in INCLUDES[name])
                if other != folder and other not in folder.parents)
        self.assertIn(Path("runtimes/cpython"), list(graphlib.TopologicalSorter(uses).static_order()))

    def test_no_include_cycle(self):
        order = list(graphlib.TopologicalSorter(INCLUDES).static_order())
        self.assertLess(order.index("base/base.h"), order.index("cli/main.c"))

    def test_diagnosis_is_pure(self):
        self.assertLessEqual({layer(header) for name in FILES if layer(name) == "diagnose"
                              for header in INCLUDES[name]}, {"base", "diagnose", "metrics", "model"})

    def test_simulation_is_pure(self):
        self.assertEqual({layer(header) for name in FILES if layer(name) == "sim"
                          for header in INCLUDES[name]} - {"base"}, {"arch", "model", "sim"})

    def test_only_arch_tests_the_architecture(self):
        self.assertEqual(files_matching(r"__(x86_64|aarch64|i386|arm)__", ["arch"]), [])

    def test_only_the_top_layers_print(self):
        self.assertEqual(files_matching(r"\b(printf|puts|perror|g_print|g_printerr)\(|\bstd(out|err)\b",
                                        ["render", "cli"]), [])


if __name__ == "__main__":
    unittest.main()
