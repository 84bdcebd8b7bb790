/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the libFuzzer targets share. */
#pragma once

#include "util/base/base.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The path of a file in memory that holds @data until the next call. */
const char *fuzz_file(const u8 *data, size_t size);

/* Takes the recording at @path through to the function view; @choice picks the options. */
void fuzz_report(const char *path, size_t choice);
