/* The values of `cpuwhy mem`'s options, as MLC writes them. */
#pragma once

#include "base/base.h"

bool option_buffer(const char *value, void *member, GError **error);         /* int64_t, bytes; a bare number is KiB */
bool option_index(const char *value, void *member, GError **error);          /* Number, 0 or more */
bool option_delay(const char *value, void *member, GError **error);          /* Number */
bool option_stride(const char *value, void *member, GError **error);         /* int */
bool option_window(const char *value, void *member, GError **error);         /* int */
bool option_measuring_time(const char *value, void *member, GError **error); /* double, seconds */
bool option_mix(const char *value, void *member, GError **error);            /* const NamedMix * */
bool option_kernels(const char *value, void *member, GError **error);        /* unsigned, a bit for each kernel */

/* Why one of MLC's options is refused; NULL for what MLC does not have either. */
const char *mlc_refusal(const char *option);
