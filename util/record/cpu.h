/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc/cpuinfo says of this machine's first CPU. */
#pragma once

#include "util/base/base.h"

/* The value of the line with this @label, or NULL. */
char *cpu_fact(const char *label);

/* perf's name for an x86 model, as in "AuthenticAMD,25,1,1"; NULL on other machines. */
char *cpu_id(void);

/* For people: "AMD EPYC (AuthenticAMD,25,1,1)", or on Arm the numbers of its maker and its part. */
char *cpu_model(void);
