/* Advice is for whoever can act on it. */
#pragma once

#include "model/run.h"

/* Where a finding is inside a program or an interpreter that the user only runs, replaces advice on changing its code
 * with what such a user can do. */
void fit_advice_to_user(Run *run);
