/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/symtab.h"

#include "util/program/symbols/demangle.h"

/* The last symbol has no next one to end at. It gets the rest of its page and one more. */
static u64 end_of_last(u64 start)
{
	u64 end = (start + 2 * SMALLEST_PAGE - 1) & ~(SMALLEST_PAGE - 1);

	return end > start ? end : UINT64_MAX;
}

void symtab_finish(GArray *symtab)
{
	ranges_sort(symtab);
	for (guint i = 0; i < symtab->len; i++) {
		struct range *symbol = range_at(symtab, i);

		if (symbol->end == symbol->start)
			symbol->end =
				i + 1 < symtab->len ? symbol[1].start : end_of_last(symbol->start);
	}
	ranges_index(symtab);
}

char *symtab_name(const struct range *symbol)
{
	return symbol->flags & SYMBOL_MANGLED ? demangle(symbol->what) : g_strdup(symbol->what);
}

/* One bit for each merit of an alias, the weightiest highest. */
static unsigned int merits(const struct range *symbol)
{
	return (symbol->end > symbol->start) << 3 | !(symbol->flags & SYMBOL_LABEL) << 2 |
	       !(symbol->flags & SYMBOL_WEAK) << 1 | !!(symbol->flags & SYMBOL_GLOBAL);
}

static bool has_better_name(const struct range *symbol, const struct range *rival)
{
	g_autofree char *name = symtab_name(symbol);
	g_autofree char *other = symtab_name(rival);
	int order = COMPARE(strspn(other, "_"), strspn(name, "_"));

	if (!order)
		order = COMPARE(strlen(name), strlen(other));
	/* Old kernels have a SyS_ twin of each sys_ function. */
	if (!order)
		return g_str_has_prefix(other, "SyS") || g_str_has_prefix(other, "compat_SyS");
	return order > 0;
}

static bool is_better(const struct range *symbol, const struct range *rival)
{
	if (merits(symbol) != merits(rival))
		return merits(symbol) > merits(rival);
	return has_better_name(symbol, rival);
}

/* Choosing on demand spares demangling every constructor of a large C++ program. */
static const struct range *best_alias(const GArray *symtab, const struct range *symbol, u32 flags)
{
	const struct range *first = range_at(symtab, 0), *alias = symbol, *best = NULL;

	while (alias > first && alias[-1].start == symbol->start)
		alias--;
	for (; alias < first + symtab->len && alias->start == symbol->start; alias++) {
		if ((alias->flags & flags) == flags && (!best || is_better(alias, best)))
			best = alias;
	}
	return best;
}

const struct range *symtab_find(const GArray *symtab, u64 address, u32 flags)
{
	const struct range *best = NULL;

	for_each_range_at(symbol, symtab, address) {
		if ((symbol->flags & flags) != flags || (best && best->start == symbol->start))
			continue;
		best = best_alias(symtab, symbol, flags);
		if (best && address < best->end)
			return best;
	}
	return NULL;
}

static bool is_function_at(const struct range *symbol, u64 address)
{
	return symbol->start == address &&
	       (symbol->flags & (SYMBOL_SIZED | SYMBOL_DATA | SYMBOL_LABEL)) == SYMBOL_SIZED;
}

/* Such as free and __libc_free, run and run.localalias, or a C++ constructor's C1 and C2. */
static bool are_one_name(const char *first, const char *second)
{
	g_autofree char *a = g_strndup(first, strcspn(first, ".@"));
	g_autofree char *b = g_strndup(second, strcspn(second, ".@"));
	size_t same = 0;

	if (g_str_has_suffix(a, b + strspn(b, "_")) || g_str_has_suffix(b, a + strspn(a, "_")))
		return true;
	while (a[same] == b[same])
		same++;
	return same && strchr("CD", a[same - 1]) && g_ascii_isdigit(a[same]) &&
	       g_ascii_isdigit(b[same]) && !strcmp(a + same + 1, b + same + 1);
}

bool symtab_is_folded(const GArray *symtab, u64 address)
{
	const struct range *shortest = NULL;

	for_each_range_at(symbol, symtab, address) {
		if (is_function_at(symbol, address) &&
		    (!shortest || strlen(symbol->what) < strlen(shortest->what)))
			shortest = symbol;
	}
	for_each_range_at(symbol, symtab, address) {
		if (shortest && is_function_at(symbol, address) &&
		    !are_one_name(symbol->what, shortest->what))
			return true;
	}
	return false;
}

const struct range *symtab_find_name(const GArray *symtab, const char *name)
{
	for (guint i = 0; i < symtab->len; i++) {
		if (!strcmp(range_at(symtab, i)->what, name))
			return range_at(symtab, i);
	}
	return NULL;
}

GHashTable *symtab_by_name(const GArray *symtab)
{
	GHashTable *symbols = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < symtab->len; i++) {
		struct range *symbol = range_at(symtab, i);

		g_hash_table_insert(symbols, (void *)symbol->what,
				    g_hash_table_contains(symbols, symbol->what) ? NULL : symbol);
	}
	return symbols;
}

const struct range *symtab_first_function(const GArray *symtab)
{
	for (guint i = 0; i < symtab->len; i++) {
		if (!(range_at(symtab, i)->flags & (SYMBOL_DATA | SYMBOL_LABEL)))
			return range_at(symtab, i);
	}
	return NULL;
}

bool is_kernel_marker(const char *name)
{
	if (name[0] == '.')
		return name[1] == 'L' || g_str_has_prefix(name, ".klp.sym.");
	return name[0] == '$' || (name[0] == 'L' && name[1] == '0');
}
