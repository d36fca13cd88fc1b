/* What a chore's time comes to in the summary. */
#pragma once

#include "profile/summary.h"

bool chore_is_in_kernel(const Chore *chore);

/* Whether its time is shared out from the kernel's accounting, for want of samples. */
bool chore_is_estimated(const Chore *chore, const Scales *scales);

double chore_scale(const Chore *chore, const Scales *scales);

/* What its own samples stand for, even once an estimate has replaced its time. */
double chore_sampled_s(const Chore *chore);
