#!/usr/bin/env python3
"""Writes the files of data/ as a C table, so that the binary needs nothing beside it: embed.py OUT ROOT FILE..."""
import sys
from pathlib import Path


def main() -> None:
    output, root, *files = (Path(word).resolve() for word in sys.argv[1:])
    lines = ['#include "base/data.h"', "const DataFile data_files[] = {"]
    for file in files:
        text = "".join(f"\\{byte:03o}" for byte in file.read_bytes())
        lines.append(f'{{"{file.relative_to(root)}", "{text}"}},')
    output.write_text("\n".join([*lines, "{0}};", ""]))


main()
