/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/diff/match.h"

#include "util/program/function.h"

struct member {
	const struct finding *finding;
	enum side side;
	size_t run; /* counted over both sides */
	bool named; /* its keys name variables or members, not just mappings */
	bool vague; /* they name at most a type, which another run may know as a variable */
	struct member *leader; /* towards the first member of its match */
	bool matched;
};

char *pair_identity(const struct finding_pair *pair)
{
	g_autofree char *reader = function_stem(pair->reader);
	g_autofree char *writer = function_stem(pair->writer);

	/* Names are escaped, so none holds a newline. */
	return g_strconcat(reader, "\n", writer, NULL);
}

/*
 * A field that merely lies on the line moves with every change of layout. One without any sample is
 * a lock on which threads slept.
 */
static bool takes_part(const struct finding_field *field)
{
	return field->contended || field->writes || !field->reads;
}

static void describe(struct member *member)
{
	const struct finding *finding = member->finding;

	member->leader = member;
	member->vague = true;
	for (size_t i = 0; i < finding->nr_fields; i++) {
		const struct finding_field *field = &finding->fields[i];

		member->named |= field->named && takes_part(field);
		member->vague &=
			!field->named || !takes_part(field) || !g_strcmp0(field->key, field->type);
	}
}

/* Maps a text to the members (a GPtrArray) that have it. */
static GHashTable *index_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     (GDestroyNotify)g_ptr_array_unref);
}

/* Takes @text. */
static void index_add(GHashTable *index, char *text, struct member *member)
{
	GPtrArray *members = g_hash_table_lookup(index, text);

	if (members) {
		g_free(text);
	} else {
		members = g_ptr_array_new();
		g_hash_table_insert(index, text, members);
	}
	if (!members->len || members->pdata[members->len - 1] != member)
		g_ptr_array_add(members, member);
}

static void index_pairs(GHashTable *index, const char *prefix, struct member *member)
{
	const struct finding_wait *wait = member->finding->wait;

	for (size_t i = 0; wait && i < wait->nr_waiters; i++) {
		g_autofree char *waiter = function_stem(wait->waiters[i].function);

		index_add(index, g_strconcat(prefix, "\nwaits\n\n", waiter, NULL), member);
	}
	for (size_t i = 0; i < member->finding->nr_pairs; i++) {
		g_autofree char *identity = pair_identity(&member->finding->pairs[i]);

		index_add(index, g_strconcat(prefix, "\n", identity, NULL), member);
	}
}

/* All of the heap has one key, so unnamed data needs the same functions too. */
static void index_data(GHashTable *index, struct member *member)
{
	const struct finding *finding = member->finding;

	for (size_t i = 0; i < finding->nr_fields; i++) {
		const struct finding_field *field = &finding->fields[i];

		if (!takes_part(field) || field->named != member->named)
			continue;
		if (member->named || (!finding->nr_pairs && !finding->wait))
			index_add(index, g_strdup(field->key), member);
		else
			index_pairs(index, field->key, member);
	}
}

static struct member *leader_of(struct member *member)
{
	while (member->leader != member)
		member = member->leader = member->leader->leader;
	return member;
}

static void join(struct member *a, struct member *b)
{
	struct member *one = leader_of(a), *other = leader_of(b);

	MAX(one, other)->leader = MIN(one, other);
}

/* The first of @members that is not of @run, or NULL. They are in the order of their runs. */
static struct member *of_other_run(const GPtrArray *members, size_t run)
{
	struct member *first = members->pdata[0], *last = members->pdata[members->len - 1];

	return first->run != run ? first : last->run != run ? last : NULL;
}

static bool join_if_across_runs(const GPtrArray *members)
{
	if (!members->len || !of_other_run(members, ((struct member *)members->pdata[0])->run))
		return false;
	for (guint i = 1; i < members->len; i++)
		join(members->pdata[0], members->pdata[i]);
	return true;
}

static void join_same_data(G_GNUC_UNUSED void *key, void *list, G_GNUC_UNUSED void *unused)
{
	join_if_across_runs(list);
}

/*
 * For data that was renamed, or that one run knows better: with debug information, or call chains.
 */
static void join_same_code(G_GNUC_UNUSED void *pair, void *list, G_GNUC_UNUSED void *unused)
{
	g_autoptr(GPtrArray) loose = g_ptr_array_new();
	const GPtrArray *members = list;
	bool any_unmatched = false;

	for (guint i = 0; i < members->len; i++) {
		struct member *member = members->pdata[i];

		any_unmatched |= !member->matched;
		if (!member->matched || member->vague)
			g_ptr_array_add(loose, member);
	}
	if (!any_unmatched || join_if_across_runs(loose))
		return;
	for (guint i = 0; i < loose->len; i++) {
		struct member *member = loose->pdata[i];

		if (!member->matched && member->vague && of_other_run(members, member->run))
			join(member, of_other_run(members, member->run));
	}
}

/* A member is matched if its match has both sides. */
static void mark_matched(struct member *members, size_t count)
{
	g_autofree u8 *sides = g_new0(u8, count);

	for (size_t i = 0; i < count; i++)
		sides[leader_of(&members[i]) - members] |= BIT(members[i].side);
	for (size_t i = 0; i < count; i++)
		members[i].matched =
			sides[leader_of(&members[i]) - members] == (BIT(BEFORE) | BIT(AFTER));
}

static void join_all(struct member *members, size_t count)
{
	g_autoptr(GHashTable) by_data = index_new(), by_code = index_new();

	for (size_t i = 0; i < count; i++) {
		describe(&members[i]);
		index_data(by_data, &members[i]);
		index_pairs(by_code, "", &members[i]);
	}
	g_hash_table_foreach(by_data, join_same_data, NULL);
	mark_matched(members, count);
	g_hash_table_foreach(by_code, join_same_code, NULL);
}

static void clear_match(void *item)
{
	struct finding_match *match = item;

	for (enum side side = 0; side < NR_SIDES; side++)
		g_ptr_array_unref(match->findings[side]);
	g_free(match->contended);
}

static GArray *gather(struct member *members, size_t count, size_t nr_runs)
{
	GArray *matches = g_array_new(false, false, sizeof(struct finding_match));
	g_autofree guint *places = g_new0(guint, count); /* of each leader's match */

	g_array_set_clear_func(matches, clear_match);
	for (size_t i = 0; i < count; i++) {
		size_t leader = (size_t)(leader_of(&members[i]) - members);
		struct finding_match *match;

		if (leader == i) {
			struct finding_match empty = { { g_ptr_array_new(), g_ptr_array_new() },
						       g_new0(u64, nr_runs) };

			places[i] = matches->len;
			g_array_append_val(matches, empty);
		}
		match = &g_array_index(matches, struct finding_match, places[leader]);
		g_ptr_array_add(match->findings[members[i].side], (void *)members[i].finding);
		match->contended[members[i].run] += members[i].finding->contended;
	}
	return matches;
}

GArray *findings_match(const struct series sides[NR_SIDES])
{
	g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct member));
	size_t nr_runs = 0;

	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < sides[side].nr_runs; i++, nr_runs++) {
			const struct findings *run = sides[side].runs[i];

			for (size_t j = 0; j < run->nr_findings; j++)
				g_array_append_vals(
					list,
					&(struct member){ &run->findings[j], side, .run = nr_runs },
					1);
		}
	}
	join_all((struct member *)list->data, list->len);
	return gather((struct member *)list->data, list->len, nr_runs);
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
