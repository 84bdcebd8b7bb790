/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The generator's answer to every error. */
#pragma once

#include "util/perfdata/bytes.h"

/* Prints a message and exits with status 1. */
G_GNUC_NORETURN void die(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* end_record(), but a record that is too large is an error. */
void end_record_or_die(struct bytes *bytes, size_t start);
