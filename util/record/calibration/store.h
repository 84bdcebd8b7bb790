/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps this machine's calibration between runs: in the user's cache or, if that cannot be written,
 * in a private temporary folder. Failing to is no error, since it can be measured again.
 */
#pragma once

#include "util/perfdata/attachments.h"

/* False if there is none that still holds. */
bool calibration_load(struct attached_calibration *calibration);

void calibration_save(const struct attached_calibration *calibration);
