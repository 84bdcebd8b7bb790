/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/fix/outputs.h"

/* Later lines count only all together, and later numbers only with their whole line. */
#define MAX_LINES 20000
#define MAX_NUMBERS 64
#define MAX_QUOTED 100

#define SEPARATORS " \t\r=:,;()[]{}\"'|"
#define TIME_OR_RATE \
	"\\b\\d[\\d.,]* ?(?:(?:[mun]|\\xc2\\xb5)?(?:s|secs?)|seconds?|[A-Za-z]*/(?:s|sec))\\b"

enum fact_kind {
	FACT_LINE,
	FACT_WORDS,  /* of a line, less its numbers */
	FACT_NUMBER, /* at one place among those words */
	FACT_LENGTH, /* of the output, in lines */
	FACT_REST,   /* the lines after MAX_LINES, and those that are not text */
};

/* Something that an output has. */
struct fact {
	u64 hash; /* first, as it is the key */
	enum fact_kind kind;
	u64 count;    /* the least in any run */
	size_t start; /* of its line in the first run */
};

struct outputs {
	const GPtrArray *ignored;
	GRegex *time_or_rate;
	GBytes *first;
	GHashTable *facts; /* a set of struct fact; NULL before the first run */
};

struct outputs *outputs_new(const GPtrArray *ignored)
{
	struct outputs *outputs = g_new0(struct outputs, 1);

	outputs->ignored = ignored;
	outputs->time_or_rate = g_regex_new(TIME_OR_RATE, G_REGEX_RAW, 0, NULL);
	return outputs;
}

void outputs_free(struct outputs *outputs)
{
	g_clear_pointer(&outputs->facts, g_hash_table_unref);
	g_clear_pointer(&outputs->first, g_bytes_unref);
	g_regex_unref(outputs->time_or_rate);
	g_free(outputs);
}

/* FNV-1a, going on from @hash. */
static u64 hash_bytes(u64 hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const u8 *)bytes)[i]) * UINT64_C(0x100000001b3);
	return hash;
}

static u64 hash_word(u64 hash, const char *word)
{
	return hash_bytes(hash, word, strlen(word) + 1);
}

static void add_fact(GHashTable *facts, enum fact_kind kind, u64 hash, size_t start)
{
	struct fact key = { hash_bytes(hash, &kind, sizeof(kind)), kind, 1, start };
	struct fact *known = g_hash_table_lookup(facts, &key);

	if (known)
		known->count++;
	else
		g_hash_table_add(facts, g_memdup2(&key, sizeof(key)));
}

/* Any word with a digit is a number: an address or a checksum too. */
static void add_line(GHashTable *facts, char *line, size_t start)
{
	const char *numbers[MAX_NUMBERS];
	u64 whole = 1, words = 1;
	size_t nr_numbers = 0;

	for (const char *word; (word = strsep(&line, SEPARATORS));) {
		bool is_number = strpbrk(word, "0123456789");

		if (!*word)
			continue;
		whole = hash_word(whole, word);
		words = hash_word(words, is_number ? "" : word);
		if (is_number && nr_numbers < MAX_NUMBERS)
			numbers[nr_numbers++] = word;
	}
	add_fact(facts, FACT_LINE, whole, start);
	add_fact(facts, FACT_WORDS, words, start);
	for (size_t i = 0; i < nr_numbers; i++)
		add_fact(facts, FACT_NUMBER,
			 hash_word(hash_bytes(words, &i, sizeof(i)), numbers[i]), start);
}

static bool is_ignored(const struct outputs *outputs, const char *line, size_t length)
{
	for (guint i = 0; i < outputs->ignored->len; i++) {
		if (g_regex_match_full(outputs->ignored->pdata[i], line, (gssize)length, 0, 0, NULL,
				       NULL))
			return true;
	}
	return false;
}

static size_t line_length(const char *text, size_t size, size_t start)
{
	const char *end = memchr(text + start, '\n', size - start);

	return end ? (size_t)(end - text) - start : size - start;
}

static GHashTable *facts_of(const struct outputs *outputs, GBytes *output)
{
	GHashTable *facts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	size_t size, length;
	const char *text = g_bytes_get_data(output, &size);
	u64 nr_lines = 0, rest = 0;

	for (size_t start = 0; start < size; start += length + 1) {
		g_autofree char *timeless = NULL;
		const char *line = text + start;

		length = line_length(text, size, start);
		if (is_ignored(outputs, line, length))
			continue;
		if (++nr_lines <= MAX_LINES && !memchr(line, '\0', length))
			timeless = g_regex_replace_literal(outputs->time_or_rate, line,
							   (gssize)length, 0, "", 0, NULL);
		if (timeless)
			add_line(facts, timeless, start);
		else
			rest += hash_bytes(1, line, length);
	}
	add_fact(facts, FACT_LENGTH, nr_lines, 0);
	add_fact(facts, FACT_REST, rest, 0);
	return facts;
}

static gboolean keep_least(void *key, G_GNUC_UNUSED void *value, void *others)
{
	struct fact *fact = key, *other = g_hash_table_lookup(others, fact);

	fact->count = other ? MIN(fact->count, other->count) : 0;
	return !fact->count;
}

void outputs_add(struct outputs *outputs, GBytes *output)
{
	g_autoptr(GHashTable) facts = facts_of(outputs, output);

	if (outputs->facts) {
		g_hash_table_foreach_remove(outputs->facts, keep_least, facts);
		return;
	}
	outputs->facts = g_steal_pointer(&facts);
	outputs->first = g_bytes_ref(output);
}

/* A line says more than a count of lines does. */
static bool tells_more(const struct fact *a, const struct fact *b)
{
	return (COMPARE(a->kind >= FACT_LENGTH, b->kind >= FACT_LENGTH)
			?: COMPARE(a->start, b->start)
			   ?: COMPARE(a->kind, b->kind)) < 0;
}

bool outputs_check(const struct outputs *expected, const struct outputs *seen, GError **error)
{
	g_autoptr(GList) facts = g_hash_table_get_keys(expected->facts);
	const struct fact *lost = NULL;
	size_t size;
	const char *text = g_bytes_get_data(expected->first, &size);

	for (const GList *at = facts; at; at = at->next) {
		const struct fact *fact = at->data, *found = g_hash_table_lookup(seen->facts, fact);

		if ((!found || found->count < fact->count) && (!lost || tells_more(fact, lost)))
			lost = fact;
	}
	if (!lost)
		return true;
	if (lost->kind >= FACT_LENGTH)
		return fail(error, lost->kind == FACT_LENGTH
					   ? "the output has another number of lines"
					   : "the output changed");
	return fail(error, "the output changed at '%.*s' (if that line may change, give --ignore)",
		    (int)MIN(line_length(text, size, lost->start), MAX_QUOTED), text + lost->start);
}
