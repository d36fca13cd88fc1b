#include "arch/a64.h"

const RegisterRoles register_roles = {.count = 32,
                                      .stack_pointer = A64_STACK,
                                      .frame_pointer = A64_FRAME,
                                      .link = A64_LINK,
                                      .code_address_mask = A64_ADDRESS_MASK};
