#include "runtimes/hotspot/vm.h"

static const MemoryBlock *block_holding(const Vm *vm, uint64_t address) {
    const RemoteMemory *memory = &vm->process->memory;
    const uint64_t number = address / sizeof vm->blocks->bytes, start = number * sizeof vm->blocks->bytes;
    MemoryBlock *block = &vm->blocks[number % MEMORY_BLOCKS];
    if (block->start == start && block->walk == vm->walks) return block;
    block->start = start;
    block->walk = vm->walks;
    block->size = memory->read(memory->context, start, block->bytes, sizeof block->bytes);
    return block;
}

size_t vm_read_some(const Vm *vm, uint64_t address, void *bytes, size_t count) {
    const RemoteMemory *memory = &vm->process->memory;
    if (count > sizeof vm->blocks->bytes) return memory->read(memory->context, address, bytes, count);
    size_t done = 0;
    while (done < count) {
        const MemoryBlock *block = block_holding(vm, address + done);
        const size_t offset = address + done - block->start;
        if (offset >= block->size) break;
        const size_t part = MIN(count - done, block->size - offset);
        memcpy((uint8_t *)bytes + done, block->bytes + offset, part);
        done += part;
    }
    return done;
}
