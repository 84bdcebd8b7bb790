/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/describe/kernel-time.h"

#include "util/advice/describe/locator.h"
#include "util/advice/kernel/remedies.h"
#include "util/base/numbering.h"
#include "util/base/text.h"
#include "util/evidence/kernel/entries.h"
#include "util/program/languages/language.h"
#include "util/verdict/thresholds.h"

#define WORDED_CALLS 4
#define WORDED_CALLERS 2

/* Ticks by one key. */
struct tally {
	const void *key;
	const struct kernel_entry *busiest;
	u64 nr_ticks;
};

/* NULL leaves the entry out. */
typedef const void *entry_key(const struct kernel_entry *entry, const void *context);

static int compare_tallies(const void *a, const void *b)
{
	return COMPARE(((const struct tally *)b)->nr_ticks, ((const struct tally *)a)->nr_ticks);
}

/* The struct tally of @entries, the largest first. */
static GArray *tally_by(const GArray *entries, entry_key *key_of, const void *context)
{
	GArray *tallies = cleared_array_new(struct tally);
	SCOPED_TABLE(keys);

	for (guint i = 0; i < entries->len; i++) {
		const struct kernel_entry *entry = &g_array_index(entries, struct kernel_entry, i);
		const void *key = key_of(entry, context);
		struct tally *tally;

		if (!key)
			continue;
		tally = numbered_item(tallies, struct tally, number_of(keys, (uintptr_t)key, 0));
		tally->key = key;
		tally->nr_ticks += entry->nr_ticks;
		if (!tally->busiest || entry->nr_ticks > tally->busiest->nr_ticks)
			tally->busiest = entry;
	}
	g_array_sort(tallies, compare_tallies);
	return tallies;
}

static const void *key_of_call(const struct kernel_entry *entry, const void *context G_GNUC_UNUSED)
{
	return entry->call;
}

static const void *key_of_caller(const struct kernel_entry *entry, const void *call)
{
	return entry->call == call ? code_function(entry->caller) : NULL;
}

static const void *key_of_function(const struct kernel_entry *entry,
				   const void *context G_GNUC_UNUSED)
{
	return entry->function && entry->function->symbol ? entry->function : NULL;
}

static void describe_call(struct findings *owner, const GArray *entries, const struct tally *tally,
			  double unit, struct kernel_call *call)
{
	g_autoptr(GArray) callers = tally_by(entries, key_of_caller, tally->key);
	struct locator *locator = locator_new();

	call->name = findings_text(owner, tally->key);
	call->share = MIN((double)tally->nr_ticks * unit, 1);
	call->nr_callers = MIN(callers->len, MAX_KERNEL_CALLERS);
	call->callers = findings_alloc(owner, call->nr_callers, sizeof(*call->callers));
	for (size_t i = 0; i < call->nr_callers; i++) {
		const struct tally *caller = &g_array_index(callers, struct tally, i);
		const struct code *code = caller->busiest->caller;
		struct source_line line = { 0 };

		/* Reading the C library's debug information takes long, and helps nobody. */
		if (code->dso && !is_runtime_library(code->dso->name))
			line = locator_find_line(locator, code);
		call->callers[i] =
			(struct kernel_time_part){ describe_function(owner, code),
						   describe_source(owner, &line),
						   MIN((double)caller->nr_ticks * unit, 1) };
	}
	locator_free(locator);
}

/* Its share of @time; NULL if @function is of no such kind. */
static double *share_for(struct kernel_time *time, const struct function *function)
{
	const char *name = function->stable_name + strspn(function->stable_name, "_");

	if (function_has_role(name, FUNCTION_ENABLES_INTERRUPTS))
		return &time->interrupts_off_share;
	if (function->locks)
		return &time->lock_share;
	return function_has_role(function->stable_name, FUNCTION_COUNTS_IN_KERNEL)
		       ? &time->count_share
		       : NULL;
}

static void describe_functions(struct findings *owner, const GArray *entries, double unit,
			       struct kernel_time *time)
{
	g_autoptr(GArray) functions = tally_by(entries, key_of_function, NULL);
	const char *remedy = NULL;

	time->nr_functions = MIN(functions->len, MAX_KERNEL_FUNCTIONS);
	time->functions = findings_alloc(owner, time->nr_functions, sizeof(*time->functions));
	for (guint i = 0; i < functions->len; i++) {
		const struct tally *tally = &g_array_index(functions, struct tally, i);
		const struct function *function = tally->key;
		double share = MIN((double)tally->nr_ticks * unit, 1),
		       *sum = share_for(time, function);

		if (i < time->nr_functions)
			time->functions[i] = (struct kernel_time_part){
				findings_text(owner, function->stable_name), .share = share
			};
		if (sum)
			*sum += share;
		if (sum && !remedy && share >= NOTED_KERNEL_CALL_SHARE)
			remedy = kernel_remedy_for(function->stable_name);
	}
	if (!functions->len)
		time->lock_share = time->count_share = time->interrupts_off_share = NAN;
	if (time->lock_share + time->count_share >= SUSPECT_KERNEL_LOCK_SHARE)
		time->advice = remedy;
}

const struct kernel_time *describe_kernel_time(struct findings *owner, const GArray *entries,
					       const struct coverage *coverage)
{
	g_autoptr(GArray) calls = tally_by(entries, key_of_call, NULL);
	struct kernel_time *time;
	u64 nr_ticks = 0;
	double unit;

	for (guint i = 0; i < entries->len; i++)
		nr_ticks += g_array_index(entries, struct kernel_entry, i).nr_ticks;
	if (!calls->len || isnan(coverage->in_kernel))
		return NULL;
	time = findings_alloc(owner, 1, sizeof(*time));
	time->share = coverage->in_kernel;
	time->is_timed = g_array_index(entries, struct kernel_entry, 0).function;
	time->limit = findings_text(owner, coverage->kernel_limit);
	unit = (time->is_timed ? time->share : 1) / (double)nr_ticks;
	time->nr_calls = MIN(calls->len, MAX_KERNEL_CALLS);
	time->calls = findings_alloc(owner, time->nr_calls, sizeof(*time->calls));
	for (size_t i = 0; i < time->nr_calls; i++)
		describe_call(owner, entries, &g_array_index(calls, struct tally, i), unit,
			      &time->calls[i]);
	describe_functions(owner, entries, unit, time);
	return time;
}

static void say_call(GString *text, const struct kernel_call *call)
{
	g_string_append(text, call->name);
	for (size_t i = 0; i < MIN(call->nr_callers, WORDED_CALLERS); i++) {
		const struct kernel_time_part *caller = &call->callers[i];

		if (i && caller->share < NOTED_KERNEL_CALL_SHARE)
			break;
		g_string_append_printf(text, "%s %s",
				       i				    ? " and"
				       : strcmp(call->name, NO_SYSTEM_CALL) ? ", called from"
									    : ", most in",
				       caller->function);
		if (caller->source)
			g_string_append_printf(text, " (%s)", caller->source);
	}
}

char *kernel_time_words(const struct findings *findings)
{
	const struct kernel_time *time = findings->kernel;
	GString *text = g_string_new(NULL);

	if (!time || time->share < NOTED_KERNEL_SHARE)
		return g_string_free(text, false);
	say(text, "%s of the CPU time is in the kernel%s", share_text(time->share).text,
	    time->is_timed ? "" : ". Of the system calls that were caught returning");
	for (size_t i = 0; i < MIN(time->nr_calls, WORDED_CALLS); i++) {
		if (i && time->calls[i].share < NOTED_KERNEL_CALL_SHARE)
			break;
		g_string_append_printf(text, "%s %s %s", i ? ";" : ":",
				       share_text(time->calls[i].share).text,
				       time->is_timed ? "in " : "");
		say_call(text, &time->calls[i]);
	}
	g_string_append_c(text, '.');
	if (time->lock_share + time->count_share >= NOTED_KERNEL_CALL_SHARE)
		say(text, "The kernel's locks take %s, and its reference counts %s.",
		    share_text(time->lock_share).text, share_text(time->count_share).text);
	if (time->advice && time->limit)
		say(text, "That may be contention. %s", time->advice);
	if (time->limit && findings->doubt != DOUBT_KERNEL)
		say(text, "Contention there does not show: %s.", time->limit);
	return g_string_free(text, false);
}

char *kernel_calls_words(struct findings *owner, const GArray *entries)
{
	g_autoptr(GArray) calls = tally_by(entries, key_of_call, NULL);
	const struct tally *all = (void *)calls->data;
	GString *text = g_string_new(NULL);

	/* One with under a quarter of the first's ticks is left out. */
	for (guint i = 0;
	     i < MIN(calls->len, WORDED_CALLERS) && 4 * all[i].nr_ticks >= all->nr_ticks; i++) {
		struct kernel_call call;

		describe_call(owner, entries, &all[i], 0, &call);
		g_string_append(text, i ? ", and in " : "");
		say_call(text, &call);
	}
	return g_string_free(text, false);
}
