"""check_skips.py BUILD...: lists the skips of meson's last test runs, and fails unless tests/host.py explains them."""
import json
import re
import sys
from pathlib import Path

from host import LACKS

unexpected = 0
for build in sys.argv[1:]:
    for result in map(json.loads, Path(build, "meson-logs/testlog.json").read_text().splitlines()):
        skips = re.findall(r"^ok \d+ (.*?) *# SKIP *(.*)", result["stdout"], re.MULTILINE)
        for name, reason in skips or [("all", "no reason")] * (result["result"] == "SKIP"):
            is_expected = reason.startswith(LACKS)
            unexpected += not is_expected
            print(f"{'Skipped' if is_expected else 'UNEXPECTED SKIP'}: {build}, {result['name']}, {name}: {reason}")
sys.exit(unexpected > 0)
