#include "runtimes/runtime.h"

#include "runtimes/bash/bash.h"
#include "runtimes/cpython/cpython.h"
#include "runtimes/go/go.h"
#include "runtimes/hotspot/hotspot.h"
#include "runtimes/v8/v8.h"

#include <string.h>

const Runtime *const runtimes[] = {
    &bash_runtime, &cpython_runtime, &go_runtime, &hotspot_runtime, &v8_runtime, NULL,
};

bool remote_text(const RemoteMemory *memory, uint64_t address, char *text, size_t size) {
    return memchr(text, '\0', memory->read(memory->context, address, text, size)) != NULL;
}

bool remote_gather(const RemoteMemory *memory, const uint64_t *addresses, size_t count, size_t each, void *bytes) {
    if (count && memory->gather) return memory->gather(memory->context, addresses, count, each, bytes);
    for (size_t i = 0; i < count; i++)
        if (!remote_read(memory, addresses[i], (char *)bytes + i * each, each)) return false;
    return true;
}
