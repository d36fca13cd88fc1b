/* Snapshots: the files that describe a machine, as a tree that can stand in for its root. */
#pragma once

#include "model/machine.h"

/* Makes a directory the sysroot, if it looks like a snapshot. NULL keeps this machine. */
bool snapshot_use(const char *directory, GError **error);

/* A gzipped tar of the machine below the sysroot, which `machine` describes. It holds no host name, serial number,
 * user name or cgroup name. */
GBytes *snapshot_capture(const Machine *machine, GError **error);
