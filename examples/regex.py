"""cause: regex. A pattern for names can split a word in any way, and tries them all on a name that ends badly. The fix
leaves one way. The healthy form spends as long matching, with the fixed pattern and far more text."""
import re
import sys

NAMES = ["Ada King", "Wolfeschlegel Steinhaus!", "Grace Brewster Hopper"]


def slow() -> int:
    valid = 0
    for name in NAMES * 4:
        valid += bool(re.match(r"^(\w+ ?)+$", name))  # HERE
    return valid


def count_valid(names: list[str]) -> int:
    valid = 0
    for name in names:
        valid += bool(re.match(r"^\w[\w ]*$", name))
    return valid


def fixed() -> int:
    return count_valid(NAMES * 4)


def healthy() -> int:
    return count_valid(["Grace Brewster Hopper " * 200] * 30000)


print({"slow": slow, "fixed": fixed, "healthy": healthy}[sys.argv[1] if sys.argv[1:] else "slow"]())
