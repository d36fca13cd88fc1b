"""cpuwhy export: each format, read back, has the stacks that went in."""
import collections
import gzip
import json
import re
import subprocess
import unittest

import host
from perf_data import CALLCHAIN, CPU, IN_USER, Event, Recording, build_id
from report_case import BASE, Case, Program, rows

STACKS = {"main;parse;hot": 6, "main;cold": 3, "main": 1}


def varints(data):
    number = shift = 0
    for byte in data:
        number |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield number
            number = shift = 0


def message(data):
    fields, stream = collections.defaultdict(list), iter(data)
    for key in varints(stream):
        number = next(varints(stream))
        fields[key >> 3].append(bytes(next(stream) for _ in range(number)) if key & 7 else number)
    return fields


def read_pprof(data):
    """Like the other readers, it yields (thread, [(function, line)...] from the root, milliseconds)."""
    profile = message(gzip.decompress(data))
    texts = [text.decode() for text in profile[6]]
    names = {function[1][0]: texts[function[2][0]] for function in map(message, profile[5])}
    lines = {place[1][0]: message(place[4][0]) for place in map(message, profile[4])}
    for sample in map(message, profile[2]):
        labels = {texts[label[1][0]]: texts[label[2][0]] for label in map(message, sample[3])}
        frames = [(names[lines[place][1][0]], lines[place][2][0]) for place in varints(sample[1][0])]
        yield int(labels.get("tid", 0)), frames[::-1], list(varints(sample[2][0]))[-1] / 1e6


def read_speedscope(data):
    document = json.loads(data)
    frames = [(frame["name"], frame.get("line", 0)) for frame in document["shared"]["frames"]]
    for profile in document["profiles"]:
        assert profile["endValue"] == sum(profile["weights"]) and profile["unit"] == "nanoseconds"
        thread = re.search(r"/(\d+)\)$", profile["name"])
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            yield int(thread[1]) if thread else 0, [frames[index] for index in stack], weight / 1e6


def read_firefox(data):
    for thread in json.loads(data)["threads"]:
        for table in filter(lambda value: isinstance(value, dict), thread.values()):
            assert {len(column) for column in table.values() if isinstance(column, list)} == {table["length"]}
        stacks, frames, samples = [], thread["frameTable"], thread["samples"]
        for frame, prefix in zip(thread["stackTable"]["frame"], thread["stackTable"]["prefix"]):
            name = thread["stringArray"][thread["funcTable"]["name"][frames["func"][frame]]]
            stacks.append(([] if prefix is None else stacks[prefix]) + [(name, frames["line"][frame] or 0)])
        assert samples["time"] == sorted(samples["time"])
        for stack, weight in zip(samples["stack"], samples["weight"]):
            yield thread["tid"], stacks[stack], weight


READERS = {"pprof": read_pprof, "speedscope": read_speedscope, "firefox": read_firefox}


class Export(Case):
    def setUp(self):
        super().setUp()
        self.app = Program(self.folder / "app")
        self.save(self.app.recording(*((count, " ".join(stack.split(";")[::-1])) for stack, count in STACKS.items())))

    def totals(self, *words, key=lambda thread, frames: ";".join(name for name, _ in frames)):
        """Milliseconds by key, which must be the same in every format."""
        results = []
        for name, read in READERS.items():
            self.text("export", name, "-o", "out", *words)
            results.append(collections.Counter())
            for thread, frames, weight in read((self.folder / "out").read_bytes()):
                results[-1][key(thread, frames)] += weight
        rounded = [{key: round(weight, 3) for key, weight in result.items()} for result in results]
        self.assertEqual(rounded[1:], rounded[:-1])
        return rounded[0]

    def test_stacks_and_lines(self):
        self.assertEqual(self.totals(), STACKS)
        self.assertEqual(self.totals(key=lambda _, frames: frames[-1]), {("hot", 3): 6, ("cold", 4): 3, ("main", 6): 1})
        self.assertEqual(self.totals("--no-lines", key=lambda _, frames: frames[-1][1]), {0: 10})
        self.assertEqual(self.totals("--time", "6ms,8ms"), {"main;cold": 3})

    def test_threads_and_waits(self):
        recording = Recording(Event(fields=CALLCHAIN | CPU, period=10**6, name="cpu-clock"),
                              Event(config=10, fields=CALLCHAIN | CPU, name="offcpu-time"))
        recording.name(1, 'a"\\\x1b')
        recording.map(1, BASE, 1 << 20, self.app.path, build_id(self.app.path))
        for time, (tid, event, period) in enumerate([(1, 0, 10**6), (2, 0, 10**6), (2, 1, 5 * 10**6), (1, 0, 10**6)],
                                                    1):
            recording.sample(self.app.at["hot"], tid=tid, event=event, period=period, time=time,
                             chain=[IN_USER, self.app.at["hot"]])
        self.save(recording)

        def leaf(thread, frames):
            return thread, frames[-1][0]
        self.assertEqual(self.totals(key=leaf), {(1, "hot"): 2, (2, "hot"): 1, (2, "[waiting]"): 5})
        self.assertEqual(self.totals("-e", "offcpu-time", key=leaf), {(2, "[waiting]"): 5})
        self.assertEqual(self.totals("--tid", "1", key=leaf), {(1, "hot"): 2})

    def test_a_saved_run(self):
        self.text("report", "--save", "run.json")
        self.assertEqual(self.totals("run.json"), STACKS)
        nodes = [(0, "main", "app", 3), (1, "[waiting: read]", "waiting", 2)]
        (self.folder / "run.json").write_text(json.dumps({"format": 1, "call_tree": {"unit": "s", "nodes": [
            dict(zip(["depth", "function", "module", "total"], node)) for node in nodes]}}))
        self.assertEqual(self.totals("-i", "run.json"), {"main": 1000, "main;[waiting: read]": 2000})

    def test_refusals_leave_files_alone(self):
        (self.folder / "empty.json").write_text('{"format": 1}')
        kept = (self.folder / "perf.data").read_bytes()
        for words, message in [("svg", "pprof, firefox or speedscope"), ("pprof -o perf.data", "overwrite"),
                               ("pprof empty.json", "holds no profile"),
                               ("pprof empty.json -o empty.json", "overwrite"),
                               ("firefox -e cycles", "it has samples of cpu-clock"),
                               ("pprof -o no/where", "cannot write")]:
            done = self.cpuwhy("export", *words.split())
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)
        self.assertEqual((self.folder / "perf.data").read_bytes(), kept)
        self.assertEqual(list(self.folder.glob("profile.*")), [])

    def test_the_name_decides_on_compression(self):
        self.assertIn("profile.firefox.json.gz", self.text("export", "firefox"))
        self.assertEqual(gzip.decompress((self.folder / "profile.firefox.json.gz").read_bytes()).decode(),
                         self.text("export", "firefox", "-o", "-"))

    @host.needs_program("go")
    def test_pprof_agrees_with_report(self):
        self.text("export", "pprof")
        top = subprocess.run(["go", "tool", "pprof", "-top", "-unit=ms", "profile.pb.gz"], cwd=self.folder, check=True,
                             capture_output=True, text=True).stdout
        shown = re.findall(r"^ *(\d+)(?:ms)? +\S+% +\S+% +(\d+)ms +\S+% +(\S+)$", top, re.M)
        run = self.report("perf.data")
        self.assertEqual({name: int(own) for own, _, name in shown if int(own)}, rows(run))
        self.assertEqual({name: int(below) * 10**6 for _, below, name in shown}, rows(run, figure="children_period"))


if __name__ == "__main__":
    unittest.main()
