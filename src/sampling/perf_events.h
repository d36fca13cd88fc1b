/* The perf events that a Sampler opens besides those that it was asked for. */
#pragma once

#include "count/event.h"
#include "sampling/sampler.h"

/* Their places in the list; the events to sample, or else a timer for each Pace, come last. */
enum { EVENT_TRACKER, EVENT_SWITCHES, EVENT_FIRST_SAMPLED, EVENT_TWIN };

/* An array of Event, which owns only those that it has made. */
GPtrArray *sampler_events_create(const SamplerOptions *options);
void sampler_events_destroy(GPtrArray *events, const SamplerOptions *options);
