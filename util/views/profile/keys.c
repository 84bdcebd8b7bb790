/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/profile/keys.h"

#include "util/program/symbols/debug-info.h"

#define READS_FROM (READS_BRANCH | READS_SOURCE)
#define READS_TO (READS_BRANCH | READS_CODE)

/* What one key sees in a spot. The fields compare in this order. */
struct value {
	bool unknown;
	const char *text;
	s64 number;

	/* These tell namesakes apart, and count only once all keys agree on the rest. */
	const char *scope;
	s64 place;
};

static const struct {
	const char *name;
	unsigned int inputs;
	bool falling;
} keys[NR_SORT_KEYS] = {
	[SORT_PID] = { "pid", READS_THREAD, false },
	[SORT_TID] = { "tid", READS_THREAD, false },
	[SORT_TGID] = { "tgid", READS_PROCESS, false },
	[SORT_COMM] = { "comm", READS_COMM, false },
	[SORT_DSO] = { "dso", READS_CODE, false },
	[SORT_SYMBOL] = { "symbol", READS_CODE, false },
	[SORT_CPU] = { "cpu", READS_CPU, false },
	[SORT_SRCLINE] = { "srcline", READS_CODE | READS_LINE, false },
	[SORT_SRCFILE] = { "srcfile", READS_CODE | READS_LINE, false },
	[SORT_DSO_FROM] = { "dso_from", READS_FROM, true },
	[SORT_DSO_TO] = { "dso_to", READS_TO, true },
	[SORT_SYMBOL_FROM] = { "symbol_from", READS_FROM, false },
	[SORT_SYMBOL_TO] = { "symbol_to", READS_TO, false },
	[SORT_MISPREDICT] = { "mispredict", READS_BRANCH | READS_FLAGS, false },
	[SORT_IN_TX] = { "in_tx", READS_BRANCH | READS_FLAGS, false },
	[SORT_ABORT] = { "abort", READS_BRANCH | READS_FLAGS, false },
	[SORT_CYCLES] = { "cycles", READS_BRANCH | READS_FLAGS, true },
	[SORT_SRCLINE_FROM] = { "srcline_from", READS_FROM, false },
	[SORT_SRCLINE_TO] = { "srcline_to", READS_TO, false },
	[SORT_HISTORY_PREDICTED] = { "callchain_branch_predicted", READS_HISTORY, false },
	[SORT_HISTORY_ABORT] = { "callchain_branch_abort", READS_HISTORY, false },
	[SORT_HISTORY_CYCLES] = { "callchain_branch_cycles", READS_HISTORY, false },
};

const char *sort_key_name(enum sort_key key)
{
	return keys[key].name;
}

const struct code *sort_key_code(enum sort_key key, const struct profile_spot *spot)
{
	return keys[key].inputs & READS_SOURCE ? spot->from : spot->code;
}

const char *code_source_file(const struct code *code)
{
	struct source_line line;

	return code->dso && dso_source_line(code->dso, code->offset, &line) ? line.file : NULL;
}

static bool reject_key(const char *word, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (enum sort_key key = 0; key < SORT_HISTORY_PREDICTED; key++)
		g_string_append_printf(names, "%s%s", key ? ", " : "", keys[key].name);
	return fail_usage(error, "'%s' is no sort key: use %s", word, names->str);
}

/* A key that is there already is left where it is. */
static bool add_key(struct sort_order *order, const char *word, bool *starts_level, GError **error)
{
	enum sort_key key = 0;

	while (key < NR_SORT_KEYS && g_ascii_strncasecmp(word, keys[key].name, strlen(word)))
		key++;
	if (key == NR_SORT_KEYS)
		return reject_key(word, error);
	for (unsigned int i = 0; i < order->nr_keys; i++) {
		if (order->keys[i] == key)
			return true;
	}
	order->nr_levels += *starts_level;
	*starts_level = false;
	order->levels[order->nr_keys] = order->nr_levels - 1;
	order->keys[order->nr_keys++] = key;
	order->inputs |= keys[key].inputs;
	return true;
}

bool sort_order_parse(struct sort_order *order, const char *text, bool hierarchy, GError **error)
{
	bool starts_level = true, in_braces = false;

	*order = (struct sort_order){ 0 };
	for (const char *at = text; *at; at += *at != '\0') {
		g_autofree char *word = g_strndup(at, strcspn(at, "{}, "));

		/* Rows go by their overhead in any case. */
		if (*word && strcmp(word, "overhead") != 0 &&
		    !add_key(order, word, &starts_level, error))
			return false;
		at += strlen(word);
		starts_level |= hierarchy && (!in_braces || *at == '}');
		in_braces = *at == '{' || (in_braces && *at != '}');
	}
	return order->nr_keys || reject_key(text, error);
}

static struct value function_value(const struct profile_spot *spot)
{
	const struct code *code = spot->code;

	if (!code->symbol)
		return (struct value){ .unknown = true, .place = (s64)code->offset };
	return (struct value){ .text = spot->inlined ?: code->symbol->name,
			       .scope = code->dso->name,
			       .place = (s64)code->symbol->start };
}

/* perf orders the ends of branches by address, not by name. */
static struct value branch_end_value(const struct code *code)
{
	if (!code->symbol)
		return (struct value){ .unknown = true, .number = (s64)code->ip };
	return (struct value){ .number = (s64)code->symbol->start, .scope = code->dso->name };
}

static struct value value_of(enum sort_key key, const struct profile_spot *spot)
{
	const struct code *code = sort_key_code(key, spot);
	const struct branch *branch = &spot->branch;

	switch (key) {
	case SORT_PID:
	case SORT_TID:
		return (struct value){ .number = spot->tid };
	case SORT_TGID:
		return (struct value){ .number = spot->pid };
	case SORT_COMM:
		return (struct value){ .text = spot->comm };
	case SORT_CPU:
		return (struct value){ .number = (s32)spot->cpu };
	case SORT_DSO:
	case SORT_DSO_FROM:
	case SORT_DSO_TO:
		return (struct value){ .unknown = !code->dso, .text = code_object(code) };
	case SORT_SYMBOL:
		return function_value(spot);
	case SORT_SYMBOL_FROM:
	case SORT_SYMBOL_TO:
		return branch_end_value(code);
	case SORT_SRCLINE:
	case SORT_SRCLINE_FROM:
	case SORT_SRCLINE_TO:
		return (struct value){ .text = code_source(code) };
	case SORT_SRCFILE:
		return (struct value){ .text = code_source_file(code) };
	case SORT_MISPREDICT:
		return (struct value){ .number = branch->predicted ? 2 : branch->mispredicted };
	case SORT_IN_TX:
		return (struct value){ .number = branch->in_transaction };
	case SORT_ABORT:
		return (struct value){ .number = branch->aborted };
	case SORT_CYCLES:
		return (struct value){ .number = branch->cycles };
	default:
		return (struct value){ 0 };
	}
}

guint spot_hash(const struct sort_order *order, unsigned int level, const struct profile_spot *spot)
{
	u64 hash = 0;

	for (unsigned int i = 0; i < order->nr_keys; i++) {
		struct value value;

		if (order->levels[i] != level)
			continue;
		value = value_of(order->keys[i], spot);
		hash = hash_bits(hash + (u64)value.number + (u64)value.place, 64);
		hash += value.text ? g_str_hash(value.text) : 0;
	}
	return hash_bits(hash, 32);
}

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : g_strcmp0(a, b);
}

int spot_compare(const struct sort_order *order, unsigned int level, const struct profile_spot *a,
		 const struct profile_spot *b)
{
	int last_resort = 0;

	for (unsigned int i = 0; i < order->nr_keys; i++) {
		enum sort_key key = order->keys[i];
		struct value x, y;
		int result;

		if (order->levels[i] != level)
			continue;
		x = value_of(key, keys[key].falling ? b : a);
		y = value_of(key, keys[key].falling ? a : b);
		result = COMPARE(x.unknown, y.unknown) ?: compare_texts(x.text, y.text);
		result = result ?: COMPARE(x.number, y.number);
		if (result)
			return result;
		if (!last_resort)
			last_resort = compare_texts(x.scope, y.scope) ?: COMPARE(x.place, y.place);
	}
	return last_resort;
}
