/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any bytes as a recording. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz_report(fuzz_file(data, size), size / 8 + size);
	return 0;
}
