# cause: none. Contacts are parsed, inserted and committed fifty thousand at a time.
# After the fix of https://github.com/ctjacobs/pyqso/issues/29
import itertools
import sqlite3
import tempfile

BANDS = ["80m", "40m", "20m", "15m", "10m"]


def exported_lines(count):
    for n in range(count):
        yield f"call=K{n % 10}X{n * 31 % 4093:03X};band={BANDS[n * n % 7 % 5]};minute={n * 3};report={51 + n % 9}"


def parse(line):
    fields = dict(field.split("=") for field in line.split(";"))
    return fields["call"], fields["band"], int(fields["minute"]), int(fields["report"])


def import_contacts(db, lines):
    contacts = map(parse, lines)
    while batch := list(itertools.islice(contacts, 50000)):
        with db:
            db.executemany("INSERT INTO contacts VALUES (?, ?, ?, ?)", batch)


with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
    db = sqlite3.connect(f"{folder}/logbook.db")
    db.execute("CREATE TABLE contacts (call TEXT, band TEXT, minute INTEGER, report INTEGER)")
    import_contacts(db, exported_lines(250000))
    print(db.execute("SELECT band, count(DISTINCT call) FROM contacts GROUP BY band").fetchall())
    db.close()
