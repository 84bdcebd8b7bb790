/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the view and the tables that a recording gets. */
#include "util/views/profile/profile.h"

#include "util/views/profile/rows.h"

#define NO_BRANCHES "%s has no branch stacks: record with -b"

#define SAMPLE_KEYS "comm,dso,symbol"
#define BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to,cycles"
#define HISTORY_KEYS \
	"srcline,symbol,dso,callchain_branch_predicted,callchain_branch_abort,callchain_branch_cycles"

/* An LBR call stack is a call chain; and perf takes branches beside a stack dump for one too. */
static bool was_recorded_for_branches(const struct recording *recording)
{
	if (recording->sample_types & PERF_SAMPLE_STACK_USER)
		return false;
	for (unsigned int i = 0; i < recording->nr_events; i++) {
		const struct event *event = recording->events[i];

		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
		    !event_has_lbr_calls(event))
			return true;
	}
	return false;
}

static bool choose_view(struct profile *profile, const struct profile_options *options,
			GError **error)
{
	const struct recording *recording = profile->session->recording;

	if (!(recording->sample_types & PERF_SAMPLE_BRANCH_STACK)) {
		bool has_chains = recording->sample_types & PERF_SAMPLE_CALLCHAIN;

		if (options->branches == CHOICE_YES || (options->branch_history && !has_chains))
			return fail(error, NO_BRANCHES, recording->name);
		/* perf shows the samples then. */
		if (options->total_cycles || options->branch_history)
			notes_add(profile->session->notes, NO_BRANCHES, recording->name);
		return true;
	}
	if (options->total_cycles)
		profile->view = PROFILE_BLOCKS;
	else if (options->branch_history || options->branches == CHOICE_NO)
		profile->view = PROFILE_SAMPLES;
	else if (options->branches == CHOICE_YES || was_recorded_for_branches(recording))
		profile->view = PROFILE_BRANCHES;
	return true;
}

static bool choose_keys(struct profile *profile, const struct profile_options *options,
			GError **error)
{
	const char *usual = options->branch_history ? HISTORY_KEYS : SAMPLE_KEYS;
	const char *sort = options->sort ?: "+";
	g_autofree char *keys = NULL;

	if (profile->view != PROFILE_SAMPLES)
		usual = BRANCH_KEYS;
	keys = *sort == '+' ? g_strconcat(usual, ",", sort + 1, NULL) : g_strdup(sort);
	if (!sort_order_parse(&profile->order, keys, options->hierarchy, error))
		return false;
	if (profile->order.inputs & READS_BRANCH && profile->view == PROFILE_SAMPLES)
		return fail_usage(
			error,
			"--sort %s needs the table of branches: record with -b, and give neither --no-branch-stack nor --branch-history",
			sort);
	if (profile->order.inputs & READS_HISTORY && !options->branch_history)
		return fail_usage(error, "--sort %s needs --branch-history", sort);
	return true;
}

static void start_chains(struct profile *profile, const struct profile_options *options)
{
	const struct recording *recording = profile->session->recording;
	struct callchain_options callchain;

	if (!options->callchain || profile->view != PROFILE_SAMPLES)
		return;
	callchain = *options->callchain;
	profile->children = options->children && recording->sample_types & PERF_SAMPLE_CALLCHAIN;
	profile->shows_chains = callchain.style != CALLCHAIN_NONE;
	if (profile->children && !profile->shows_chains)
		callchain.style = CALLCHAIN_GRAPH;
	if (options->branch_history) {
		callchain.key = CALLCHAIN_BY_ADDRESS;
		callchain.branches = true;
		callchain.branch_counts = was_recorded_for_branches(recording);
	}
	profile->stacks = stacks_new(profile->session, &callchain);
	profile->shows_chains &= profile->stacks != NULL;
}

static void table_free(void *data)
{
	struct profile_table *table = data;

	g_free(table->title);
	g_free(table->members);
	g_ptr_array_unref(table->rows);
	g_array_unref(table->blocks);
	g_free(table);
}

static char *make_title(const struct profile_table *table, const struct event *leader)
{
	const char *group = table->is_group ? leader->group_name : NULL;
	GString *title = g_string_new(NULL);

	if (group)
		g_string_printf(title, "%s { ",
				strcmp(group, "{anon_group}") ? group : "anon group");
	for (unsigned int i = 0; i < table->nr_members; i++)
		g_string_append_printf(title, "%s%s", i ? ", " : "", table->members[i].event->name);
	if (group)
		g_string_append(title, " }");
	return g_string_free(title, false);
}

/* For @count events from @leader on; NULL if none of them has samples. */
static struct profile_table *table_new(const struct profile *profile, const u64 *nr_samples,
				       const struct event *leader, unsigned int count)
{
	struct profile_table *table = g_new(struct profile_table, 1);

	*table = (struct profile_table){
		.profile = profile,
		.is_group = count > 1,
		.members = g_new(struct profile_member, count),
		.rows = g_ptr_array_new_with_free_func(profile_row_free),
		.blocks = g_array_new(false, false, sizeof(struct profile_block)),
	};
	g_array_set_clear_func(table->blocks, profile_block_clear);
	for (unsigned int i = leader->index; i < leader->index + count; i++) {
		if (nr_samples[i])
			table->members[table->nr_members++] =
				(struct profile_member){ profile->session->recording->events[i],
							 .nr_samples = nr_samples[i] };
	}
	table->title = make_title(table, leader);
	if (!table->nr_members)
		g_clear_pointer(&table, table_free);
	return table;
}

static bool has_groups(const struct recording *recording)
{
	for (unsigned int i = 0; i < recording->nr_events; i++) {
		if (recording->events[i]->group_name)
			return true;
	}
	return false;
}

/* How many events, from @leader on, share its table. */
static unsigned int count_grouped(const struct recording *recording, const struct event *leader,
				  enum choice group)
{
	if (group == CHOICE_YES && !has_groups(recording))
		return recording->nr_events;
	return group == CHOICE_NO ? 1 : MAX(leader->nr_members, 1);
}

/* perf makes one group of ungrouped events for --no-group too, though it then shows them apart. */
static bool leads_others(const struct recording *recording, const struct event *event,
			 enum choice group)
{
	if (group != CHOICE_DEFAULT && !has_groups(recording))
		return !event->index && recording->nr_events > 1;
	return event->nr_members > 1;
}

static void add_tables(struct profile *profile, struct tallies *tallies, enum choice group)
{
	const struct recording *recording = profile->session->recording;

	for (unsigned int i = 0, count; i < recording->nr_events; i += count) {
		struct profile_table *table;

		count = count_grouped(recording, recording->events[i], group);
		table = table_new(profile, tallies->nr_samples, recording->events[i], count);
		if (!table)
			continue;
		table->has_several_events = leads_others(recording, recording->events[i], group);
		g_ptr_array_add(profile->tables, table);
	}
	profile_fill_tables(profile, tallies);
	for (guint i = 0; profile->view == PROFILE_BLOCKS && i < profile->tables->len; i++)
		profile_table_fill_blocks(profile->tables->pdata[i], tallies->list);
}

static void note_blocks(const struct profile_table *table)
{
	const struct profile *profile = table->profile;
	struct notes *notes = profile->session->notes;
	const char *name = profile->session->recording->name;

	if (!table->cycles)
		notes_add(notes, "the branches in %s have no cycles: its CPU does not count them",
			  name);
	else if (!table->average_cycles)
		notes_add(notes, "no block in %s is in a function with a symbol", name);
}

static void note_gaps(const struct profile *profile, const struct tallies *tallies)
{
	struct session *session = profile->session;

	if (tallies->skipped_trace)
		notes_add(
			session->notes,
			"the hardware trace in %s is left out: turn it into samples with 'perf inject --itrace'",
			session->recording->name);
	else if (!session->nr_samples)
		notes_add(session->notes,
			  "%s has no samples: record for longer, or at a higher rate (-F)",
			  session->recording->name);
	else if (!profile->tables->len && profile->view != PROFILE_SAMPLES)
		notes_add(session->notes, "no sample in %s has a branch: try --no-branch-stack",
			  session->recording->name);
	for (guint i = 0; profile->view == PROFILE_BLOCKS && i < profile->tables->len; i++)
		note_blocks(profile->tables->pdata[i]);
}

struct profile *profile_new(struct session *session, const struct profile_options *options,
			    GError **error)
{
	AUTO(profile_free) struct profile *profile = g_new0(struct profile, 1);
	AUTO(tallies_free) struct tallies *tallies = NULL;

	profile->session = session;
	profile->hierarchy = options->hierarchy;
	profile->percent_limit = options->percent_limit;
	profile->tables = g_ptr_array_new_with_free_func(table_free);
	profile->names = g_string_chunk_new(256);
	if (!choose_view(profile, options, error) || !choose_keys(profile, options, error))
		return NULL;
	start_chains(profile, options);
	tallies = tallies_collect(profile, error);
	if (!tallies)
		return NULL;
	add_tables(profile, tallies, options->group);
	note_gaps(profile, tallies);
	return g_steal_pointer(&profile);
}

void profile_free(struct profile *profile)
{
	g_ptr_array_unref(profile->tables);
	g_clear_pointer(&profile->stacks, stacks_free);
	g_string_chunk_free(profile->names);
	g_clear_pointer(&profile->chains, chain_sums_free);
	g_free(profile);
}

static u64 sum_kinds(const struct kind_counts *counts, enum branch_kind first, enum branch_kind end)
{
	u64 sum = 0;

	for (enum branch_kind kind = first; kind < end; kind++)
		sum += counts->of[kind];
	return sum;
}

double kind_percent(const struct kind_counts *counts, enum branch_kind kind)
{
	/* perf leaves Arm's extended types out of the base. */
	return percent_of(counts->of[kind],
			  sum_kinds(counts, BRANCH_TYPES, BRANCH_NEW_TYPES)
				  ?: sum_kinds(counts, BRANCH_NEW_TYPES, NR_BRANCH_KINDS));
}

struct profile_member profile_table_sum(const struct profile_table *table)
{
	struct profile_member sum = { 0 };

	for (unsigned int i = 0; i < table->nr_members; i++) {
		sum.nr_samples += table->members[i].nr_samples;
		sum.period += table->members[i].period;
	}
	return sum;
}
