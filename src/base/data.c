#include "base/data.h"

const char *data_text(const char *name) {
    for (const DataFile *file = data_files; file->name; file++)
        if (g_str_equal(file->name, name)) return file->text;
    g_error("data/%s was not embedded", name);
}
