# cause: regex. The pattern for trailing blanks is tried from every blank of the padding inside a line; fixed, rstrip.
# After https://github.com/openpgpjs/openpgpjs/pull/848
import hashlib
import re
import sys

FIXED = sys.argv[1:] == ["fixed"]
TRAILING_BLANKS = re.compile(r"[ \t]+$", re.MULTILINE)


def statement(account):
    """A fixed-width export, whose wide memo field is mostly padding."""
    lines = []
    for item in range(60):
        memo = f"transfer {account}-{item}"
        lines.append(f"{item:04} {memo:<500}{(account * 31 + item * 977) % 50000 / 100:<12.2f}")
    return "\n".join(lines)


def canonical(text):
    if FIXED:
        return "\n".join(line.rstrip(" \t") for line in text.split("\n"))
    return TRAILING_BLANKS.sub("", text)  # HERE


def main():
    digest = hashlib.sha256()
    for account in range(40):
        digest.update(canonical(statement(account)).encode())
    print(digest.hexdigest())


main()
