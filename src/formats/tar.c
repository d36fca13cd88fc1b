/* POSIX's ustar format, which needs no entries for directories. */
#include "formats/tar.h"

#include "base/gzip.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    char name[100], mode[8], user[8], group[8], size[12], time[12], checksum[8], type, link[100], magic[6], version[2];
    char user_name[32], group_name[32], major[8], minor[8], prefix[155], padding[12];
} Header;

/* A long path is split at a slash. */
static bool set_path(Header *header, const char *path) {
    const size_t length = strlen(path);
    const char *name = length < sizeof header->name ? path : strchr(path + length - sizeof header->name, '/');
    if (!name || (size_t)(name - path) >= sizeof header->prefix) return false;
    memcpy(header->prefix, path, name - path);
    g_strlcpy(header->name, name + (name > path), sizeof header->name);
    return true;
}

static bool add_file(GString *archive, const char *path, const char *text, GError **error) {
    Header header = {.mode = "0000644",
                     .user = "0000000",
                     .group = "0000000",
                     .time = "00000000000",
                     .checksum = "        ",
                     .type = '0',
                     .magic = "ustar",
                     .version = "00"};
    if (!set_path(&header, path + 1)) return fail(error, "%s is too long a name for an archive", path);
    snprintf(header.size, sizeof header.size, "%011o", (unsigned)strlen(text) + 1);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++) sum += ((const uint8_t *)&header)[i];
    snprintf(header.checksum, sizeof header.checksum, "%06o", sum & 0777777);
    g_string_append_len(archive, (const char *)&header, sizeof header);
    g_string_append_printf(archive, "%s\n", text);
    while (archive->len % sizeof header) g_string_append_c(archive, '\0');
    return true;
}

GBytes *tar_of_texts(GHashTable *files, GError **error) {
    g_autoptr(GString) archive = g_string_new(NULL);
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(files), (GCompareFunc)strcmp);
    for (const GList *path = paths; path; path = path->next)
        if (!add_file(archive, path->data, g_hash_table_lookup(files, path->data), error)) return NULL;
    static const Header end[2];
    gzip_in_place(g_string_append_len(archive, (const char *)end, sizeof end));
    return g_string_free_to_bytes(g_steal_pointer(&archive));
}
