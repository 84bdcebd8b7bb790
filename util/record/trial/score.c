/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/trial/score.h"

#include <math.h>

/* A number that is not the end of a name such as p99, and the letters that follow it. */
#define NUMBER                                                                            \
	"(?<![A-Za-z0-9.])(-?(?:\\d{1,3}(?:,\\d{3})+(?!\\d)|\\d+|(?=\\.\\d))(?:\\.\\d+)?" \
	"(?:[eE][-+]?\\d+)?) ?([A-Za-z\\x80-\\xff]*)"
/* A score is sought in so much of the output's end. */
#define MAX_SEARCHED (16 << 20)

GRegex *output_pattern_new(const char *pattern, GError **error)
{
	g_autoptr(GError) cause = NULL;
	GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, &cause);

	if (!regex)
		fail_usage(error, "%s", cause->message);
	return regex;
}

struct scorer *scorer_new(const struct trial_options *options, GError **error)
{
	AUTO(scorer_free) struct scorer *scorer = g_new0(struct scorer, 1);

	if (options->lower_is_better && !options->score) {
		fail_usage(error, "--lower-is-better needs --score");
		return NULL;
	}
	if (options->score && !(scorer->pattern = output_pattern_new(options->score, error))) {
		g_prefix_error(error, "--score: ");
		return NULL;
	}
	return g_steal_pointer(&scorer);
}

void scorer_free(struct scorer *scorer)
{
	g_clear_pointer(&scorer->pattern, g_regex_unref);
	g_free(scorer->unit);
	g_free(scorer);
}

/* The line with the last match, or NULL. Sets @column to where that or its first group starts. */
static char *find_last_match(const GRegex *pattern, GBytes *output, int *column)
{
	g_autoptr(GMatchInfo) match = NULL;
	size_t size;
	const char *text = g_bytes_get_data(output, &size), *line, *end;
	int start = -1;

	if (!size)
		return NULL;
	text += size - MIN(size, MAX_SEARCHED);
	size = MIN(size, MAX_SEARCHED);
	g_regex_match_full(pattern, text, (gssize)size, 0, 0, &match, NULL);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL))
		g_match_info_fetch_pos(match, g_regex_get_capture_count(pattern) > 0, &start, NULL);
	if (start < 0)
		return NULL;
	end = memchr(text + start, '\n', size - (size_t)start) ?: text + size;
	line = memrchr(text, '\n', (size_t)start);
	line = line ? line + 1 : text;
	*column = (int)(text + start - line);
	return g_strndup(line, (size_t)(end - line));
}

/* The first that reaches past @column: a match may start in the middle of a number. */
static bool find_number(GMatchInfo *match, int column)
{
	int end;

	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		if (g_match_info_fetch_pos(match, 1, NULL, &end) && end > column)
			return true;
	}
	return false;
}

static bool read_score(struct scorer *scorer, const struct run *run, double *score, GError **error)
{
	g_autoptr(GRegex) number = g_regex_new(NUMBER, G_REGEX_RAW, 0, NULL);
	int column = 0;
	g_autofree char *line = find_last_match(scorer->pattern, run->output, &column);
	g_autofree char *text = NULL, *unit = NULL;
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GString) digits = NULL;

	if (!line || !g_regex_match(number, line, 0, &match) || !find_number(match, column))
		return fail(error, "%s printed no number at '%s', the pattern of --score",
			    run->name, g_regex_get_pattern(scorer->pattern));
	text = g_match_info_fetch(match, 1);
	unit = g_match_info_fetch(match, 2);
	digits = g_string_new(text);
	g_string_replace(digits, ",", "", 0);
	*score = g_ascii_strtod(digits->str, NULL);
	if (!(*score > 0 && isfinite(*score)))
		return fail(error, "%s gave the score %s, and only those above 0 can be compared",
			    run->name, text);
	scorer->unit = scorer->unit ?: g_strdup(unit);
	return !strcmp(unit, scorer->unit) ||
	       fail(error,
		    "%s gave its score in '%s', and an earlier run in '%s'; print it in one unit",
		    run->name, unit, scorer->unit);
}

bool scorer_measure(struct scorer *scorer, struct runner *runner, const struct run *run,
		    double measures[NR_MEASURES], GError **error)
{
	measures[MEASURE_WALL] = run->wall;
	measures[MEASURE_CPU] = run->cpu;
	if (!scorer->pattern || read_score(scorer, run, &measures[MEASURE_SCORE], error))
		return true;
	runner_blame(runner, run);
	return false;
}
