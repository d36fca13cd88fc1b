#include "model/code_address.h"

guint code_hash(const void *code) {
    const CodeAddress *address = code;
    return (guint)(address->offset * 2654435761U) ^ g_direct_hash(address->module);
}

gboolean code_equal(const void *a, const void *b) {
    const CodeAddress *first = a, *second = b;
    return first->module == second->module && first->offset == second->offset;
}
