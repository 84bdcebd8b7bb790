/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/callchain/options.h"

enum setting {
	STYLE,
	ORDER,
	KEY,
	BRANCHES,
	VALUE
};

/* A word may be cut short; it then means the first one here that fits, as in perf. */
static const struct word {
	const char *text;
	enum setting setting;
	unsigned int value;
} words[] = {
	{ "none", STYLE, CALLCHAIN_NONE },
	{ "graph", STYLE, CALLCHAIN_GRAPH },
	{ "flat", STYLE, CALLCHAIN_FLAT },
	{ "fractal", STYLE, CALLCHAIN_FRACTAL },
	{ "folded", STYLE, CALLCHAIN_FOLDED },
	{ "caller", ORDER, true },
	{ "callee", ORDER, false },
	{ "function", KEY, CALLCHAIN_BY_FUNCTION },
	{ "address", KEY, CALLCHAIN_BY_ADDRESS },
	{ "srcline", KEY, CALLCHAIN_BY_SOURCE },
	{ "branch", BRANCHES, true },
	{ "percent", VALUE, CALLCHAIN_PERCENT },
	{ "period", VALUE, CALLCHAIN_PERIOD },
	{ "count", VALUE, CALLCHAIN_COUNT },
};

static void apply_word(struct callchain_options *options, const struct word *word)
{
	switch (word->setting) {
	case STYLE:
		options->style = word->value;
		break;
	case ORDER:
		options->callers_first = word->value;
		break;
	case KEY:
		options->key = word->value;
		break;
	case BRANCHES:
		options->branches = word->value;
		break;
	case VALUE:
		options->value = word->value;
		break;
	}
}

static bool parse_word(struct callchain_options *options, const char *text, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		if (g_str_has_prefix(words[i].text, text)) {
			apply_word(options, &words[i]);
			return true;
		}
	}
	return fail_usage(
		error,
		"'%s' is no call-graph setting: use graph|flat|fractal|folded|none, caller|callee, function|address|srcline, branch or percent|period|count",
		text);
}

static bool parse_threshold(struct callchain_options *options, const char *text, GError **error)
{
	char *rest;

	options->threshold = g_ascii_strtod(text, &rest);
	if (rest != text && (!*rest || !strcmp(rest, "%")) && options->threshold >= 0 &&
	    options->threshold <= 100)
		return true;
	return fail_usage(error, "the call-graph threshold '%s' is not a percentage from 0 to 100",
			  text);
}

static bool parse_limit(struct callchain_options *options, const char *text, GError **error)
{
	guint64 limit;

	if (!g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &limit, NULL))
		return fail_usage(error, "the call-graph limit '%s' is not a number of entries",
				  text);
	options->limit = limit;
	return true;
}

bool callchain_options_parse(void *target, const char *text, GError **error)
{
	struct callchain_options *options = target;
	g_auto(GStrv) parts = g_strsplit(text ?: "none", ",", -1);
	unsigned int nr_numbers = 0;
	bool ok = true;

	options->asked_for = true;
	if (options->style == CALLCHAIN_NONE)
		options->style = CALLCHAIN_GRAPH;
	for (char **part = parts; ok && *part && options->style != CALLCHAIN_NONE; part++) {
		const char *item = g_strstrip(*part);

		if (g_ascii_isalpha(*item))
			ok = parse_word(options, item, error);
		else if (*item)
			ok = (nr_numbers++ ? parse_limit : parse_threshold)(options, item, error);
	}
	return ok;
}
