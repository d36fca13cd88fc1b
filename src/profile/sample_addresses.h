/* The loads and stores around a sample whose addresses its registers still hold, or hold already. */
#pragma once

#include "profile/static_cfg.h"

enum { NEARBY_REACH = 8, MOST_NEARBY = 2 * NEARBY_REACH };

typedef struct {
    CodeAddress code;
    uint64_t address;
    unsigned bytes; /* 0 when unknown */
    bool loads, stores, atomic;
    bool waited_for; /* by the sample: true of one access at most */
} SeenAccess;

/* Keeps the functions that it has decoded, up to a limit. */
typedef struct SampleAddresses SampleAddresses;

SampleAddresses *sample_addresses_create(void);
void sample_addresses_destroy(SampleAddresses *nearby);

/* For a sample that was taken between two instructions, with `code` the next to run. Returns how many accesses it is
 * sure of, or -1 if the code cannot be read. */
int sample_addresses_find(SampleAddresses *nearby, pid_t tid, CodeAddress code, const Registers *registers,
                          SeenAccess seen[MOST_NEARBY]);

/* Fills in the size and kind of the access that a precise sample's instruction makes, if its code can be read. */
void sample_addresses_describe(SampleAddresses *nearby, SeenAccess *access);
