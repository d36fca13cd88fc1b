/* What an activity's time comes to in the summary. */
#pragma once

#include "profile/summary.h"

bool activity_is_in_kernel(const Activity *activity);

/* Whether its time is shared out from the kernel's accounting, for want of samples. */
bool activity_is_estimated(const Activity *activity, const Scales *scales);

double activity_scale(const Activity *activity, const Scales *scales);

/* What its own samples stand for, even once an estimate has replaced its time. */
double activity_sampled_s(const Activity *activity);
