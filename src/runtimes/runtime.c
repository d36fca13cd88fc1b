#include "runtimes/runtime.h"

#include <string.h>

const Runtime *const runtimes[] = {
    NULL,
};

bool remote_text(const RemoteMemory *memory, uint64_t address, char *text, size_t size) {
    return memchr(text, '\0', memory->read(memory->context, address, text, size)) != NULL;
}
