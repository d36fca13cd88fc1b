#include "base/data.h"

const char *data_text(const char *name) {
    for (const DataFile *file = data_files; file->name; file++)
        if (g_str_equal(file->name, name)) return file->text;
    g_error("data/%s was not embedded", name);
}

GKeyFile *data_key_file(const char *name) {
    GKeyFile *file = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (!g_key_file_load_from_data(file, data_text(name), -1, G_KEY_FILE_NONE, &error))
        g_error("data/%s: %s", name, error->message);
    return file;
}
