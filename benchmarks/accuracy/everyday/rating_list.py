# cause: none. Players are committed a hundred thousand at a time, and indexed at the end.
# After the fix in https://github.com/Sharly-Chess/sharly-chess/pull/265
import itertools
import random
import sqlite3
import tempfile

FEDERATIONS = ["FRA", "IND", "NOR", "USA", "UZB", "CHN"]


def published_list(count):
    rng = random.Random(1)
    for number in range(count):
        yield f"{number};player {number:x};{rng.choice(FEDERATIONS)};{int(rng.triangular(1000, 2850, 1600))}"


def parse(line):
    number, name, federation, rating = line.split(";")
    return int(number), name.title(), federation, int(rating)


with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
    db = sqlite3.connect(f"{folder}/players.db")
    db.execute("CREATE TABLE player (id INTEGER PRIMARY KEY, name TEXT, federation TEXT, rating INTEGER)")
    players = map(parse, published_list(280000))
    while batch := list(itertools.islice(players, 100000)):
        with db:
            db.executemany("INSERT INTO player VALUES (?, ?, ?, ?)", batch)
    db.execute("CREATE INDEX by_federation ON player (federation, rating)")
    print(db.execute("SELECT federation, count(*), max(rating) FROM player GROUP BY 1").fetchall())
    db.close()
