# cause: none. A pattern is compiled once and matches each line at its first try.
# After the fix of https://github.com/18F/2015-foia-hub/pull/707
import collections
import datetime
import re
import statistics

REFERENCE = re.compile(r"([A-Z]+)-(\d+) ")
AGENCIES = ["PARKS", "ROADS", "WATER", "HEALTH"]


def register():
    start = datetime.date(2015, 1, 1)
    for n in range(220000):
        opened = start + datetime.timedelta(n % 700)
        yield f"{AGENCIES[n % 4]}-{n} {opened} {opened + datetime.timedelta(n * n % 97)}"


ages = collections.defaultdict(list)
for line in register():
    match = REFERENCE.match(line)
    opened, closed = map(datetime.date.fromisoformat, line[match.end():].split())
    ages[match[1]].append((closed - opened).days)
for agency, days in ages.items():
    print(agency, statistics.median(days), max(days))
