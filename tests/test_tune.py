"""cpuwhy tune: whatever happens, every file goes back. Only copies are ever changed."""
import json
import os
import resource
import shutil
import signal
import subprocess
import unittest

import host
from fake_machine import CPU, MachineTest, cpuwhy

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
JOURNAL = "run/cpuwhy/tune.json"


def governor(cpu):
    return f"{CPU}/cpu{cpu}/cpufreq/scaling_governor"


class Tune(MachineTest):
    def setUp(self):
        self.machine = self.server().write_each_cpu("cpufreq/scaling_governor", "powersave").write({
            f"{CPU}/intel_pstate/no_turbo": 0, "proc/sys/kernel/nmi_watchdog": 1,
            "sys/kernel/mm/transparent_hugepage/enabled": "[always] madvise never",
            "proc/irq/9/smp_affinity": "ff", "proc/irq/10/smp_affinity": "01", "proc/irq/11/smp_affinity": "04"})
        self.root = self.machine.root
        self.before = self.machine.contents()

    def tune(self, *words, **options):
        return cpuwhy("tune", "--sysroot", self.root, *words, **options)

    def assert_restored(self):
        self.assertEqual(self.machine.contents(), self.before)

    def changed_while_running(self, *words):
        copy = self.scratch() / "copy"
        self.assertEqual(self.tune(*words, "--", "cp", "-r", self.root, copy).returncode, 0)
        self.assert_restored()
        return {name: (copy / name).read_text().strip() for name, text in self.before.items()
                if (copy / name).read_bytes() != text}

    def start(self, *words):
        """A tune whose program has started, and ends when its input does."""
        process = subprocess.Popen([os.environ["CPUWHY"], "tune", "--sysroot", self.root, *words,
                                    "sh", "-c", "echo; exec cat"],
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                   start_new_session=True, preexec_fn=self.default_signals)
        self.addCleanup(process.__exit__, None, None, None)
        process.stdout.readline()
        self.assertEqual((self.root / governor(0)).read_text(), "performance\n")
        return process

    @staticmethod
    def default_signals():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
            signal.signal(number, signal.SIG_DFL)

    def unprivileged(self, *words):
        """Runs a copy of cpuwhy that file permissions bind."""
        folder = self.scratch()
        folder.chmod(0o755)
        return subprocess.run([shutil.copy(os.environ["CPUWHY"], folder), "tune", *words], capture_output=True,
                              text=True, cwd=folder,
                              **({"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}))

    def give_away(self):
        for path in [self.root, *self.root.rglob("*")] if IS_ROOT else []:
            os.chown(path, NOBODY, NOBODY)

    def test_repeatable(self):
        self.assertEqual(self.changed_while_running(), {
            **{governor(cpu): "performance" for cpu in range(8)},
            **{f"{CPU}/cpu{cpu}/online": "0" for cpu in (5, 6, 7)},
            f"{CPU}/intel_pstate/no_turbo": "1", "proc/sys/kernel/nmi_watchdog": "0",
            "proc/irq/9/smp_affinity": "11", "proc/irq/11/smp_affinity": "11"})

    def test_throughput_keeps_every_cpu(self):
        self.assertEqual(self.changed_while_running("--for", "throughput"),
                         {governor(cpu): "performance" for cpu in range(8)})

    def test_latency_never_leaves_only_polling(self):
        self.machine.write({f"{CPU}/cpu2/cpuidle/state{state}/disable": 1 for state in (1, 2)})
        self.before = self.machine.contents()
        changed = self.changed_while_running("--for", "latency", "--cpus", "2, 6")
        self.assertEqual({name: value for name, value in changed.items() if "cpu2/cpuidle" in name},
                         {f"{CPU}/cpu2/cpuidle/state{state}/disable": value
                          for state, value in ((1, "0"), (3, "1"), (4, "1"))})
        self.assertEqual(changed["sys/kernel/mm/transparent_hugepage/enabled"], "madvise")
        self.assertNotIn(f"{CPU}/cpu6/online", changed)

    def test_deep_states_stay_if_c1_cannot_be_enabled(self):
        self.machine.write({f"{CPU}/cpu2/cpuidle/state{state}/disable": 1 for state in (1, 2)})
        self.give_away()
        (self.root / CPU / "cpu2/cpuidle/state1/disable").chmod(0o444)
        done = self.unprivileged("--sysroot", self.root, "--for", "latency", "cat",
                                 self.root / CPU / "cpu2/cpuidle/state4/disable")
        self.assertEqual(done.stdout, "0\n")

    def test_the_programs_status_is_passed_on(self):
        for words, code in (["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -9 $$"], -9), (["/no/such"], 127):
            self.assertEqual(self.tune(*words).returncode, code)
            self.assert_restored()

    def test_signals(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1:
            for send in os.kill, os.killpg:
                process = self.start()
                send(process.pid, number)
                self.assertEqual(process.wait(), -number)
                self.assert_restored()

    def test_a_signal_that_is_not_relayed(self):
        process = self.start()
        os.killpg(process.pid, signal.SIGXCPU)
        self.assertEqual(process.wait(), -signal.SIGXCPU)
        self.assert_restored()

    def test_a_write_that_fails_halfway(self):
        self.give_away()
        (self.root / governor(4)).chmod(0o444)
        done = self.unprivileged("--sysroot", self.root, "cat", self.root / governor(3), self.root / governor(4))
        self.assertEqual((done.returncode, done.stdout), (0, "performance\npowersave\n"))
        self.assertIn("not changed: Permission denied", done.stderr)
        self.assert_restored()

    def test_nothing_changes_without_a_journal(self):
        done = self.tune("echo", "ran", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertEqual((done.returncode, done.stdout), (125, ""))
        self.assert_restored()

    def test_a_failed_restore_is_told_and_can_be_retried(self):
        self.give_away()
        done = self.unprivileged("--sysroot", self.root, "chmod", "444", self.root / governor(4))
        self.assertEqual(done.returncode, 125)
        self.assertRegex(done.stderr, "NOT PUT BACK.*cpu4")
        self.assertEqual((self.root / governor(3)).read_text(), "powersave\n")
        (self.root / governor(4)).chmod(0o644)
        self.assertEqual(self.unprivileged("--sysroot", self.root, "--reset").returncode, 0)
        self.assert_restored()

    def test_reset_after_kill(self):
        process = self.start()
        process.kill()
        process.wait()
        self.assertIn("tune --reset", self.tune("true").stderr)
        self.assertEqual(self.tune("--reset", "--dry-run").returncode, 0)
        self.assertNotEqual(self.machine.contents(), self.before)
        self.assertEqual(self.tune("--reset").returncode, 0)
        self.assert_restored()
        self.assertIn("Nothing to put back", self.tune("--reset").stderr)

    def test_every_report_tells_of_a_killed_tune(self):
        def is_told():
            told = "still tuned" in cpuwhy("machine", "--sysroot", self.root).stderr
            self.assertEqual("still tuned" in str(self.machine.ask("check")[1]["warnings"]), told)
            return told
        process = self.start()
        self.assertFalse(is_told())
        process.kill()
        process.wait()
        self.assertTrue(is_told())
        self.root.chmod(0o755)
        self.assertIn("still tuned", self.unprivileged("--sysroot", self.root, "--dry-run").stderr)
        self.assertNotIn("still tuned", self.tune("--reset").stderr)
        self.assertFalse(is_told())

    def write_thread(self, tid, cpus, started=100, flags=0):
        self.machine.write({f"proc/20/task/{tid}/status": f"Cpus_allowed_list:\t{cpus}",
                            f"proc/20/task/{tid}/stat": f"{tid} (a) b) S 1 1 1 0 -1 {flags}{' 0' * 12} {started} 0"})

    def test_which_threads_get_their_cpus_back(self):
        pushed_off, reset_with_cpuset, moved_itself, _untouched, id_reused, of_kernel = range(21, 27)
        for killed in False, True:
            for tid, cpus in zip(range(21, 26), (5, 1, 1, 6, 5)):
                self.write_thread(tid, cpus)
            self.write_thread(of_kernel, 5, flags=0x200000)
            process = self.start("--save", self.scratch() / "run.json")
            self.write_thread(pushed_off, "0-4")
            self.write_thread(reset_with_cpuset, "0-7")
            self.write_thread(moved_itself, 2)
            self.write_thread(id_reused, "0-7", started=200)
            self.write_thread(of_kernel, "0-7", flags=0x200000)
            if killed:
                process.kill()
            process.communicate()
            saved = process.args[process.args.index("--save") + 1]
            run = json.loads(self.tune("--reset", "--json").stderr if killed else saved.read_text())
            self.assertEqual({change["path"]: change["before"] for change in run["machine"]["changes"]
                              if "/task/" in (change["path"] or "")},
                             {f"/proc/20/task/{pushed_off}": "5", f"/proc/20/task/{reset_with_cpuset}": "1"})

    def test_a_second_tune_is_refused(self):
        process = self.start()
        for words in ["echo", "ran"], ["--reset"]:
            done = self.tune(*words)
            self.assertEqual((done.returncode, done.stdout), (125, ""))
            self.assertIn("another cpuwhy tune", done.stderr)
        process.communicate()
        self.assert_restored()

    def test_a_damaged_journal_is_kept_and_not_obeyed(self):
        elsewhere = json.dumps({"changes": [{"setting": "x", "path": "/etc/motd", "before": "a", "after": "b"}]})
        for text in "{", elsewhere:
            self.machine.write({JOURNAL: text, "etc/motd": "hello"})
            (self.root / JOURNAL).parent.chmod(0o700)
            before = self.machine.contents()
            self.assertIn("damaged", self.tune("--reset").stderr)
            self.assertEqual(self.machine.contents(), before)

    def test_links_out_of_the_copy_are_not_followed(self):
        outside = self.scratch() / "governor"
        outside.write_text("powersave\n")
        (self.root / governor(1)).unlink()
        (self.root / governor(1)).symlink_to(outside)
        self.assertEqual(self.tune("cat", outside).stdout, "powersave\n")

    def test_old_cpusets_keep_their_cpus(self):
        self.machine.write({"proc/self/cgroup": "3:cpuset:/", "sys/fs/cgroup/cpuset/docker/tasks": 1})
        self.before = self.machine.contents()
        self.assertNotIn(f"{CPU}/cpu5/online", self.changed_while_running())

    def test_dry_run(self):
        done = self.tune("--dry-run", "echo", "ran")
        self.assertEqual((done.returncode, done.stdout), (0, ""))
        self.assertRegex(done.stderr, "Frequency governor +powersave -> performance +would change +8 files")
        self.assert_restored()

    def test_bad_usage(self):
        for words in [], ["--reset", "true"], *(["--cpus", cpus, "true"] for cpus in ("8", "3-1", "1,x", "", "1 2")):
            self.assertEqual(self.tune(*words).returncode, 125, words)
        self.assert_restored()

    @host.needs("another_user")
    def test_the_program_runs_as_the_invoking_user(self):
        done = self.tune("sh", "-c", "id -u; id -G", env={**os.environ, "SUDO_UID": "54321", "SUDO_GID": "54322"})
        self.assertEqual(done.stdout, "54321\n54322\n")
        done = self.tune("id", env={**os.environ, "SUDO_UID": "someone"})
        self.assertEqual((done.returncode, done.stdout), (125, ""))

    def test_without_root_it_only_pins(self):
        cpu = max(os.sched_getaffinity(0))
        done = self.unprivileged("--json", "--cpus", str(cpu), "grep", "Cpus_allowed_list", "/proc/self/status")
        self.assertEqual(done.stdout.split(), ["Cpus_allowed_list:", str(cpu)])
        for change in json.loads(done.stderr)["machine"]["changes"]:
            self.assertEqual(change["state"], "skipped" if change["path"] else "made")


if __name__ == "__main__":
    unittest.main()
