#pragma once

#include "base/base.h"

void gzip_in_place(GString *bytes);
