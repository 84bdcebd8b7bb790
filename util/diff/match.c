/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/diff/match.h"

struct member {
	const struct finding *finding;
	enum side side;
	GHashTable *keys;      /* of the fields that take part */
	GHashTable *pairs;     /* their identities */
	bool named;	       /* the keys name variables or members, not just mappings */
	struct member *leader; /* towards the first member of its match */
	bool matched;
};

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

char *pair_identity(const struct finding_pair *pair)
{
	g_autofree char *reader = function_stem(pair->reader);
	g_autofree char *writer = function_stem(pair->writer);

	/* Names are escaped, so none holds a newline. */
	return g_strconcat(reader, "\n", writer, NULL);
}

/* A field that merely lies on the line moves with every change of layout. */
static bool takes_part(const struct finding_field *field)
{
	return field->contended || field->writes;
}

static void describe(struct member *member)
{
	const struct finding *finding = member->finding;

	member->leader = member;
	member->keys = g_hash_table_new(g_str_hash, g_str_equal);
	member->pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (size_t i = 0; i < finding->nr_fields; i++)
		member->named |= finding->fields[i].named && takes_part(&finding->fields[i]);
	for (size_t i = 0; i < finding->nr_fields; i++) {
		const struct finding_field *field = &finding->fields[i];

		if (takes_part(field) && field->named == member->named)
			g_hash_table_add(member->keys, (char *)field->key);
	}
	for (size_t i = 0; i < finding->nr_pairs; i++)
		g_hash_table_add(member->pairs, pair_identity(&finding->pairs[i]));
}

static void clear_member(void *item)
{
	struct member *member = item;

	g_hash_table_unref(member->keys);
	g_hash_table_unref(member->pairs);
}

static gboolean is_in_set(void *name, G_GNUC_UNUSED void *value, void *set)
{
	return g_hash_table_contains(set, name);
}

static bool sets_meet(GHashTable *a, GHashTable *b)
{
	return g_hash_table_find(a, is_in_set, b);
}

/* All of the heap has one key, so unnamed data needs the same functions too. */
static bool have_same_data(const struct member *a, const struct member *b)
{
	if (a->named != b->named || !sets_meet(a->keys, b->keys))
		return false;
	return a->named || sets_meet(a->pairs, b->pairs) || !a->finding->nr_pairs ||
	       !b->finding->nr_pairs;
}

/* For data that has a name in only one run, say of a build with debug information. */
static bool have_same_code(const struct member *a, const struct member *b)
{
	return !(a->matched && b->matched) && !(a->named && b->named) &&
	       sets_meet(a->pairs, b->pairs);
}

static struct member *leader_of(struct member *member)
{
	while (member->leader != member)
		member = member->leader = member->leader->leader;
	return member;
}

static void join_where(struct member *members, size_t nr_before, size_t count,
		       bool (*alike)(const struct member *, const struct member *))
{
	for (struct member *a = members; a < members + nr_before; a++) {
		for (struct member *b = members + nr_before; b < members + count; b++) {
			struct member *one, *other;

			if (!alike(a, b))
				continue;
			one = leader_of(a);
			other = leader_of(b);
			MAX(one, other)->leader = MIN(one, other);
			a->matched = b->matched = true;
		}
	}
}

static void clear_match(void *item)
{
	struct finding_match *match = item;

	for (enum side side = 0; side < NR_SIDES; side++)
		g_ptr_array_unref(match->findings[side]);
}

static GArray *gather(struct member *members, size_t count)
{
	GArray *matches = g_array_new(false, false, sizeof(struct finding_match));
	g_autofree guint *places = g_new0(guint, count); /* of each leader's match */

	g_array_set_clear_func(matches, clear_match);
	for (size_t i = 0; i < count; i++) {
		size_t leader = (size_t)(leader_of(&members[i]) - members);
		struct finding_match *match;

		if (leader == i) {
			struct finding_match empty = { { g_ptr_array_new(), g_ptr_array_new() } };

			places[i] = matches->len;
			g_array_append_val(matches, empty);
		}
		match = &g_array_index(matches, struct finding_match, places[leader]);
		g_ptr_array_add(match->findings[members[i].side], (void *)members[i].finding);
	}
	return matches;
}

GArray *findings_match(const struct findings *const runs[NR_SIDES])
{
	g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct member));
	size_t nr_before = runs[BEFORE]->nr_findings;
	struct member *members;

	g_array_set_clear_func(list, clear_member);
	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < runs[side]->nr_findings; i++) {
			struct member member = { .finding = &runs[side]->findings[i],
						 .side = side };

			g_array_append_val(list, member);
		}
	}
	members = (struct member *)list->data;
	for (guint i = 0; i < list->len; i++)
		describe(&members[i]);
	if (list->len) {
		join_where(members, nr_before, list->len, have_same_data);
		join_where(members, nr_before, list->len, have_same_code);
	}
	return gather(members, list->len);
}

static bool has_key(const struct finding *finding, const char *key)
{
	for (size_t i = 0; i < finding->nr_fields; i++) {
		if (!strcmp(finding->fields[i].key, key))
			return true;
	}
	return false;
}

static bool holds_fields_of(const struct finding *holder, const struct finding *finding)
{
	for (size_t i = 0; i < finding->nr_fields; i++) {
		if (takes_part(&finding->fields[i]) && !has_key(holder, finding->fields[i].key))
			return false;
	}
	return true;
}

/* Between mixed and true sharing a verdict can waver, so there the fields must have parted too. */
static bool was_parted(const struct finding *finding, const GPtrArray *others)
{
	if (finding->verdict != VERDICT_MIXED)
		return finding->verdict == VERDICT_FALSE_SHARING;
	for (guint i = 0; i < others->len; i++) {
		if (holds_fields_of(others->pdata[i], finding))
			return false;
	}
	return true;
}

bool match_is_padded_away(const struct finding_match *match, enum side side)
{
	const GPtrArray *own = match->findings[side], *others = match->findings[!side];

	for (guint i = 0; i < others->len; i++) {
		if (((const struct finding *)others->pdata[i])->verdict != VERDICT_TRUE_SHARING)
			return false;
	}
	for (guint i = 0; others->len && i < own->len; i++) {
		if (was_parted(own->pdata[i], others))
			return true;
	}
	return false;
}
