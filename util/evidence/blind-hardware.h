/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPUs and kernels whose memory samples look normal, but never show a line taken from a core. */
#pragma once

#include "util/base/base.h"

/*
 * Why the memory samples of a machine cannot show contention, as a clause such as "AMD Zen 3 does
 * not ..."; NULL if nothing is known against them. @cpuid is perf's, as in "AuthenticAMD,25,1,1",
 * and @release what `uname -r` prints. Either may be NULL.
 */
const char *blind_hardware_cause(const char *cpuid, const char *release);

/* Whether @release is that of a kernel before Linux @major.@minor. False if it is no release. */
bool kernel_is_before(const char *release, unsigned int major, unsigned int minor);
