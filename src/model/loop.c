#include "model/loop.h"

SCHEMA(sharing_schema, Sharing, FIELD(Sharing, data), FIELD(Sharing, line), FIELD(Sharing, thread),
       FIELD(Sharing, offset), FIELD(Sharing, bytes), FIELD(Sharing, other_thread), FIELD(Sharing, other_offset),
       FIELD(Sharing, other_bytes), FIELD(Sharing, other_writes), FIELD(Sharing, same_bytes), FIELD(Sharing, share));

SCHEMA(access_schema, Access, FIELD(Access, data), FIELD(Access, bytes), FIELD(Access, loads), FIELD(Access, stores),
       FIELD(Access, low), FIELD(Access, high), MAYBE(Access, stride), FIELD(Access, first_touches),
       FIELD(Access, repeats), MAYBE(Access, reuse_bytes), MAYBE(Access, crowded_bytes), FIELD(Access, foreseeable),
       FIELD(Access, chained), MAYBE(Access, used_bytes), FIELD(Access, overlap), FIELD(Access, footprint_bytes),
       FIELD(Access, rare_share), FIELD(Access, common_bytes), MAYBE(Access, reach_bytes), FIELD(Access, page_changes),
       FIELD(Access, pages), MAYBE(Access, huge_share), MAYBE(Access, remote_share), FIELD(Access, line_splits),
       FIELD(Access, page_splits), FIELD(Access, failed_forwards), MAYBE(Access, stored_bytes), FIELD(Access, aliased),
       MAYBE(Access, open_lines), MAYBE(Access, guessed), OPTIONAL(Access, sharing, sharing_schema));

SCHEMA(branch_schema, Branch, FIELD(Branch, indirect), FIELD(Branch, taken), FIELD(Branch, targets),
       FIELD(Branch, mispredicted), FIELD(Branch, guessed), FIELD(Branch, on_changing_data), FIELD(Branch, landing_s),
       FIELD(Branch, lesser_side_s), FIELD(Branch, landing_instructions));

SCHEMA(site_schema, Site, OPTIONAL(Site, where, place_schema), OPTIONAL(Site, library, place_schema),
       FIELD(Site, module), FIELD(Site, offset), CHOICE(Site, operation, operation_names), FIELD(Site, per_iteration),
       FIELD(Site, held_s), FIELD(Site, chain_cycles), FIELD(Site, denormals), FIELD(Site, in_lock),
       OPTIONAL(Site, access, access_schema), OPTIONAL(Site, branch, branch_schema));

SCHEMA(instruction_time_schema, InstructionTime, FIELD(InstructionTime, offset), FIELD(InstructionTime, sampled_s),
       FIELD(InstructionTime, moved_s), FIELD(InstructionTime, traced));

SCHEMA(module_times_schema, ModuleTimes, REQUIRED(ModuleTimes, module),
       LIST(ModuleTimes, instructions, instruction_time_schema));

SCHEMA(model_cycles_schema, ModelCycles, MAYBE(ModelCycles, issue), MAYBE(ModelCycles, chain),
       MAYBE(ModelCycles, divider), MAYBE(ModelCycles, hazards), MAYBE(ModelCycles, mispredicts));

SCHEMA(loop_schema, Loop, OPTIONAL(Loop, where, place_schema), FIELD(Loop, seconds), FIELD(Loop, traced_s),
       MAYBE(Loop, verified), FIELD(Loop, timeline), MAYBE(Loop, trips), FIELD(Loop, entries), FIELD(Loop, spinning_s),
       FIELD(Loop, locking_s), FIELD(Loop, bulk_s), FIELD(Loop, bulk_bytes), FIELD(Loop, searches),
       FIELD(Loop, runs_through), FIELD(Loop, instructions), FIELD(Loop, loads), FIELD(Loop, stores),
       FIELD(Loop, stored_bytes), FIELD(Loop, branches), FIELD(Loop, taken_jumps), FIELD(Loop, packed),
       FIELD(Loop, packed_accesses), FIELD(Loop, serial), FIELD(Loop, sequential), FIELD(Loop, scattered),
       FIELD(Loop, calls), FIELD(Loop, indirect_calls), FIELD(Loop, call_instructions), FIELD(Loop, code_misses),
       RECORD(Loop, model, model_cycles_schema), MAYBE(Loop, with_misses), MAYBE(Loop, cycles),
       MAYBE(Loop, fewest_cycles), FIELD(Loop, code_bytes), FIELD(Loop, jump_sites), OPTIONAL(Loop, call, place_schema),
       FIELD(Loop, callee), LIST(Loop, sites, site_schema, FEW), LIST(Loop, times, module_times_schema));
