# cause: regex. Lazy wildcards try every way of splitting a line that does not match; fixed, fields without commas.
# After https://github.com/DigitalRuby/IPBan/issues/87
import re
import sys
from collections import Counter

if sys.argv[1:] == ["fixed"]:
    FAILURE = re.compile(r"[^,]*,[^,]*,[^,]*,(?P<address>[^,]+),(?P<user>[^,]+),.*LoginRefused")
else:
    FAILURE = re.compile(r".*?,.*?,.*?,(?P<address>.+?),(?P<user>.+?),.*?LoginRefused")


def mail_log(count):
    for n in range(count):
        result = "LoginRefused" if n % 23 == 0 else "Completed"
        yield (f"2024-03-09T10:{n // 60 % 60:02}:{n % 60:02}Z,{n:08X},imap,192.0.2.{n % 41},user{n % 300},"
               f"{n % 97},{n * 7 % 900},{n * 13 % 5000},login,tls1.3,mbx{n % 4},{result}")


def offenders(lines):
    failures = Counter()
    for line in lines:
        found = FAILURE.match(line)  # HERE
        if found:
            failures[found["address"]] += 1
    return failures


for address, count in offenders(mail_log(12000)).most_common(5):
    print(address, count)
