/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The header features that describe this machine. */
#pragma once

#include "util/perfdata/bytes.h"

/* Puts the content of the feature @number. False if it is not about the machine, or unknown. */
bool put_machine_feature(struct bytes *out, unsigned int number);
