/* The frames of Java, and of other languages on the HotSpot virtual machine. */
#pragma once

#include "runtimes/runtime.h"

extern const Runtime hotspot_runtime;
