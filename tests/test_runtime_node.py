"""JavaScript frames from a real node, with perf events and with ptrace alone. NODE names another one to try.

Each scene spends nearly all of its time on one line, so the tests ask only which line leads, and what calls what.
"""
import functools
import http.client
import os
import subprocess
import time
import unittest

import host
import walks_case
from walks_case import CPUWHY, PATIENCE_S, TESTS, Walks

NODE = os.environ.get("NODE", "node")
SCENES = TESTS / "runtimes/node/scenes.js"
marked = functools.partial(walks_case.marked, SCENES)


def if_known(flag):
    return [flag] * host.succeeds(NODE, flag, "-e", "")


def stacks(run):
    """Each path from a root of the call tree."""
    path = []
    for node in run["call_tree"]["nodes"]:
        path[node["depth"]:] = [node["function"]]
        yield list(path)


def has_in_order(stack, names):
    rest = iter(stack)
    return all(name in rest for name in names)


class Scenes(Walks):
    def start(self, *words, **options):
        return super().start(*words, program=CPUWHY, **options)

    def finish(self, process, **options):
        super().finish(process, **options)
        return self.saved()

    def play(self, scene, *flags):
        return self.finish(self.start("--", NODE, *flags, SCENES, scene))

    def assert_leads(self, run, mark):
        where = run["profile"]["lines"][0]["where"]
        self.assertEqual((where["file"], where["line"]), (str(SCENES), marked(mark)))

    def assert_calls(self, run, *names):
        self.assertTrue(any(has_in_order(stack, names) for stack in stacks(run)),
                        f"no stack has {names}; the functions are {sorted({stack[-1] for stack in stacks(run)})}")

    def test_optimised_and_inlined(self):
        run = self.play("compute")
        self.assert_leads(run, "mix")
        self.assert_calls(run, "(top level)", "compute", "repeat", "total", "mix")

    def test_interpreted(self):
        run = self.play("build", "--no-opt", *if_known("--no-maglev"), "--no-sparkplug")
        self.assert_leads(run, "build")
        self.assert_calls(run, "(top level)", "repeat", "build")

    def test_baseline(self):
        self.assert_leads(self.play("compute", "--no-opt", *if_known("--no-maglev"), "--always-sparkplug"), "mix")

    def test_without_turbofan(self):
        """Maglev's code, where node was built with it."""
        run = self.play("compute", "--no-opt", *if_known("--maglev"))
        self.assert_leads(run, "mix")
        self.assert_calls(run, "repeat", "total", "mix")

    def test_builtin(self):
        run = self.play("search")
        self.assert_leads(run, "search")
        self.assert_calls(run, "search", "holds", "Array.prototype.includes")

    def test_regular_expression(self):
        run = self.play("match")
        self.assert_leads(run, "match")
        self.assert_calls(run, f"(anonymous:{marked('match')})", "String.prototype.replace", "RegExp code")

    def test_builtin_in_cpp(self):
        run = self.play("parse")
        self.assert_leads(run, "parse")
        self.assert_calls(run, "parse", "JSON.parse", "v8::internal::Builtin_JsonParse")

    def test_collection_keeps_its_caller(self):
        run = self.play("collect", "--expose-gc")
        self.assert_calls(run, "collect", "repeat", "v8::internal::Heap::CollectGarbage")

    def test_worker_thread(self):
        self.assert_leads(self.play("worker"), "mix")

    def test_module_that_calls_a_package(self):
        app = self.folder.resolve() / "my app"
        (app / "node_modules/slow").mkdir(parents=True)
        (app / "node_modules/slow/index.js").write_text(
            "exports.spin = function spin() { while (process.cpuUsage().user < 7e5) for (let i = 0; i < 1e6; i++); }")
        (app / "é.mjs").write_text("\ufeff// λ 😀\r\nimport slow from 'slow';\r\nawait null;\r\nslow.spin();\r\n")
        run = self.finish(self.start("--", NODE, app / "é.mjs"))
        where = run["profile"]["lines"][0]["where"]
        self.assertEqual((where["file"], where["line"]), (str(app / "é.mjs"), 4))
        self.assert_calls(run, "(top level)", "spin")

    def test_blocked(self):
        process = self.start("--", NODE, "-e", f"console.log('ready'); process.argv[2] = 'block'; require('{SCENES}')",
                             stdin=subprocess.PIPE)
        process.stdout.readline()
        time.sleep(1.5)
        places = [activity["where"] or {} for activity in self.finish(process, input="x")["profile"]["activities"]]
        self.assertIn((str(SCENES), marked("block")), [(where.get("file"), where.get("line")) for where in places])

    @host.needs("ptrace_of_others")
    def test_running_server(self):
        with subprocess.Popen([NODE, SCENES, "serve"], stdout=subprocess.PIPE) as server:
            try:
                client = http.client.HTTPConnection("127.0.0.1", int(server.stdout.readline()), timeout=PATIENCE_S)
                before = self.ask(client)
                process = self.start("-p", str(server.pid), "--duration", "1.5s")
                while process.poll() is None:
                    self.assertEqual(self.ask(client), before)
                run = self.finish(process)
                self.assertEqual(self.ask(client), before)
                client.close()
            finally:
                server.kill()
        self.assert_leads(run, "mix")
        self.assert_calls(run, "handle", "total", "mix")

    @staticmethod
    def ask(client):
        client.request("GET", "/")
        return client.getresponse().read()


@host.needs_program(NODE)
@host.needs("perf_events", "ptrace")
class WithPerf(Scenes, unittest.TestCase):
    pass


@host.needs_program(NODE)
@host.needs("ptrace")
class WithPtrace(Scenes, unittest.TestCase):
    perf = False


if __name__ == "__main__":
    unittest.main()
