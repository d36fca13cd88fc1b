/* Where HotSpot keeps things. Its libjvm exports a table of offsets for debuggers; a row for each version has the rest.
 */
#pragma once

#include "runtimes/runtime.h"

typedef struct {
    int feature;        /* the 17 of 17.0.15 */
    int excluded_bytes; /* how many of the lowest byte values its compressed integers avoid */
} HotspotVersion;

/* NULL for one that is not known. */
const HotspotVersion *hotspot_version(int feature);

/* The known ones, as "17, 21 and 25". The caller frees it. */
char *hotspot_versions_text(void);

/* A libjvm. Its addresses are the file's. */
typedef struct {
    const HotspotVersion *version;
    uint64_t structs, types;                           /* gHotSpotVMStructs and gHotSpotVMTypes */
    uint64_t stub_list, safepoint_task, system_loader; /* these are 0 in a stripped one */
    Module *module;
} HotspotBinary;

/* The rows of the two tables. */
typedef struct {
    uint64_t type, field, field_type;
    int32_t is_static;
    uint64_t offset, address;
} StructRow;

typedef struct {
    uint64_t type, supertype;
    int32_t is_oop, is_integer, is_unsigned;
    uint64_t size;
} TypeRow;

/* Offsets of fields, addresses of static ones, and sizes of types. What this version lacks is UNKNOWN. */
typedef struct {
    int64_t heaps, call_stub_return, interpreter_queue, thread_list;
    int64_t array_length, array_data, space_low, space_limit;
    int64_t heap_memory, heap_segment_map, heap_segment_shift, block_used, block_size;
    int64_t queue_buffer, queue_end, codelet_size, codelet_description;
    int64_t blob_name, blob_size, blob_frame_words, blob_code, blob_code_offset;
    int64_t nmethod_method, nmethod_id, nmethod_original_pc, nmethod_pcs, nmethod_pcs_end, nmethod_null_checks;
    int64_t nmethod_entry, nmethod_deopt, nmethod_handle_deopt, nmethod_scopes, nmethod_metadata; /* before 25 */
    int64_t nmethod_entry_offset, nmethod_deopt_offset, nmethod_handle_deopt_offset, nmethod_scopes_offset;
    int64_t nmethod_end, nmethod_handlers, nmethod_immutable, blob_mutable, blob_relocation_size;
    int64_t method_const, const_pool, const_total_words, const_flags, const_code_size, const_name, const_size;
    int64_t pool_holder, pool_source, pool_size, class_name, class_loader_data, loader_object;
    int64_t symbol_length, symbol_body;
    int64_t list_length, list_threads, thread_anchor, thread_os, os_thread_id, wrapper_anchor;
} HotspotLayout;

/* Fails if the tables cannot be read, or lack what every version has. */
bool hotspot_layout_read(HotspotLayout *layout, const HotspotBinary *binary, const RuntimeProcess *process);

/* The same in every version, on x86-64: the words of an interpreted frame and of a call from the VM, by their distance
 * from the frame pointer; and registers, by DWARF number. */
enum { SLOT_SENDER_SP = -1, SLOT_METHOD = -3, SLOT_BYTECODE = -8, SLOT_LAST_FIXED = -9, SLOT_CALL_WRAPPER = -6 };
enum { REGISTER_RETURN = 0, REGISTER_METHOD = 3, REGISTER_BYTECODE = 13, REGISTER_SENDER_SP = 13 };
