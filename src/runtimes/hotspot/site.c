#include "runtimes/hotspot/site.h"

#include "runtimes/hotspot/method.h"
#include "runtimes/hotspot/scope_points.h"

enum { MOST_INLINED = 128, SCOPE_BYTES = 15 };

/* A scope begins with its caller's offset, its method's index from 1, and its bytecode's index from -1. */
static bool read_scopes(Vm *vm, const Blob *blob, uint32_t offset, CodeSite *site) {
    uint64_t address = 0;
    for (int count = 0; offset && count < MOST_INLINED; count++) {
        uint8_t bytes[SCOPE_BYTES];
        const size_t size = vm_read_some(vm, blob->scopes + offset, bytes, sizeof bytes);
        CompressedStream stream = {bytes, bytes + size, vm->binary->version->excluded_bytes};
        offset = compressed_integer(&stream);
        address = vm_word(vm, blob->metadata + ((uint64_t)compressed_integer(&stream) - 1) * WORD_BYTES);
        const int64_t index = (int64_t)compressed_integer(&stream) - 1;
        JavaMethod *method = stream.failed ? NULL : java_method_at(vm, address, LONG_TRUST_S);
        if (!method || index > method->bytecode_count) return false;
        site->awaits_work |= method->awaits_work;
        site->frames[site->depth++] = java_method_frame(vm, method, index);
    }
    return !offset && address == blob->method;
}

/* An epilogue is the real method's, whatever was inlined just before it. */
static void leave_out_inlined(const Blob *blob, CodeSite *site) {
    if (!site->depth || site->shape.bytes == full_frame_shape(blob).bytes) return;
    site->frames[0] = site->frames[site->depth - 1];
    site->depth = 1;
}

static bool describe_method(Vm *vm, Blob *blob, uint64_t pc, bool is_running, CodeSite *site) {
    const bool has_scopes = blob->kind == BLOB_COMPILED && !site->shape.is_in_prologue;
    uint32_t scope = has_scopes && !is_running ? scope_of_call(vm, blob, pc) : 0;
    site->is_described = scope || blob->kind == BLOB_NATIVE_CALL;
    if (has_scopes && !scope) scope = scope_near(vm, blob, pc, is_running);
    if (scope) return read_scopes(vm, blob, scope, site);
    JavaMethod *method = java_method_at(vm, blob->method, LONG_TRUST_S);
    if (!method) return false;
    site->awaits_work = method->awaits_work;
    site->frames[site->depth++] = java_method_frame(vm, method, -1);
    return true;
}

/* An adapter is part of the call, and so of the caller's line. */
static bool describe_stub(Vm *vm, const Blob *blob, uint64_t pc, CodeSite *site) {
    if (blob->kind != BLOB_STUB) return true;
    g_autofree char *name = stub_name_at(vm, blob, pc);
    site->frames[site->depth++] = java_stub_frame(vm, name);
    return true;
}

const CodeSite *site_at(Vm *vm, Blob *blob, uint64_t pc, bool is_running) {
    void *key = GSIZE_TO_POINTER((pc - blob->start) * 2 + is_running);
    CodeSite *site = g_hash_table_lookup(blob->sites, key);
    if (site) return site;
    if (blob_at(vm, pc - !is_running, 0) != blob) return NULL;
    site = g_alloca0(sizeof *site + MOST_INLINED * sizeof *site->frames);
    site->shape = is_running ? frame_shape_at(vm, blob, pc) : full_frame_shape(blob);
    if (!(blob->kind <= BLOB_NATIVE_CALL ? describe_method(vm, blob, pc, is_running, site)
                                         : describe_stub(vm, blob, pc, site)))
        return NULL;
    leave_out_inlined(blob, site);
    g_hash_table_insert(blob->sites, key, site = g_memdup2(site, sizeof *site + site->depth * sizeof *site->frames));
    return site;
}
