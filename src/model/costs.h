/* What things cost on one kind of core: as measured on it, or else from data/cores.json. Times are in cycles unless the
 * name says otherwise. */
#pragma once

#include "model/calibration.h"
#include "model/machine.h"
#include "model/operation.h"

typedef struct {
    char *name;
    bool generic;         /* no table names this CPU, so what is not calibrated is a guess */
    double width, window; /* instructions renamed in a cycle, and in flight */
    double integer_units, vector_units, loads_per_cycle, stores_per_cycle;
    double load, vector_load;
    double forward, vector_forward; /* from a store to a load of the same bytes */
    double renamed_forward;         /* the same, where the renamer can match base and displacement */
    double steady_forward;          /* and where a load always follows the same store; NAN unless measured */
    double multiply, float_add, float_multiply, float_fused;
    double divide, divide_interval, wide_divide, wide_divide_interval, float_divide, float_divide_interval;
    double atomic, mispredict;
    double failed_forward, split_store, page_split_store, page_split_load, alias;
    double denormal_add, denormal_multiply, denormal_divide;
    double branch_targets; /* that the predictor can hold */
    double l2, l3, dram_ns, page_walk;
    double huge_page_walk; /* where a host maps its guest's huge pages with small ones; NAN unless measured */
    double second_tlb;     /* what a page adds that only the second level of the TLB holds; NAN unless measured */
    double miss_buffers;   /* how many lines one core can wait for at once */
    double l3_bytes_per_cycle, dram_bytes_per_ns;
    double write_buffers, partial_write; /* lines that non-temporal stores can be filling; sending one unfilled */
    double l3_bytes, tlb_entries;        /* the reach that one thread really gets; NAN unless measured */
    double transfer_ns;                  /* of a modified line to another core */
    double loads_of_32_bytes, loads_of_64_bytes; /* in a cycle, from L1; NAN when not published */
    GPtrArray *calibrated;                       /* the names of the costs that were measured on the machine itself */
} Costs;

extern const Schema costs_schema;

void costs_destroy(Costs *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Costs, costs_destroy)

/* Those of the core that a program's busy threads get, or the generic ones. The machine may be NULL. */
Costs *costs_for(const Machine *machine);

/* The same for the cores of a CoreKind, by its name. */
Costs *costs_of_kind(const Machine *machine, const char *kind);

/* Puts a measurement in the place of the cost of that name, unless it cannot be right. */
void costs_set_measured(Costs *costs, const char *name, double measured);

/* Takes all that were measured from another set. */
void costs_adopt(Costs *costs, const Costs *other);

/* Takes the costs of memory from a survey, which may be NULL. */
void costs_calibrate(Costs *costs, const Calibration *calibration, bool in_vm);

bool cost_is_calibrated(const Costs *costs, const char *name);

/* Whether they are neither a table's for this CPU nor measured on it. */
bool costs_are_guessed(const Costs *costs);

typedef struct {
    double interval, latency;
} DivisionCost;

DivisionCost costs_of_division(const Costs *costs, Operation operation);

/* What a denormal operand or result adds to an operation. */
double costs_of_denormal(const Costs *costs, Operation operation);

/* The sizes that the rules need, with usual values in place of what the machine hides. */
typedef struct {
    double l1_bytes, l1_ways, l1_code_bytes, l2_bytes, l3_bytes, tlb_entries;
} Geometry;

enum { LINE_BYTES = 64, USUAL_TLB_ENTRIES = 2048 };

Geometry geometry_of(const Machine *machine);
