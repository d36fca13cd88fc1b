"""tap.py SCRIPT: runs a test script, and tells meson of each of its tests and skips in the Test Anything Protocol."""
import os
import runpy
import sys
import unittest

tap = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
lines = []


class Result(unittest.TextTestResult):
    def addSuccess(self, test):
        super().addSuccess(test)
        lines.append(("ok", test.id()))

    def addSkip(self, test, reason):
        super().addSkip(test, reason)
        lines.append(("ok", f"{test.id()} # SKIP {reason}"))

    def stopTestRun(self):
        lines.extend(("not ok", test.id()) for test, _ in self.errors + self.failures)


unittest.TextTestRunner.resultclass = Result
del sys.argv[0]
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
    sys.exit(f"{sys.argv[0]} ran no test")
except SystemExit as ending:
    for number, (verdict, name) in enumerate(lines or [("not ok" if ending.code else "ok", "the script")], 1):
        print(verdict, number, *name.split(), file=tap)
    print(f"1..{number}", file=tap, flush=True)
    raise
