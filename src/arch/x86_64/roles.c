#include "arch/registers.h"

const RegisterRoles register_roles = {
    .count = 16, .stack_pointer = 7, .frame_pointer = 6, .link = -1, .code_address_mask = UINT64_MAX};
