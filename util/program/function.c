/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/function.h"

#include "util/arch/kernel.h"
#include "util/program/symbols/debug-info.h"
#include "util/program/symbols/saved-code.h"
#include "util/program/types/type.h"

/* Code without symbols or unwind tables is cut into stretches about as long as a small function. */
#define STRETCH 256

struct functions {
	GPtrArray *all;	     /* struct function *, by id */
	GHashTable *named;   /* struct symbol * -> struct function * */
	struct table places; /* of those without a symbol: object and start -> index in unnamed */
	GPtrArray *unnamed;
};

/* A runtime compiles a method several times, and each version is the same function. */
static bool is_version(const struct symbol *symbol)
{
	u32 id, offset;

	return dso_generated_place(symbol->dso, symbol->start, &id, &offset);
}

static guint hash_symbol(const void *key)
{
	const struct symbol *symbol = key;

	return is_version(symbol) ? g_str_hash(symbol->name) : g_int64_hash(&symbol->start);
}

static gboolean is_same_symbol(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	bool same_place =
		(a->start == b->start && a->end == b->end) || (is_version(a) && is_version(b));

	return a == b ||
	       (same_place && !strcmp(a->dso->name, b->dso->name) && !strcmp(a->name, b->name));
}

struct functions *functions_new(void)
{
	struct functions *functions = g_new0(struct functions, 1);

	functions->all = g_ptr_array_new_with_free_func(g_free);
	functions->named = g_hash_table_new(hash_symbol, is_same_symbol);
	functions->unnamed = g_ptr_array_new();
	return functions;
}

void functions_free(struct functions *functions)
{
	g_ptr_array_unref(functions->all);
	g_hash_table_unref(functions->named);
	table_clear(&functions->places);
	g_ptr_array_unref(functions->unnamed);
	g_free(functions);
}

/* It knows a lock where there are no types to tell. */
static bool is_locking_code(const struct code *code)
{
	const char *name = code->symbol->brief + strspn(code->symbol->brief, "_");

	return lock_of_function(NULL, code->symbol->brief) ||
	       function_has_role(name, FUNCTION_LOCKS) ||
	       (code->mode != PERF_RECORD_MISC_USER &&
		function_has_role(name, FUNCTION_LOCKS_IN_KERNEL));
}

static struct function *add_function(struct functions *functions, struct function function)
{
	function.id = functions->all->len;
	function.stable_name = intern_string(function.stable_name);
	g_ptr_array_add(functions->all, g_memdup2(&function, sizeof(function)));
	return functions->all->pdata[function.id];
}

static const struct function *find_named(struct functions *functions, const struct code *code)
{
	struct function *function = g_hash_table_lookup(functions->named, code->symbol);

	if (!function) {
		function = add_function(functions,
					(struct function){ .symbol = code->symbol,
							   .stable_name = code->symbol->brief,
							   .locks = is_locking_code(code) });
		g_hash_table_insert(functions->named, (void *)code->symbol, function);
	}
	return function;
}

static const struct function *find_unnamed(struct functions *functions, const struct code *code)
{
	struct function function = { .stable_name = code_object(code) };
	u64 address, end;
	u32 index;

	function.has_start = code->dso && dso_link_address(code->dso, code->offset, &address) &&
			     dso_function_bounds(code->dso, address, &function.start, &end);
	index = table_add(
		&functions->places,
		(struct table_key){ (uintptr_t)code->dso + function.has_start,
				    function.has_start ? function.start : code->offset / STRETCH });
	if (index == functions->unnamed->len)
		g_ptr_array_add(functions->unnamed, add_function(functions, function));
	return functions->unnamed->pdata[index];
}

const struct function *code_function(const struct code *code)
{
	if (!code->function)
		((struct code *)code)->function =
			(code->symbol ? find_named : find_unnamed)(code->functions, code);
	return code->function;
}

char *function_stem(const char *function)
{
	static const char *const marks[] = { " [clone ", ".isra.",     ".constprop.", ".part.",
					     ".cold",	 ".lto_priv.", ".llvm." };
	char *stem = g_strdup(function);

	for (size_t i = 0; stem && i < G_N_ELEMENTS(marks); i++) {
		char *mark = strstr(stem, marks[i]);

		if (mark && mark != stem)
			*mark = '\0';
	}
	return stem;
}

struct sample_site *kernel_site_new(const struct decoded_function *function, const char *name,
				    u64 address, const struct skids *skids)
{
	const struct instruction *here = instruction_at(function, address);
	struct sample_site *site = NULL;

	if (!here || !function->is_kernel || tick_was_held_up(function, here))
		return NULL;
	if (function_has_role(name + strspn(name, "_"), FUNCTION_SPINS_IN_KERNEL))
		site = spin_site_new(function, here);
	return site ?: sample_site_new(function, address, skids);
}
