/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any text to every parser of text, and to what makes it safe to print. */
#include "tests/fuzz/fuzz.h"
#include "util/base/text.h"
#include "util/program/callchain/options.h"
#include "util/program/machine/id-list.h"
#include "util/program/symbols/formats/symbol-list.h"
#include "util/views/c2c/hists.h"

static void parse_symbols(const char *text)
{
	AUTO(symbol_list_free) struct symbol_list *kernel = kallsyms_parse(g_strdup(text));
	AUTO(symbol_list_free) struct symbol_list *jit = jit_map_parse(g_strdup(text));
	u64 address = g_ascii_strtoull(text, NULL, 16);

	symtab_find(kernel->symtab, address, 0);
	jit_map_find(jit, address);
}

static void parse_options(const char *text)
{
	g_autoptr(GError) chain_error = NULL;
	g_autoptr(GError) coalesce_error = NULL;
	struct callchain_options chains = { 0 };
	struct c2c_coalesce coalesce;

	g_assert(callchain_options_parse(&chains, text, &chain_error) == !chain_error);
	g_assert(c2c_coalesce_parse(&coalesce, text, &coalesce_error) == !coalesce_error);
	g_assert(coalesce_error || coalesce.nr_fields <= NR_COALESCE_FIELDS);
}

static void escape(const char *text)
{
	g_autofree char *escaped = text_escape(text);

	g_assert(g_utf8_validate(escaped, -1, NULL));
	for (const char *at = escaped; *at; at = g_utf8_next_char(at))
		g_assert(!g_unichar_iscntrl(g_utf8_get_char(at)));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	bool cpus[100] = { false };

	parse_symbols(text);
	parse_options(text);
	id_list_parse(text, cpus, G_N_ELEMENTS(cpus));
	escape(text);
	return 0;
}
