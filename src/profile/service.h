/* For a service, waiting for work is idleness, and no slowness of its own. */
#pragma once

#include "profile/summary.h"

/* Marks those activities, and moves their time out of the profile's blocked time. */
void set_idleness_apart(Aggregator *aggregator, const Scales *scales, Profile *profile);
