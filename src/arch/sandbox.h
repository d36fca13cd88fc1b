/* A scratch process for running someone else's code. It has private copies of their pages and nothing more: no
 * descriptors, no capabilities, and no system call of its own is ever carried out. It dies with cpuwhy. */
#pragma once

#include "arch/thread.h"

#include <signal.h>

/* The sandbox's own memory, at an address that programs do not use. Its first page is a guard. */
#ifdef __aarch64__
#define ARENA_ADDRESS UINT64_C(0x3d5a000000) /* some kernels give a process only 39 bits */
#else
#define ARENA_ADDRESS UINT64_C(0x3d5a00000000)
#endif

typedef struct Sandbox Sandbox;

/* Where the copy's pages come from. `read` returns how many bytes it could give. */
typedef struct {
    size_t (*read)(void *context, uint64_t address, void *bytes, size_t count);
    void *context;
} MemorySource;

/* After its guard page, the arena has `data_bytes` that the copy may write and `code_bytes` that it may run. */
Sandbox *sandbox_create(size_t data_bytes, size_t code_bytes, GError **error);
void sandbox_destroy(Sandbox *sandbox);

/* The kernel takes a while to free its pages, and after this does so beside the caller. Only destroying may follow. */
void sandbox_kill(const Sandbox *sandbox);

pid_t sandbox_pid(const Sandbox *sandbox);

/* The arena as cpuwhy sees it, all writable. */
uint8_t *sandbox_arena(Sandbox *sandbox);

/* Doing this early lets the next replay start sooner after its sample. */
bool sandbox_drop_pages(Sandbox *sandbox);

/* Drops every copied page, and loads the registers. With no vector state in `extras`, that starts afresh. */
bool sandbox_reset(Sandbox *sandbox, const Registers *registers, const ThreadExtras *extras, uint64_t thread_pointer);

/* Resumes with PTRACE_SYSEMU or PTRACE_SYSEMU_SINGLESTEP, and waits for the next stop. False if the process is lost. */
bool sandbox_resume(Sandbox *sandbox, int request, siginfo_t *stop);

/* Copies in the page at a faulting address, and more if the faults follow one another. False when the page cannot be
 * had, or the copy has reached its limit of memory. */
bool sandbox_page_in(Sandbox *sandbox, uint64_t address, const MemorySource *source);

/* Copies in a page if need be, and lets the copy run it but no longer write it. */
bool sandbox_page_in_code(Sandbox *sandbox, uint64_t page, const MemorySource *source);
