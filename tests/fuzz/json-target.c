/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any bytes as saved findings. What is read must be written and read again. */
#include "tests/fuzz/fuzz.h"
#include "ui/export/documents.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	AUTO(findings_free)
	struct findings *read = json_read_findings(fuzz_file(data, size), &error);
	AUTO(findings_free) struct findings *again = NULL;
	char *text;
	FILE *out;

	g_assert(!read != !error);
	if (!read)
		return 0;
	out = open_memstream(&text, &size);
	json_write_findings(out, read);
	fclose(out);
	again = json_read_findings(fuzz_file((const u8 *)text, size), &error);
	g_assert_no_error(error);
	g_assert(again->nr_findings == read->nr_findings);
	free(text);
	return 0;
}
