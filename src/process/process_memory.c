#include "process/process_memory.h"

#include "linux/clock.h"
#include "linux/memory.h"
#include "linux/sysroot.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define RESIDENCE_TRUSTED_S 0.25
#define MAPPINGS_TRUSTED_S 0.05

enum { RECENT_PAGES = 2048 };

/* A runtime's frames take many small reads from the same few pages. */
typedef struct {
    bool opened;
    int pagemap;
    double cleared_s;
    uint64_t resident[RECENT_PAGES]; /* the numbers of small pages */
} Reader;

static void reader_clear(void *item) {
    const Reader *reader = item;
    if (reader->opened && reader->pagemap >= 0) close(reader->pagemap);
}

static const StateKind reader_kind = {sizeof(Reader), reader_clear};

static bool is_on_a_server(const char *path) {
    static const uint32_t kinds[] = {NFS_SUPER_MAGIC,  FUSE_SUPER_MAGIC, CIFS_SUPER_MAGIC,
                                     SMB2_SUPER_MAGIC, V9FS_MAGIC,       CEPH_SUPER_MAGIC};
    struct statfs system;
    bool found = statfs(path, &system) != 0;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !found; i++) found = (uint32_t)system.f_type == kinds[i];
    return found;
}

static size_t read_file(pid_t tid, const Mapping *mapping, uint64_t address, void *bytes, size_t count) {
    g_autofree char *path = sysroot_path("/proc/%d/root%s", tid, mapping->path);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || is_on_a_server(path)) return 0;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return 0;
    const ssize_t moved = pread(file, bytes, count, (off_t)(mapping->file_offset + address - mapping->start));
    close(file);
    if (moved <= 0) return 0;
    const size_t padded = MIN(count, (size_t)moved + -(address + moved) % getpagesize());
    memset((char *)bytes + moved, 0, padded - moved);
    return padded;
}

static const Mapping *private_mapping(Process *process, pid_t tid, uint64_t address) {
    if (!space_mapping(process->space, address)) process_refresh(process, tid, MAPPINGS_TRUSTED_S);
    const Mapping *mapping = space_mapping(process->space, address);
    return memory_is_safe_to_read(mapping) && !mapping->shared ? mapping : NULL;
}

static size_t read_untouched(Process *process, pid_t tid, uint64_t address, void *bytes, size_t count) {
    const Mapping *mapping = private_mapping(process, tid, address);
    if (!mapping) return 0;
    count = MIN(count, mapping->end - address);
    if (mapping->inode) return read_file(tid, mapping, address, bytes, count);
    memset(bytes, 0, count);
    return count;
}

static bool was_resident(const Reader *reader, uint64_t address, size_t count) {
    const uint64_t first = address / SMALL_PAGE_BYTES, last = (address + count - 1) / SMALL_PAGE_BYTES;
    return count < SMALL_PAGE_BYTES && reader->resident[first % RECENT_PAGES] == first &&
           reader->resident[last % RECENT_PAGES] == last;
}

static size_t read_run(Process *process, Reader *reader, pid_t tid, uint64_t address, void *bytes, size_t count) {
    if (was_resident(reader, address, count)) return memory_read(tid, address, bytes, count);
    if (reader->pagemap < 0 && !private_mapping(process, tid, address)) return 0;
    PageState state;
    count = pagemap_run(reader->pagemap, address, count, &state);
    if (!count || state == PAGE_SWAPPED) return 0;
    if (state == PAGE_UNTOUCHED) return read_untouched(process, tid, address, bytes, count);
    for (uint64_t page = address / SMALL_PAGE_BYTES; page <= (address + count - 1) / SMALL_PAGE_BYTES; page++)
        reader->resident[page % RECENT_PAGES] = page;
    return memory_read(tid, address, bytes, count);
}

static Reader *reader_of(Process *process, pid_t tid) {
    Reader *reader = process_state(process, &reader_kind);
    if (!reader->opened) reader->pagemap = pagemap_open(tid);
    reader->opened = true;
    const double now = now_s();
    if (now - reader->cleared_s > RESIDENCE_TRUSTED_S) {
        memset(reader->resident, 0, sizeof reader->resident);
        reader->cleared_s = now;
    }
    return reader;
}

size_t process_read_stack(Process *process, pid_t tid, uint64_t address, void *bytes, size_t count) {
    return memory_read_resident(tid, reader_of(process, tid)->pagemap, address, bytes, count);
}

size_t process_read(Process *process, pid_t tid, uint64_t address, void *bytes, size_t count) {
    Reader *reader = reader_of(process, tid);
    size_t done = 0;
    for (size_t run = 1; run && done < count; done += run)
        run = read_run(process, reader, tid, address + done, (char *)bytes + done, count - done);
    return done;
}

bool process_gather(Process *process, pid_t tid, const uint64_t *addresses, size_t count, size_t each, void *bytes) {
    const Reader *reader = reader_of(process, tid);
    size_t resident = 0;
    while (resident < count && (was_resident(reader, addresses[resident], each) ||
                                (process_read(process, tid, addresses[resident], bytes, each) == each &&
                                 was_resident(reader, addresses[resident], each))))
        resident++;
    if (resident == count) return memory_gather(tid, addresses, count, each, bytes);
    for (size_t i = 0; i < count; i++)
        if (process_read(process, tid, addresses[i], (char *)bytes + i * each, each) != each) return false;
    return true;
}
