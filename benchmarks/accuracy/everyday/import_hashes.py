# cause: none. Rows are committed fifty thousand at a time.
# After the fix of https://github.com/hashview/hashview/issues/363
import hashlib
import sqlite3
import tempfile

with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
    database = sqlite3.connect(f"{folder}/hashes.db")
    database.execute("create table hashes (id integer primary key, kind integer, digest blob)")
    for start in range(0, 200000, 50000):
        rows = []
        for n in range(start, start + 50000):
            name = f"host{n % 997}/account{n}".title().encode("utf-16-le")
            rows.append((n, sum(name) % 5, hashlib.sha256(name).digest()[:6]))
        with database:
            database.executemany("insert into hashes values (?, ?, ?)", rows)
    print(database.execute("select kind, count(*), hex(min(digest)) from hashes group by kind").fetchall())
    database.close()
