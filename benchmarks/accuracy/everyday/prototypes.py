# cause: regex. Overlapping alternatives backtrack over every blank of a definition; fixed, a character class.
# After https://github.com/dawnbeen/c_formatter_42/pull/64
import re
import sys

ARGUMENTS = r"[^)]*" if sys.argv[1:] == ["fixed"] else r"(?:.|\s)*?"
PROTOTYPE = re.compile(rf"(\w+)\s+(\w+)\({ARGUMENTS}\);")


def align(line):
    match = PROTOTYPE.match(line)  # HERE
    if not match:
        return line.rstrip()
    return match[1].ljust(12) + line[match.start(2):]


def source():
    for n in range(520):
        arguments = ", ".join(f"const int a{i}" for i in range(2 + n % 4))
        yield f"int step_{n}({arguments});"
        yield f"int step_{n}({arguments}) {{"
        for i in range(40):
            yield f"    total += a0 * {i};  "
        yield "}"


formatted = "\n".join(align(line).replace("    ", "\t") for line in source())
print(len(formatted), formatted.count("\t"))
