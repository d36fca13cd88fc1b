"""--html: the option, what a page says, and how it behaves in Chromium."""
import copy
import html.parser
import json
import os
import random
import re
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

import host
from browser import Browser

CPUWHY = os.path.abspath(os.environ["CPUWHY"])
HERE = Path(__file__).resolve().parent

HOSTILE = "'\"></title></script></style><img src=x onerror=pwned=1><script>pwned=1</script>&amp;%s%n" + "W" * 90
NAMED_CHOICES = {"source", "confidence", "kind", "verdict", "state", "status", "standing", "bearing", "method",
                 "slower", "operation"}


def tree(*nodes, unit="s"):
    return {"unit": unit, "nodes": [dict(zip(["depth", "function", "total", "before"], node), module="app")
                                    for node in nodes]}


CALLS = tree((0, "main", 10), (1, "parse", 2), (2, "hash", 1), (1, "solve", 8), (2, "hash", 4), (3, "hash", 3))

CHARTS = [
    {"name": "latency", "title": "Latency", "kind": "lines", "source": "estimated", "method": "A chase.",
     "x": {"name": "size", "unit": "bytes", "logarithmic": True}, "y": {"name": "latency", "unit": "ns"},
     "series": [{"name": "small", "x": [1024, 2048, 4096, 16384], "y": [10, None, 35, 70], "low": [9], "high": [11]},
                {"name": "huge", "x": [1024], "y": [5]}],
     "landmarks": [{"name": "L1d", "x": 2048}], "conclusion": "It rises."},
    {"name": "bandwidth", "title": "Bandwidth", "kind": "bars", "y": {"name": "rate", "unit": "GB/s"},
     "labels": ["read", "copy", "triad"], "series": [{"name": "one", "y": [20, 5, None]}]},
    {"name": "cores", "title": "Core to core", "kind": "heat", "x": {"name": "to"}, "y": {"name": "trip", "unit": "ns"},
     "labels": ["0", "1"], "series": [{"name": "0", "y": [None, 40]}, {"name": "1", "y": [60, None]}]}]

TOP_DOWN = {"topdown-retiring": 20, "topdown-bad-spec": 5, "topdown-fe-bound": 15, "topdown-be-bound": 60}

MACHINE = {"model_name": "Xeon", "sockets": 2, "cores": 8, "threads": 16, "numa_nodes": 2,
           "caches": [{"name": "L2", "bytes": 1 << 20, "instances": 8}, {"name": "L3", "instances": 2}],
           "settings": {"governor": {"value": "powersave"}}}


def stored(name):
    return json.loads((HERE / "runs" / f"{name}.json").read_text())


def documents():
    """One Run for each kind of page."""
    side = {"name": "old", "value": 1, "values": [0.9, 1, 1.2]}
    finding = {"cause": "divider", "title": "Division", "share": 0.5, "evidence": ["It divides."], "advice": "do not.",
               "where": {"function": "solve", "file": "a.c", "line": 3, "text": "x / y"},
               "places": [{"share": 0.2, "where": {"function": "f", "module": "m"}}]}
    return {
        "profile": {**stored("cache-conflict"), "call_tree": CALLS, "environment": ["LANG=C"]},
        "counts": {"format": 1, "job": "stat", "command": ["app"], "elapsed_s": 1, "charts": CHARTS,
                   "counts": {name: {"value": value * 1e8} for name, value in TOP_DOWN.items()},
                   "metrics": {"retiring": {"value": 0.2, "level": 1, "unit": "share"}},
                   "counting": {"timeline": {"metric": "ipc", "ends_s": [1, 2, 3, 4], "values": [1, 1, None, 3],
                                             "phases": "AA.B"}}},
        "diff": {"format": 1, "job": "diff", "slower": "b", "findings": [finding], "warnings": ["It was noisy."],
                 "comparison": {"a": side, "b": {**side, "name": "new", "value": 2}, "measure": "elapsed time",
                                "ratio": 2, "limit": 0.05, "over_limit": True},
                 "call_tree": tree((0, "main", 6, 4), (1, "gone", 0, 2), (1, "same", 1, 1), (1, "solve", 5, 1))},
        "machine": {"format": 1, "job": "machine", "machine": MACHINE}}


def with_hot_paths():
    def path(seconds, function, under=None):
        return {"seconds": seconds, "under": under, "where": {"function": function, "file": "a.c", "line": 1}}
    calls = tree((0, "main", 10), (1, "parse", 3), (2, "hash", 1), (2, "loads", 2), (1, "solve", 7), (2, "hash", 6))
    return {**documents()["profile"], "call_tree": calls,
            "hot_paths": [path(.6, "hash"), path(.2, "parse", "json.loads"), path(.1, "absent")]}


def top_down():
    """Counters, as a paste from a machine that has them gives them."""
    counts = {**{name: value * 1e8 for name, value in TOP_DOWN.items()}, "slots": 1e10, "cycles": 2e9,
              "instructions": 1.9e9, "topdown-heavy-ops": 2e8, "topdown-br-mispredict": 4e8,
              "topdown-fetch-lat": 1e9, "topdown-mem-bound": 5e9}
    return "".join(f"{value:20,.0f}      {name}\n" for name, value in counts.items()) + "\n1.0 seconds time elapsed\n"


def heat_map(size):
    return {"format": 1, "charts": [{**CHARTS[2], "labels": [str(cpu) for cpu in range(size)], "series": [
        {"name": str(row), "y": [1000 * row + column + 1 for column in range(size)]} for row in range(size)]}]}


def leaves(value, parent=None, key=None):
    """Each (container, key) of a document, containers included."""
    if parent is not None:
        yield parent, key
    if isinstance(value, (dict, list)):
        for inner in list(value) if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[inner], value, inner)


def poisoned(document):
    document = copy.deepcopy(document)
    for parent, key in leaves(document):
        is_choice = key in NAMED_CHOICES and str(parent[key]).islower()
        if isinstance(parent[key], str) and not is_choice and not parent[key].startswith("0x"):
            parent[key] += HOSTILE
    return document


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.source = path.read_bytes().decode()
        self.feed(re.sub(r"<style>.*?</style>|<script>.*?</script>", "", self.source, flags=re.S))

    def handle_starttag(self, tag, attributes):
        self.elements.append({"tag": tag, "text": "", **dict(attributes)})

    def handle_data(self, data):
        self.text += data
        if self.elements:
            self.elements[-1]["text"] += data.strip()

    def find(self, tag=None, kind=None):
        return [element for element in self.elements
                if tag in (None, element["tag"]) and kind in (None, *element.get("class", "").split())]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.path = self.folder / "page.html"

    def cpuwhy(self, *words, status=0):
        done = subprocess.run([CPUWHY, *words], cwd=self.folder, capture_output=True, text=True, errors="replace",
                              stdin=subprocess.DEVNULL)
        self.assertIn(done.returncode, status if isinstance(status, tuple) else (status,), done.stderr)
        return done

    def explain(self, document, *words, status=0):
        (self.folder / "run.json").write_text(json.dumps(document))
        return self.cpuwhy("explain", "run.json", "--html", self.path, *words, status=status)

    def page(self, document):
        self.explain(document)
        return Page(self.path)


class Option(Case):
    def test_each_command_writes_a_page_with_a_verdict(self):
        for name in "ab":
            (self.folder / name).write_text(json.dumps(stored("divider")))
        for command, *words, said in [
                ("run", "true", "true ran for"), ("stat", "true", "true ran for"), ("stat", "-x,", "true", "true ran"),
                ("diff", "a", "b", "No difference shown"), ("diff", "--markdown", "a", "b", "No difference shown"),
                ("explain", "--json", "a", "./divider ran for"), ("check", "--duration=0", "for the goal"),
                ("machine", "Topology"), ("lab", "Experiments"),
                ("list", "task-clock", "task-clock"), ("tune", "--dry-run", "for the goal")]:
            with self.subTest(command=command, words=words):
                self.path.unlink(missing_ok=True)
                self.cpuwhy(command, "--html", self.path, *words, status=(0, 1))
                page = Page(self.path)
                self.assertEqual(len(page.find("h1")), 1)
                self.assertIn(said, page.text)
                self.assertNotIn("**", page.text)

    def test_the_terminal_says_the_same_with_and_without(self):
        with_page = self.explain(stored("divider")).stdout
        self.assertEqual(with_page, self.cpuwhy("explain", "run.json").stdout)

    def test_the_name_takes_the_host(self):
        self.cpuwhy("stat", "--html", "%h-100%%.html", "true")
        self.assertEqual(os.listdir(self.folder), [f"{socket.gethostname()}-100%.html"])

    def test_a_page_that_cannot_be_written_is_refused_before_the_program_runs(self):
        done = self.cpuwhy("--html", "absent/page.html", "--", "touch", "ran", status=125)
        self.assertIn("cannot write absent/page.html", done.stderr)
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_page_never_replaces_another_of_the_commands_files(self):
        kept = json.dumps(stored("divider"))
        (self.folder / "kept").write_text(kept)
        (self.folder / "link").symlink_to("kept")
        for words in [["machine", "--save", "new", "--html", "./new"], ["machine", "--save", "kept", "--html", "link"],
                      ["explain", "kept", "--html", "kept"], ["stat", "-o", "kept", "--html", "kept", "true"]]:
            self.assertIn("--html would overwrite", self.cpuwhy(*words, status=(2, 125)).stderr)
        self.assertEqual(sorted(os.listdir(self.folder)), ["kept", "link"])
        self.assertEqual((self.folder / "kept").read_text(), kept)

    def test_a_full_disk_is_reported_and_the_report_still_printed(self):
        done = self.cpuwhy("machine", "--html", "/dev/full", "--save", "run.json", status=2)
        self.assertIn("cannot write /dev/full", done.stderr)
        self.assertIn("Processor", done.stdout)
        self.assertEqual(json.loads((self.folder / "run.json").read_text())["job"], "machine")

    def test_a_term_has_no_page(self):
        self.cpuwhy("explain", "IPC", "--html", self.path, status=2)
        self.assertFalse(self.path.exists())


class Content(Case):
    def test_it_holds_every_word_of_the_verbose_report(self):
        for name in "cache-conflict", "waiting", "false-sharing":
            words = self.explain(stored(name), "-v").stdout.replace("`", " ").split()
            text = Page(self.path).text
            self.assertEqual([word for word in words if word.strip("().,:") not in text and word != "Where:"], [])

    def test_the_verdict_and_gate_come_first_then_findings_and_notes(self):
        text = self.page(documents()["diff"]).text
        places = [text.rindex(words) for words in ["b is slower", "Failed:", "x / y", "It was noisy.", "Flame graph"]]
        self.assertEqual(places, sorted(places))

    def test_small_findings_are_folded_and_are_no_verdict(self):
        document = documents()["diff"]
        document["findings"][0]["share"] = 0.03
        page = self.page(document)
        self.assertEqual([card["tag"] for card in page.find(kind="finding")], ["details"])
        self.assertLess(page.text.index("No cause found"), page.text.index("Division"))

    def test_charts_place_their_figures_and_leave_gaps(self):
        page = self.page({"format": 1, "charts": CHARTS})
        points = [(point["cx"], point["cy"]) for point in page.find("circle")]
        self.assertEqual(points[1:3], [("50.00%", "50.00%"), ("100.00%", "0.00%")])
        self.assertEqual(page.find("path")[0]["d"].count("M"), 2)
        self.assertEqual([bar["style"] for bar in page.find(kind="bar")],
                         ["left:0.00%;width:100.00%", "left:0.00%;width:25.00%"])
        self.assertEqual([value["text"] for value in page.find(kind="value")], ["20 GB/s", "5 GB/s", "not measured"])
        self.assertEqual([(cell.get("style"), cell["text"][:2]) for cell in page.find("td") if "title" in cell],
                         [(None, "-"), ("--heat:0", "40"), ("--heat:50", "60"), (None, "-")])
        self.assertIn("estimated A chase.", page.text)

    def test_a_diffs_flame_graph_shows_what_only_one_side_ran(self):
        frames = self.page(documents()["diff"]).find("div", "frame")
        self.assertEqual([(frame["class"], frame["title"]) for frame in frames[2:]],
                         [("frame less", "gone in app: 2 s in a, not seen in b"),
                          ("frame rest", "same in app: 1 s in a, 1 s in b"),
                          ("frame blamed more", "solve in app: 1 s in a, 5 s in b")])

    def test_frames_stay_within_their_callers_whatever_they_claim(self):
        calls = tree((5, "main", 4), (2**62, "greedy", 400), (7, "late", 1), (-3, "other", 4), (0, "owing", -1))
        frames = self.page({"format": 1, "call_tree": calls}).find("div", "frame")
        self.assertEqual([[float(number) for number in re.findall(r"[\d.]+", frame["style"])] for frame in frames],
                         [[0, 1, 0], [0, .5, 1], [0, .5, 2], [.5, 0, 2], [.5, .5, 1], [.5, 0, 2]])

    def test_the_timeline_shows_threads_and_phases(self):
        document = stored("cache-conflict")
        document["profile"].update(window_s=4, bucket_s=1, start_s=0, activities=[])
        document["profile"]["loops"] = [{**document["profile"]["loops"][0], "timeline": [1, 0.5, 0, 1]}]
        self.assertEqual([(bar["x"], bar["height"]) for bar in self.page(document).find("rect")],
                         [("0.00%", "100.00%"), ("25.00%", "50.00%"), ("75.00%", "100.00%")])
        phases = [span for span in self.page(documents()["counts"]).find("span") if span.get("title") in ("A", "B")]
        self.assertEqual([span["style"] for span in phases], ["left:0.00%;width:50.00%", "left:75.00%;width:25.00%"])

    def test_the_topology_is_of_one_socket_unless_they_differ(self):
        text = self.page(documents()["machine"]).text
        for words in "Each of 2 sockets", "1 × L3, size unknown", "4 × L2, 1 MiB", "8 × thread":
            self.assertIn(words, text)
        self.assertIn("15 × thread", self.page({"format": 1, "machine": {**MACHINE, "threads": 15}}).text)

    def test_terms_are_words_and_not_parts_of_names(self):
        sentence = "Two TLBs, 5 ms on a core, false sharing in my_ipc of src/LLC/smt.c, and the TLB again."
        page = self.page({"format": 1, "machine": {}, "job": "check", "warnings": [sentence]})
        self.assertEqual([term["data-meaning"][:1] != "" for term in page.find(kind="term")], [True, True])
        self.assertRegex(page.source, r">TLBs</span>, 5 ms on a core, <span[^>]*>false sharing</span> in my_ipc")

    def test_a_programs_name_is_no_term(self):
        for name in "false-sharing", "tlb-miss", "IPC", "page_faults":
            document = {"format": 1, "job": "check", "machine": {}, "command": [f"./{name}"],
                        "warnings": [f"{name} has false sharing."]}
            marked = re.findall(r"<span class=term [^>]*>([^<]*)</span>", self.page(document).source)
            self.assertEqual((name in marked, "false sharing" in marked), (False, True), name)

    def test_it_leads_with_the_terminals_answer(self):
        lines = self.explain(with_hot_paths()).stdout.splitlines()
        page = Page(self.path)
        self.assertEqual([page.find("h1")[0]["text"], *(heading["text"] for heading in page.find("h2")[:2])],
                         [lines[0], "Where the time goes", "Causes"])
        self.assertEqual([(link["text"], link["href"]) for link in page.find("a") if "frame" in link["href"]],
                         [("hash", "#frame-6"), ("parse", "#frame-4")])

    def test_a_diff_has_a_title_headings_and_links(self):
        page = self.page(documents()["diff"])
        self.assertEqual(page.find("title")[0]["text"], "cpuwhy diff: old against new")
        self.assertEqual([link["text"] for link in page.find("a")], ["Causes", "Flame graph"])

    def test_no_two_links_look_alike(self):
        titles = [f"Bandwidth of one thread against the size of its {what}" for what in ("reads", "writes")]
        titles += ["Latency: idle", "Latency: loaded", "Same", "Same", "Other (in ns)"]
        page = self.page({"format": 1, "charts": [{**CHARTS[1], "title": title} for title in titles]})
        self.assertEqual([link["text"] for link in page.find("a")], [*titles[:4], "Same (5)", "Same (6)", "Other"])

    def test_every_heading_in_the_sources_has_a_meaning(self):
        known = set(re.findall(r"^([^#=\n]+)=", (HERE.parent / "data/page/columns.ini").read_text(), re.M))
        sources = "".join(path.read_text() for path in (HERE.parent / "src/render").rglob("*.c"))
        lists = re.findall(r'(?:table_create\w*|g_string_new)\(\s*"([^"]*\|[^"]*)"', sources)
        headings = {heading.lstrip(">").lower() for text in lists for heading in text.split("|")}
        self.assertGreater(len(headings), 60)
        self.assertEqual(headings - known - {"", "tlb"}, set(), "add these to data/page/columns.ini")

    def test_bytes_that_are_not_text_are_replaced(self):
        self.cpuwhy("stat", "--html", self.path, "true", b'\xc2"\xff<b\xe2\x80\xae\x1b')
        self.assertIn('\ufffd"\ufffd<b?', Page(self.path).text)

    def test_edited_runs_give_a_sound_page_or_a_refusal(self):
        chance = random.Random(1)
        drawn = 0
        for document in [*documents().values()] * 25:
            document = copy.deepcopy(document)
            spots = [(parent, key) for parent, key in leaves(document) if key != "format"]
            for parent, key in chance.sample(spots, 8):
                odd = {int: [0, -1, -7, 2**31], float: [0, -1, 1e308, -1e308, 1e-320, None], list: [[]]}
                if isinstance(parent, dict) or not isinstance(parent[key], (dict, str)):
                    parent[key] = chance.choice(odd.get(type(parent[key]), [parent[key]]))
            if self.explain(document, status=(0, 2)).returncode == 0:
                drawn += 1
                for element in Page(self.path).elements:
                    for name in "style", "x", "y", "cx", "cy", "d", "width", "height":
                        self.assertNotRegex(element.get(name, ""), "nan|inf")
        self.assertGreater(drawn, 50)


@host.needs("sampling")
class CallTree(Case):
    def calls(self, *command):
        self.cpuwhy("--save", "run.json", "--", *command)
        run = json.loads((self.folder / "run.json").read_text())
        return run["profile"], run["call_tree"]["nodes"]

    def test_it_holds_no_more_time_than_the_run(self):
        profile, nodes = self.calls("sh", "-c", "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done; sleep 0.3")
        total = sum(node["total"] for node in nodes if node["depth"] == 0)
        whole = profile["own_s"] + profile["kernel_s"] + profile["blocked_s"]
        self.assertTrue(0.5 * whole < total < 1.02 * whole, (total, whole))
        waits = [node for node in nodes if node["function"].startswith("[waiting: ")]
        self.assertAlmostEqual(sum(node["total"] for node in waits), profile["blocked_s"], 2)

    def callers_of_wait(self, program):
        _, nodes = self.calls(program)
        wait = max((node for node in nodes if node["function"].startswith("[waiting")), key=lambda node: node["total"])
        stack = {node["depth"]: node["function"] for node in nodes[:nodes.index(wait)]}
        callers = [stack[depth] for depth in range(wait["depth"])]
        return callers[callers.index("main"):]

    def test_a_wait_is_below_the_functions_that_asked_for_it(self):
        program = Path(CPUWHY).parent / "tests" / "tail-call"
        self.assertEqual(self.callers_of_wait(program)[:3], ["main", "rest", "usleep"])

    def test_a_call_into_a_library_leaves_no_stub_on_the_stack(self):
        subprocess.run(["cc", "-xc", "-", "-o", self.folder / "nap"], check=True,
                       input=b"int usleep(unsigned); int main(void) { return usleep(300000); }")
        self.assertEqual(self.callers_of_wait("./nap")[:2], ["main", "usleep"])


class InChromium(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, document, **how):
        self.explain(document)
        self.browser.open(self.path, **how)
        return self.browser

    def widths(self):
        whole = self.browser.each(".frames", "e.clientWidth")[0]
        return [round(width / whole, 2) for width in self.browser.each(".frame", "e.getBoundingClientRect().width")]

    def test_hostile_text_stays_text_and_fits_a_phone(self):
        for name, document in documents().items():
            with self.subTest(name):
                browser = self.open(poisoned(document), width=375)
                browser.each("details", "e.open = true")
                self.assertEqual(browser.value("[typeof pwned, document.images.length, document.scripts.length]"),
                                 ["undefined", 0, 1])
                self.assertIn(HOSTILE, browser.value("document.querySelector('main').innerText"))
                self.assertIn(HOSTILE, browser.value("document.title"))
                self.assertEqual(browser.value("document.documentElement.scrollWidth"), 375)
                self.assertEqual((browser.requests(), browser.errors()), ([self.path.as_uri()], []))

    def test_the_policy_refuses_any_other_script_and_any_load(self):
        browser = self.open(documents()["machine"])
        refused = browser.value("""new Promise(done => {
            const seen = [];
            document.onsecuritypolicyviolation = event => seen.push(event.effectiveDirective) == 2 && done(seen.sort());
            document.body.append(Object.assign(document.createElement('script'), {text: 'pwned = 1'}));
            new Image().src = 'picture.png';
            setTimeout(() => done(seen), 60000)})""")
        self.assertEqual(refused, ["img-src", "script-src-elem"])

    def test_a_click_zooms_and_the_button_zooms_out(self):
        browser = self.open(documents()["profile"])
        whole = [1, 1, .2, .1, .8, .4, .3]
        self.assertEqual(self.widths(), whole)
        browser.point_at(".frame[title^=parse]", click=True)
        self.assertEqual(self.widths(), [1, 1, 1, .5, 0, 0, 0])
        self.assertEqual(browser.each(".flame .detail"), ["parse in app: 2 s, 20.0%"])
        browser.point_at(".flame .out", click=True)
        self.assertEqual((self.widths(), browser.errors()), (whole, []))
        self.assertEqual(browser.each(":focus"), ["all"])

    def test_the_keyboard_zooms_too(self):
        browser = self.open(documents()["profile"])
        self.assertEqual(browser.each(".frame[tabindex='0']", "(e.focus(), e.textContent)"), ["all"])
        browser.press("ArrowDown", "ArrowDown", "ArrowLeft", "ArrowRight", "Enter")
        self.assertEqual(browser.each(":focus"), ["solve"])
        self.assertEqual(self.widths()[2:6], [0, 0, 1, .5])
        browser.press("Escape")
        self.assertEqual(self.widths()[2], .2)

    def test_search_counts_recursion_once(self):
        browser = self.open(documents()["profile"])
        browser.point_at(".flame input", click=True)
        browser.call("Input.insertText", text="HAS")
        self.assertEqual(browser.each(".match"), ["hash"] * 3)
        self.assertEqual(browser.each("output"), ["3 frames: 50.0% of the whole with callees, 50.0% without"])
        browser.call("Input.insertText", text="(*")
        self.assertEqual((browser.each("output"), browser.errors()), (["No match"], []))

    def test_search_steps_through_matches_and_survives_back(self):
        browser = self.open(documents()["profile"])
        browser.point_at(".flame input", click=True)
        browser.call("Input.insertText", text="s")
        seen = []
        for _ in range(6):
            browser.press("Enter")
            seen += browser.each(".frame.chosen", "e.title.split(',')[0]")
        self.assertEqual([title[:2] + title[-4:] for title in seen],
                         ["pa 2 s", "ha 1 s", "so 8 s", "ha 4 s", "ha 3 s", "pa 2 s"])
        browser.point_at(".flame .previous", click=True)
        said = ["5 of 5 frames: 100.0% of the whole with callees, 100.0% without"]
        self.assertEqual(browser.each("output"), said)
        (self.folder / "other.html").write_text("<p>Elsewhere")
        browser.open(self.folder / "other.html")
        browser.events.clear()
        browser.go_back()
        while not browser.seen("Page.frameNavigated"):
            browser.receive()
        browser.until("document.readyState == 'complete' && document.querySelector('.match')")
        self.assertEqual((browser.each("output"), browser.each("input", "e.value")), (said, ["s"]))

    def test_a_narrow_match_is_zoomed_to_and_named_in_sight(self):
        deep = tree(*((depth, f"f{depth}", 1000) for depth in range(80)), (80, "rare", 1), (81, "needle", 1))
        browser = self.open({**documents()["profile"], "call_tree": deep})
        in_sight = "(box => box.top >= 0 && box.bottom <= innerHeight && box.width > 50)(e.getBoundingClientRect())"
        browser.point_at(".frame", click=True)
        self.assertEqual(browser.each(".flame .detail", in_sight), [True])
        browser.point_at(".flame input", click=True)
        browser.call("Input.insertText", text="needle")
        browser.press("Enter")
        self.assertEqual(browser.each(".frame.chosen, .flame .detail", f"[e.textContent.slice(0, 6), {in_sight}]"),
                         [["needle", True]] * 2)

    def test_a_hot_path_opens_its_place_in_the_flame_graph(self):
        browser = self.open(with_hot_paths())
        for _ in range(2):
            browser.point_at("td a", click=True)
            browser.until("document.querySelector('.frame.chosen')")
            self.assertEqual(self.widths(), [1, 1, 0, 0, 0, 1, 1])
            self.assertEqual(browser.each(":focus", "[e.title, e.getBoundingClientRect().bottom < innerHeight]"),
                             [["hash in app: 6 s, 60.0%", True]])
            browser.press("Escape")
            self.assertEqual(self.widths()[2], .3)

    def test_tables_sort_by_their_figures_and_go_back(self):
        shifts = [{"where": {"function": name}, "a_s": a_s, "b_s": 1} for name,
                  a_s in [("m", .9), ("z", 2), ("a10", .00005), ("a9", 1200)]]
        document = documents()["diff"]
        document["comparison"]["functions"] = shifts
        browser = self.open(document)
        browser.each("table", "e.id = e.textContent.includes('a10') ? 'shifts' : ''")
        orders = []
        for column in 1, 1, 1, 5:
            browser.point_at(f"#shifts th:nth-child({column}) .term", click=True)
            orders.append(" ".join(browser.each("#shifts td:last-of-type")))
        browser.press("Enter")
        self.assertEqual(orders, ["a9 z m a10", "a10 m z a9", "m z a10 a9", "a9 a10 m z"])
        self.assertEqual(browser.each("#shifts td:last-of-type"), ["z", "m", "a10", "a9"])

    def each_kind_of_page(self, **how):
        (self.folder / "paste").write_text(top_down())
        for path in [self.folder / "paste", HERE / "runs/false-sharing.json", HERE / "formats/off-cpu-1.data",
                     *(HERE / f"formats/{kind}-1.json" for kind in "mem diff lab machine check report stat".split())]:
            self.cpuwhy("explain", path, "--html", self.path)
            self.browser.open(self.path, **how)
            self.browser.each("details", "e.open = true")
            yield self.browser

    def test_on_a_phone_no_cell_is_out_of_sight_and_each_heading_is_explained(self):
        for browser in self.each_kind_of_page(width=390):
            cells = browser.each(".table td", "[e.getBoundingClientRect().right, e.textContent]")
            self.assertEqual([text for right, text in cells if right > 390], [])
            self.assertEqual(browser.each(".table th:not(:empty):not(:has([data-meaning]))"), [])
            self.assertEqual((browser.value("document.documentElement.scrollWidth"), browser.errors()), (390, []))

    def test_on_a_phone_a_lone_line_of_figures_wraps(self):
        self.cpuwhy("explain", HERE / "formats/mem-1.json", "--html", self.path)
        self.browser.open(self.path, width=390)
        self.assertEqual(self.browser.each("main > pre", "e.scrollWidth <= e.clientWidth"), [True])

    def test_top_down_counters(self):
        (self.folder / "paste").write_text(top_down())
        self.cpuwhy("explain", "paste", "--html", self.path)
        self.browser.open(self.path)
        self.assertEqual(self.browser.each(".slices i", "Math.round(100 * e.offsetWidth / e.parentNode.offsetWidth)"),
                         [15, 5, 60, 20])
        tree_is_sortable = "e.textContent.includes('memory_bound') && e.querySelector('[aria-sort]') != null"
        self.assertIn("memory_bound", self.browser.value("document.body.innerText"))
        self.assertNotIn(True, self.browser.each("table", tree_is_sortable))

    def centres(self, selector):
        self.browser.value("document.querySelector('figure').scrollIntoView()")
        return self.browser.each(selector,
                                 "(box => [box.x + box.width / 2, box.y + box.height / 2])(e.getBoundingClientRect())")

    def test_each_of_many_points_gives_its_own_value(self):
        series = [{"name": "s", "x": list(range(1, 65)), "y": [100 + x for x in range(1, 65)]}]
        browser = self.open({"format": 1, "charts": [{**CHARTS[0], "x": {"name": "n"}, "series": series}]}, width=640)
        for number, (x, y) in enumerate(self.centres("circle"), 1):
            if number % 8:
                browser.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
            else:
                browser.tap(x, y + 9)
            self.assertEqual(browser.each(".detail"), [f"s: {100 + number} ns at {number}"])

    def test_a_large_heat_map_fits_and_answers_a_tap(self):
        browser = self.open(heat_map(128), width=390)
        centres = self.centres("td[title]")
        self.assertEqual(len(centres), 128 * 128)
        self.assertLess(max(x for x, _ in centres), 390)
        for row, column in (0, 0), (3, 127), (127, 64):
            browser.tap(*centres[128 * row + column])
            self.assertRegex(browser.each(".detail")[0], f"^{row}, {column}: ")

    def test_escape_closes_a_tip(self):
        browser = self.open(documents()["profile"])
        shown = "getComputedStyle(e, '::after').content != 'none'"
        for _ in range(2):
            browser.point_at("header b")
            browser.point_at("h3 .term")
            self.assertEqual(browser.each("h3 .term", shown), [True])
            browser.press("Escape")
            self.assertEqual(browser.each("h3 .term", shown), [False])

    def test_a_term_shows_its_meaning_on_hover_and_on_focus(self):
        for scripts in True, False:
            browser = self.open(documents()["profile"], scripts=scripts)
            meaning = "getComputedStyle(e, '::after').content"
            self.assertEqual(browser.each("h3 .term", meaning), ["none"])
            browser.point_at("h3 .term")
            self.assertIn("sets", browser.each("h3 .term", meaning)[0])
            browser.point_at("header b")
            self.assertIn("sets", browser.each("h3 .term", f"(e.focus(), {meaning})")[0])

    def test_it_reads_without_scripts_and_in_the_dark(self):
        browser = self.open(documents()["profile"], scripts=False, dark=True)
        self.assertEqual(self.widths(), [1, 1, .2, .1, .8, .4, .3])
        self.assertEqual(browser.each(".tools", "e.offsetHeight"), [0])
        paper, ink = browser.each("body", "['backgroundColor', 'color'].map(name => getComputedStyle(e)[name])")[0]
        self.assertLess(max(map(int, re.findall(r"\d+", paper))), 50)
        self.assertGreater(min(map(int, re.findall(r"\d+", ink))), 200)


if __name__ == "__main__":
    unittest.main()
