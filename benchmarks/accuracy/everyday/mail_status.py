# cause: disk-sync. Each message's status is committed alone; fixed, a folder at a time.
# After https://github.com/OfflineIMAP/offlineimap/issues/390
import sqlite3
import sys
import tempfile

FIXED = sys.argv[1:] == ["fixed"]


class StatusCache:
    def __init__(self, path):
        self.db = sqlite3.connect(path)
        self.db.execute("CREATE TABLE status (folder TEXT, uid INTEGER, flags TEXT, PRIMARY KEY (folder, uid))")

    def save(self, folder, uid, flags):
        self.db.execute("INSERT INTO status VALUES (?, ?, ?)", (folder, uid, flags))
        if not FIXED:
            self.db.commit()  # HERE

    def migrate(self, folder, lines):
        for line in lines:
            uid, flags = line.split(":")
            self.save(folder, int(uid), flags)  # HERE
        self.db.commit()

    def unread(self):
        return self.db.execute("SELECT folder, count(*) FROM status WHERE flags NOT LIKE '%S%' GROUP BY 1").fetchall()


with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
    cache = StatusCache(f"{home}/status.db")
    for step, name in enumerate(["Archive", "INBOX", "Lists"], 1):
        cache.migrate(name, [f"{uid}:{['S', 'RS', '', 'F', 'S', 'FS'][uid * step % 6]}" for uid in range(400)])
    print(cache.unread())
    cache.db.close()
