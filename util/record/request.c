/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/request.h"

#define OWN_LETTERS "ehklvu"
#define OWN_LETTERS_WITH_VALUE "el"
/* Of perf record's letters: those that take the next word, and those that take only their own. */
#define PERF_LETTERS_WITH_VALUE "cCDeFGjkmoprtu"
#define PERF_LETTERS_WITH_SUFFIX "ISz"

struct long_option {
	const char *name;
	char letter; /* or 0 */
	bool takes_value;
};

static const struct long_option own_options[] = {
	{ "event", 0, true },	    { "ldlat", 0, true },     { "all-user", 0, false },
	{ "all-kernel", 0, false }, { "verbose", 0, false },  { "timer", 0, false },
	{ "hardware", 0, false },   { "no-watch", 0, false }, { "no-waits", 0, false },
	{ "cost", 0, false },	    { "alloc", 0, false },    { "help", 0, false },
	{ NULL, 0, false },
};

/*
 * perf record's options, as far as we need to know them: to find the workload, and to see what is
 * recorded. The value of one that is missing here is taken for the workload, so it and all that
 * follows still reach perf unchanged.
 */
static const struct long_option perf_options[] = {
	{ "affinity", 0, true },
	{ "all-cpus", 'a', false },
	{ "branch-filter", 'j', true },
	{ "call-graph", 'g', true },
	{ "cgroup", 'G', true },
	{ "clang-opt", 0, true },
	{ "clang-path", 0, true },
	{ "clockid", 'k', true },
	{ "control", 0, true },
	{ "count", 'c', true },
	{ "cpu", 'C', true },
	{ "delay", 'D', true },
	{ "event", 'e', true },
	{ "filter", 0, true },
	{ "freq", 'F', true },
	{ "max-size", 0, true },
	{ "mmap-flush", 0, true },
	{ "mmap-pages", 'm', true },
	{ "num-thread-synthesize", 0, true },
	{ "off-cpu", 0, false },
	{ "off-cpu-thresh", 0, true },
	{ "output", 'o', true },
	{ "pfm-events", 0, true },
	{ "pid", 'p', true },
	{ "proc-map-timeout", 0, true },
	{ "quiet", 'q', false },
	{ "realtime", 'r', true },
	{ "setup-filter", 0, true },
	{ "switch-max-files", 0, true },
	{ "switch-output", 0, false },
	{ "switch-output-event", 0, true },
	{ "synth", 0, true },
	{ "tid", 't', true },
	{ "uid", 'u', true },
	{ "user-regs", 0, false },
	{ "vmlinux", 0, true },
	{ NULL, 0, false },
};

struct splitter {
	struct record_request *request;
	char **next, **end;
	bool past_dashes;
	bool follows_tasks;
};

/* @word is "--NAME" or "--NAME=VALUE". As in perf, the start of a name will do. */
static const struct long_option *find_option(const struct long_option *options, const char *word)
{
	const char *name = word + 2;
	size_t length = strcspn(name, "=");
	const struct long_option *abbreviated = NULL;

	for (; options->name; options++) {
		if (strncmp(options->name, name, length) != 0)
			continue;
		if (!options->name[length])
			return options;
		abbreviated = abbreviated ?: options;
	}
	return abbreviated;
}

static void note_perf_letter(struct splitter *splitter, char letter)
{
	struct record_request *request = splitter->request;

	request->sets_rate |= letter == 'F' || letter == 'c';
	request->call_chains |= letter == 'g';
	request->quiet |= letter == 'q';
	request->whole_cpus |= letter == 'a' || letter == 'C';
	splitter->follows_tasks |= letter == 'p' || letter == 't' || letter == 'u';
}

static void move_word(struct splitter *splitter, GPtrArray *words)
{
	if (splitter->next < splitter->end)
		g_ptr_array_add(words, g_strdup(*splitter->next++));
}

static void split_long_option(struct splitter *splitter)
{
	const char *word = *splitter->next;
	const struct long_option *option =
		splitter->past_dashes ? NULL : find_option(own_options, word);
	GPtrArray *words = option ? splitter->request->own_words : splitter->request->perf_words;

	option = option ?: find_option(perf_options, word);
	move_word(splitter, words);
	if (!option)
		return;
	note_perf_letter(splitter, option->letter);
	if (option->takes_value && !strchr(word, '='))
		move_word(splitter, words);
	if (option->letter == 'o')
		splitter->request->output =
			strchr(word, '=') ? strchr(word, '=') + 1 : splitter->next[-1];
	if (option->letter == 'g')
		splitter->request->dumps_stack = strstr(splitter->next[-1], "dwarf");
	splitter->request->names_registers |= !strcmp(option->name, "user-regs");
}

/* A word such as "-ugF99" may hold letters of both kinds. */
static void split_letters(struct splitter *splitter)
{
	struct record_request *request = splitter->request;
	g_autoptr(GString) own = g_string_new("-");
	g_autoptr(GString) perf = g_string_new("-");
	GPtrArray *awaits_value = NULL;

	for (const char *letter = *splitter->next++ + 1; *letter; letter++) {
		bool is_own = !splitter->past_dashes && strchr(OWN_LETTERS, *letter);
		bool has_value =
			strchr(is_own ? OWN_LETTERS_WITH_VALUE : PERF_LETTERS_WITH_VALUE, *letter);

		if (!is_own)
			note_perf_letter(splitter, *letter);
		if (!is_own && *letter == 'o')
			request->output = letter[1] ? letter + 1 : *splitter->next;
		if (has_value && !letter[1])
			awaits_value = is_own ? request->own_words : request->perf_words;
		if (has_value || strchr(PERF_LETTERS_WITH_SUFFIX, *letter)) {
			g_string_append(is_own ? own : perf, letter);
			break;
		}
		g_string_append_c(is_own ? own : perf, *letter);
	}
	if (own->len > 1)
		g_ptr_array_add(request->own_words, g_strdup(own->str));
	if (perf->len > 1)
		g_ptr_array_add(request->perf_words, g_strdup(perf->str));
	if (awaits_value)
		move_word(splitter, awaits_value);
}

/* Stops at the workload, or at the "--" that perf record needs before it. */
static void split_options(struct splitter *splitter)
{
	while (splitter->next < splitter->end) {
		const char *word = *splitter->next;

		if (word[0] != '-' || !word[1])
			return;
		if (word[1] != '-') {
			split_letters(splitter);
		} else if (word[2]) {
			split_long_option(splitter);
		} else if (!splitter->past_dashes) {
			splitter->past_dashes = true;
			splitter->next++;
		} else {
			move_word(splitter, splitter->request->perf_words);
			return;
		}
	}
}

struct record_request *record_request_new(int argc, char **argv)
{
	struct record_request *request = g_new0(struct record_request, 1);
	struct splitter splitter = { .request = request, .next = argv, .end = argv + argc };

	request->latency = DEFAULT_LATENCY;
	request->events = g_ptr_array_new();
	request->perf_words = g_ptr_array_new_with_free_func(g_free);
	request->own_words = g_ptr_array_new_with_free_func(g_free);

	move_word(&splitter, request->own_words);
	split_options(&splitter);
	request->whole_cpus |= splitter.next == splitter.end && !splitter.follows_tasks;
	request->workload = request->perf_words->len;
	while (splitter.next < splitter.end)
		move_word(&splitter, request->perf_words);
	g_ptr_array_add(request->own_words, NULL);
	return request;
}

void record_request_free(struct record_request *request)
{
	g_ptr_array_unref(request->events);
	g_ptr_array_unref(request->perf_words);
	g_ptr_array_unref(request->own_words);
	g_free(request);
}
