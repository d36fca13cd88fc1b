#include "runtimes/runtime.h"

#include "runtimes/hotspot/hotspot.h"
#include "runtimes/v8/v8.h"

#include <string.h>

const Runtime *const runtimes[] = {
    &hotspot_runtime,
    &v8_runtime,
    NULL,
};

bool remote_text(const RemoteMemory *memory, uint64_t address, char *text, size_t size) {
    return memchr(text, '\0', memory->read(memory->context, address, text, size)) != NULL;
}
