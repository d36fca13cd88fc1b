/* How far a finding can be trusted, given how much evidence there is and how well the model fits it. */
#pragma once

#include "diagnose/run/context.h"

/* Lowers an explained finding to `possible` where the evidence is thin, and says why and what would settle it. */
void weigh_evidence(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding);
