/* Experiments that show one effect each on this very CPU. */
#pragma once

#include "model/run.h"

#define LAB_BUDGET_S 5

typedef struct {
    double budget_s;  /* 0 for LAB_BUDGET_S */
    const char *cpus; /* a list to run on; NULL for any that this process may use */
    void (*progress)(double share, const char *note);
} LabRequest;

/* Every experiment, with what keeps it from running here. */
Run *lab_list(const LabRequest *request, GError **error);

/* NULL when there is no such experiment, or it cannot run here. */
Run *lab_job(const char *name, const LabRequest *request, GError **error);
