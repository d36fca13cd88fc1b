/* A Java method: its name, its source and its lines. */
#pragma once

#include "runtimes/hotspot/vm.h"

typedef struct {
    uint64_t bytecodes;      /* their address */
    uint32_t bytecode_count; /* 0 for a native method */
    bool is_hidden;          /* made by the VM for a lambda or a method handle; stack traces leave it out */
    bool awaits_work;        /* a pool's thread that blocks in it has nothing to do */

    SourceFrame frame; /* its names are interned */
    GArray *lines;
    uint64_t const_method, pool, holder, class_name, name_index; /* which tell it from a later one in its place */
    bool is_permanent;
    double checked_s;
} JavaMethod;

GHashTable *java_methods_create(void);

/* NULL if there is none at this address. It was read at most `age_s` ago, and is valid until the next call. */
JavaMethod *java_method_at(Vm *vm, uint64_t address, double age_s);

/* The frame for a bytecode, by its index; -1 is the method's entry. It is 0 for a hidden method. */
uint64_t java_method_frame(Vm *vm, JavaMethod *method, int64_t index);

/* The frame for generated code that is no method's. */
uint64_t java_stub_frame(Vm *vm, const char *name);
