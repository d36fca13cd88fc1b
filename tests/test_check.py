"""cpuwhy check: settings by goal, and idle CPUs that poll beside SMT."""
import json
import subprocess
import unittest

from fake_machine import CPU, MachineTest, cpuwhy

GOALS = "repeatable", "latency", "throughput"


def blamed(server, goal="repeatable"):
    return [finding["title"] for finding in server.ask("check", "--for", goal)[1]["findings"]]


class Polling(MachineTest):
    def pair(self, **options):
        healthy = self.server(**options).set_libc("2.27", "aaaa")
        polling = self.server(**options).set_libc("2.31", "bbbb").set_latency_limit(1).set_idle_time(POLL=9000, C6=20)
        return healthy, polling

    def explanation(self, server):
        code, run = server.ask("check")
        self.assertEqual((code, [finding["cause"] for finding in run["findings"]]), (1, ["smt-contention"]))
        return " ".join(run["findings"][0]["evidence"]), run["findings"][0]["advice"]

    def test_only_the_polling_server_is_blamed(self):
        healthy, polling = self.pair()
        code, run = healthy.ask("check")
        self.assertEqual((code, run["findings"]), (0, []))
        evidence, advice = self.explanation(polling)
        self.assertIn("(/dev/cpu_dma_latency) is 1 us", evidence)
        self.assertIn("C1, with its exit latency of 2 us", evidence)
        self.assertIn("100% of the idle time was spent in POLL", evidence)
        self.assertIn("2 us or more", advice)

    def test_every_goal_minds_it(self):
        polling = self.server().set_latency_limit(1)
        for goal in GOALS:
            self.assertEqual(blamed(polling, goal)[0], "Idle CPUs poll, and SMT is on")

    def test_without_smt_neither_is_blamed(self):
        for server in self.pair(smt=False):
            code, run = server.ask("check")
            self.assertEqual((code, run["findings"]), (0, []))

    def test_a_limit_that_allows_c1_is_fine(self):
        self.assertEqual(blamed(self.server().set_latency_limit(2)), [])

    def test_a_limit_saved_as_text(self):
        self.assertIn("is 1 us", self.explanation(self.server().write({"dev/cpu_dma_latency": 1}))[0])
        self.assertEqual(blamed(self.server().write({"dev/cpu_dma_latency": 100})), [])

    def test_limits_of_single_cpus(self):
        name = "power/pm_qos_resume_latency_us"
        self.assertEqual(blamed(self.server().write_each_cpu(name, 0)), [])
        for value in "n/a", 1:
            server = self.server().write_each_cpu(name, 0).write({f"{CPU}/cpu5/{name}": value})
            evidence, advice = self.explanation(server)
            self.assertIn("pm_qos_resume_latency_us", evidence)
            self.assertIn("echo 2 | sudo tee", advice)

    def test_boot_option(self):
        self.assertIn("idle=poll", self.explanation(self.server().write({"proc/cmdline": "ro idle=poll"}))[1])
        self.assertEqual(blamed(self.server().write({"proc/cmdline": "cpuidle=poll -- idle=poll"})), [])

    def test_disabled_states(self):
        server = self.server().write({f"{CPU}/cpu6/cpuidle/state{state}/disable": 1 for state in (1, 2, 3)})
        self.assertEqual(blamed(server), [])
        evidence, advice = self.explanation(server.write({f"{CPU}/cpu6/cpuidle/state4/disable": 1}))
        self.assertIn("On CPUs 6 ", evidence)
        self.assertIn("state1/disable", advice)

    def test_a_limit_below_the_first_enabled_state(self):
        server = self.server().set_latency_limit(5).write_each_cpu("cpuidle/state1/disable", 1)
        self.assertIn("C1E", self.explanation(server)[0])

    def test_tuned_counts_only_when_the_device_cannot_be_read(self):
        server = self.server().write({"etc/tuned/active_profile": "mine",
                                      "etc/tuned/mine/tuned.conf": "[main]\ninclude=fast",
                                      "usr/lib/tuned/fast/tuned.conf": "[main]\ninclude=mine\n[cpu]\nforce_latency=1"})
        self.assertEqual(blamed(server), [])
        (server.root / "dev/cpu_dma_latency").unlink()
        self.assertIn("force_latency=2 under [cpu] in the tuned profile mine", self.explanation(server)[1])

    def test_residency_alone(self):
        self.assertIn("90% of the idle time", self.explanation(self.server().set_idle_time(POLL=9, C1=1))[0])


class Settings(MachineTest):
    def test_goals_disagree_on_turbo(self):
        server = self.server()
        self.assertEqual([blamed(server, goal) for goal in ("repeatable", "throughput")], [[], ["Turbo: off"]])
        server.write({f"{CPU}/intel_pstate/no_turbo": 0})
        self.assertEqual([blamed(server, goal) for goal in ("repeatable", "throughput")], [["Turbo: on"], []])

    def test_the_fixes_work(self):
        server = self.server().write({f"{CPU}/cpu3/cpufreq/scaling_governor": "powersave", f"{CPU}/cpufreq/boost": 1})
        (server.root / CPU / "intel_pstate/no_turbo").unlink()
        findings = server.ask("check")[1]["findings"]
        self.assertEqual([(finding["cause"], finding["title"]) for finding in findings],
                         [("frequency", "Frequency governor: performance | powersave"), ("frequency", "Turbo: on")])
        for finding in findings:
            self.assertIn("| sudo tee /sys/", finding["advice"])
            subprocess.run(finding["advice"].replace("sudo tee /", "tee "), shell=True, cwd=server.root, check=True,
                           stdout=subprocess.DEVNULL)
        self.assertEqual(blamed(server), [])

    def test_a_capped_clock_but_not_one_without_turbo(self):
        server = self.server().write({f"{CPU}/intel_pstate/no_turbo": 0})
        server.write_each_cpu("cpufreq/cpuinfo_max_freq", 3600000).write_each_cpu("cpufreq/scaling_max_freq", 2200000)
        self.assertEqual(blamed(server, "throughput"), [])
        server.write_each_cpu("cpufreq/scaling_max_freq", 1200000)
        self.assertEqual(blamed(server, "throughput"), ["Clock cap: 1200 MHz"])

    def test_battery(self):
        supplies = "sys/class/power_supply"
        server = self.server().write({f"{supplies}/AC/type": "Mains", f"{supplies}/AC/online": 0,
                                      f"{supplies}/mouse/type": "Battery", f"{supplies}/mouse/online": 1})
        self.assertEqual(blamed(server), ["Power source: battery"])
        self.assertEqual(blamed(server.write({f"{supplies}/AC/online": 1})), [])

    def test_a_minor_setting_fails_nothing(self):
        code, run = self.server().write({"proc/sys/kernel/nmi_watchdog": 1}).ask("check")
        watchdog = run["machine"]["settings"]["nmi-watchdog"]
        self.assertEqual((code, watchdog["verdict"], watchdog["fix"]),
                         (0, "improvable", "echo 0 | sudo tee /proc/sys/kernel/nmi_watchdog"))

    def test_what_a_vm_hides_is_never_ok(self):
        server = self.server(smt=False)
        names = "smt", "governor", "turbo", "energy-bias", "nmi-watchdog"
        settings = server.ask("check")[1]["machine"]["settings"]
        self.assertEqual([settings[name]["verdict"] for name in names], ["ok", "ok", "ok", "absent", "ok"])
        cpuinfo = server.root / "proc/cpuinfo"
        cpuinfo.write_text(cpuinfo.read_text().replace("monitor", "hypervisor"))
        settings = server.ask("check")[1]["machine"]["settings"]
        self.assertEqual([settings[name]["verdict"] for name in names], ["hidden"] * 4 + ["ok"])
        self.assertIn("hidden by the host", cpuwhy("check", "-v", "--sysroot", server.root).stdout)

    def test_bad_usage(self):
        for words in ["--for", "speed"], ["--duration", "soon"], ["latency"]:
            done = cpuwhy("check", *words)
            self.assertEqual((done.returncode, done.stdout), (2, ""))


class ThisMachine(unittest.TestCase):
    def test_it_measures(self):
        done = cpuwhy("check", "--json", "--duration", "100ms")
        run = json.loads(done.stdout)
        trial = run["machine"]["trial"]
        self.assertEqual(done.returncode, 1 if run["findings"] else 0)
        self.assertTrue(0 < trial["clock_low_hz"] <= trial["clock_hz"] <= trial["clock_high_hz"])
        self.assertTrue(0 <= trial["interrupted_s"] <= trial["watched_s"] <= run["machine"]["during"]["seconds"])


if __name__ == "__main__":
    unittest.main()
