/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A lock on which threads slept is one finding, with that of its cache line if there is one. */
#include "util/advice/describe/parts.h"

#include "util/advice/language.h"
#include "util/base/numbering.h"
#include "util/verdict/locks.h"

static const char *const kind_words[NR_WAIT_KINDS] = {
	[WAIT_UNKNOWN] = "futex",
	[WAIT_MUTEX] = "mutex",
	[WAIT_READ_WRITE_LOCK] = "read-write lock",
	[WAIT_SEMAPHORE] = "semaphore",
	[WAIT_MONITOR] = "monitor",
	[WAIT_CONDITION] = "condition",
};

static struct finding_wait_site *describe_lock_sites(struct findings *owner, const GArray *sites,
						     size_t *count)
{
	struct finding_wait_site *list;

	*count = MIN(sites->len, MAX_WAIT_SITES);
	list = findings_alloc(owner, *count, sizeof(*list));
	for (size_t i = 0; i < *count; i++) {
		const struct lock_site *site = &g_array_index(sites, struct lock_site, i);

		list[i] = (struct finding_wait_site){ findings_text(owner, site->call.function),
						      describe_source(owner, &site->call.source),
						      site->share,
						      findings_text(owner, site->doing) };
	}
	return list;
}

static const struct finding_wait *describe_wait(struct findings *owner,
						const struct contended_lock *lock)
{
	struct finding_wait *wait = findings_alloc(owner, 1, sizeof(*wait));

	*wait = (struct finding_wait){ lock->kind == WAIT_MUTEX && !lock->field
					       ? "lock"
					       : kind_words[lock->kind],
				       lock->seconds, lock->kernel_seconds, lock->nr_threads,
				       .nr_pairs = MIN(lock->pairs->len, MAX_FINDING_PAIRS) };
	wait->waiters = describe_lock_sites(owner, lock->waiters, &wait->nr_waiters);
	wait->holders = describe_lock_sites(owner, lock->holders, &wait->nr_holders);
	wait->pairs = findings_alloc(owner, wait->nr_pairs, sizeof(*wait->pairs));
	for (size_t i = 0; i < wait->nr_pairs; i++) {
		const struct lock_pair *pair = &g_array_index(lock->pairs, struct lock_pair, i);

		wait->pairs[i] = (struct finding_wait_pair){ findings_text(owner, pair->waiter),
							     findings_text(owner, pair->holder),
							     pair->share };
	}
	return wait;
}

static bool is_named(const struct contended_lock *lock)
{
	return !lock->field || lock->field->object->kind <= DATA_BLOCK;
}

/* Across many locks, one element's name would mislead. */
static const char *name_of(const struct contended_lock *lock)
{
	return lock->top_share < ONE_HOT_LOCK && is_named(lock) ? lock->key : lock->name;
}

static void name_field(const struct describer *describer, const struct contended_lock *lock,
		       struct finding_field *field)
{
	struct findings *owner = describer->owner;

	field->name = findings_text(owner, lock->name);
	field->key = findings_text(owner, lock->key);
	field->named = is_named(lock);
	if (lock->field) {
		field->type = findings_text(owner, lock->field->type_name);
		field->declared = describe_source(owner, &lock->field->declared);
		field->allocated = describe_block(describer, lock->field->object);
	}
}

static struct finding describe_lock_alone(const struct describer *describer,
					  const struct contended_lock *lock)
{
	u64 line_size = describer->contention->line_size, offset = lock->address % line_size;
	struct finding_field *field = findings_alloc(describer->owner, 1, sizeof(*field));
	u64 end = lock->field ? lock->field->address + lock->field->size : 0;
	struct finding finding = {
		.true_share = 1,
		.padding_gain = NAN,
		.nr_threads = lock->nr_threads,
		.nr_processes = lock->nr_processes,
		.lines = findings_alloc(describer->owner, 1, sizeof(u64)),
		.nr_lines = 1,
		.fields = field,
		.nr_fields = 1,
	};

	*finding.lines = lock->address - offset;
	*field = (struct finding_field){
		.line = *finding.lines,
		.offset = offset,
		.size = MIN(end > lock->address ? end - lock->address : sizeof(u32),
			    line_size - offset),
		.nr_threads = lock->nr_threads,
		.nr_writing_threads = lock->nr_threads,
	};
	name_field(describer, lock, field);
	return finding;
}

/* A runtime's objects move, and are known by their names. Those of a group lie on many lines. */
static bool is_field_of(const struct contended_lock *lock, const struct finding_field *field)
{
	if (lock->address - field->line - field->offset < MAX(field->size, 1))
		return true;
	return field->lock && field->named && !strcmp(field->key, lock->key) &&
	       (!lock->field || lock->nr_locks > 1);
}

/* Where threads only share the line by accident, that is a finding of its own. */
static struct finding_field *find_field(GArray *findings, const struct contended_lock *lock,
					struct finding **holder)
{
	for (guint i = 0; i < findings->len; i++) {
		struct finding *finding = *holder = &g_array_index(findings, struct finding, i);

		for (size_t j = 0; !finding->wait && finding->verdict != VERDICT_FALSE_SHARING &&
				   j < finding->nr_fields;
		     j++) {
			if (is_field_of(lock, &finding->fields[j]))
				return &finding->fields[j];
		}
	}
	return NULL;
}

/* NULL also if the owner was seen all over its code, none of which takes the lock. */
static const struct lock_site *top_holder(const struct contended_lock *lock)
{
	const struct lock_site *top = (const struct lock_site *)lock->holders->data;

	return lock->holders->len && !(top->is_guess && top->share < HOLDER_MAJORITY) ? top : NULL;
}

static void say_why(GString *text, const struct contended_lock *lock, const struct finding *finding)
{
	const struct lock_site *holder = top_holder(lock);
	const char *actors = lock->nr_processes > 1 && lock->nr_processes == lock->nr_threads
				     ? "Processes"
				     : "Threads";

	say(text, "%s sleep until they get the %s %s", actors, finding->wait->kind, name_of(lock));
	if (lock->kind == WAIT_MONITOR)
		g_string_printf(text, "%s sleep until they get the %s", actors, name_of(lock));
	/* A lock that is known only by its type. */
	else if (lock->field && !g_strcmp0(name_of(lock), lock->field->type_name))
		g_string_printf(text, "%s sleep until they get a %s", actors, finding->wait->kind);
	if (lock->top_share < ONE_HOT_LOCK)
		g_string_append_printf(text, " (%u of them)", lock->nr_locks);
	if (holder)
		g_string_append_printf(text, ", which %s%s holds", holder->call.function,
				       holder->share < HOLDER_MAJORITY ? ", among others," : "");
	if (holder && holder->doing)
		g_string_append_printf(text, " while it %s in %s", holder->sleeps ? "sleeps" : "is",
				       holder->doing);
	g_string_append_c(text, '.');
}

/* A clause. */
static const char *how_to_split(const struct contended_lock *lock)
{
	if (lock->nr_locks > 1 && lock->top_share >= ONE_HOT_LOCK)
		return "spread the keys that meet on this one better over the locks of its kind, or take it less often";
	if (lock->nr_locks > 1)
		return "use more of these locks, or take them less often";
	if (lock->kind == WAIT_READ_WRITE_LOCK)
		return "let readers use a copy that is replaced whole, or split the data under several locks";
	return "split the data under several locks, or take this one less often";
}

/* Returns false if the lock is the program's own. */
static bool advise_on_library(GString *advice, const struct contended_lock *lock)
{
	const struct remedies *remedies = &advice_for(lock->waiting->language)->remedies;
	const char *library = lock->waiting->library;

	if (!library || !lock->waiting->call.function)
		return false;
	if (function_has_role(library, FUNCTION_MANAGES_HEAP))
		say(advice,
		    "This is the allocator's own lock. Allocate less often, free memory in the thread that allocated it, or %s.",
		    remedies->allocate);
	else if (function_has_role(library, FUNCTION_DRAWS))
		say(advice,
		    "It guards the state of a random generator, which each draw writes. Give each thread its own: %s.",
		    remedies->own_generator);
	else
		say(advice,
		    "The lock is inside %s, and not yours to change. Give each thread an object of its own to call that on, or call it less often and with more at a time.",
		    library);
	return true;
}

/*
 * Returns false if what the holder does is not the trouble, but how often the lock changes hands.
 */
static bool advise_on_holder(GString *advice, const struct contended_lock *lock,
			     const struct finding *finding, double line_seconds)
{
	const struct lock_site *holder = top_holder(lock);

	if (!holder ||
	    fmax(lock->kernel_seconds, 0) + line_seconds > HANDOVER_SHARE * lock->seconds)
		return false;
	if (holder->sleeps)
		say(advice, "%s sleeps%s%s while it has the %s: do that outside it.",
		    holder->call.function, holder->doing ? " in " : "", holder->doing ?: "",
		    finding->wait->kind);
	else if (holder->doing)
		say(advice, "In %s, do the work of %s outside the %s, on a copy if need be.",
		    holder->call.function, holder->doing, finding->wait->kind);
	else
		say(advice,
		    "In %s, do outside the %s whatever does not touch the data that it guards.",
		    holder->call.function, finding->wait->kind);
	say(advice, "Otherwise %s.", how_to_split(lock));
	return true;
}

/* A server may stop a spare thread by keeping its mutex, far from where it took that. */
static bool may_be_parked(const struct contended_lock *lock)
{
	return lock->nr_threads == 1 && !top_holder(lock) && !lock->waiting->library;
}

/* @finding may have the words for its line already. Those for false sharing stay. */
static void describe_lock_in_words(struct findings *owner, const struct contended_lock *lock,
				   struct finding *finding)
{
	g_autoptr(GString) reason = g_string_new(NULL);
	g_autoptr(GString) advice = g_string_new(NULL);
	double line_seconds = fmax(finding->time_share, 0) * owner->thread_time->running;
	bool is_mixed = finding->verdict == VERDICT_MIXED;
	bool had_advice = is_mixed || finding->verdict == VERDICT_TRUE_SHARING;

	say_why(reason, lock, finding);
	if (!had_advice && may_be_parked(lock))
		say(advice,
		    "Only one thread slept on it, and no one function was seen to hold it. If the program holds this %s to park that thread, the time is idle and there is nothing to fix. Otherwise hold it for less time.",
		    finding->wait->kind);
	else if (!(had_advice && lock->waiting->library) && !advise_on_library(advice, lock) &&
		 !advise_on_holder(advice, lock, finding, line_seconds) && !had_advice)
		say(advice, "To have fewer wait at once, %s.", how_to_split(lock));
	if (is_mixed)
		say(reason, "%s", finding->reason);
	if (is_mixed || !advice->len)
		say(advice, "%s", finding->advice);
	g_string_replace(advice, " " SEE_TAKERS("--call-graph dwarf"), "", 1);
	finding->reason = findings_text(owner, reason->str);
	finding->advice = findings_text(owner, advice->str);
	if (!is_mixed && !(finding->title && strstr(finding->title, name_of(lock))))
		finding->title = findings_text(owner, name_of(lock));
}

static void add_lock(const struct describer *describer, const struct contended_lock *lock,
		     GArray *findings)
{
	struct finding *finding = NULL;
	struct finding_field *field = find_field(findings, lock, &finding);

	if (!field) {
		finding = numbered_item(findings, struct finding, findings->len);
		*finding = describe_lock_alone(describer, lock);
		field = finding->fields;
	} else if (lock->field && lock->field->is_lock && lock->field->object->type &&
		   (!field->type || lock->field->object->type->role != ROLE_LOCK)) {
		/* Its callers know more of it than the samples in its own code do. */
		name_field(describer, lock, field);
	}
	field->lock = field->shared = field->in_verdict = true;
	finding->wait = describe_wait(describer->owner, lock);
	describe_lock_in_words(describer->owner, lock, finding);
	finding->strength = MAX(finding->strength, lock->strength);
	finding->nr_threads = MAX(finding->nr_threads, lock->nr_threads);
	if (finding->verdict == VERDICT_UNKNOWN) {
		finding->verdict = VERDICT_TRUE_SHARING;
		finding->true_share = 1;
	}
}

static void describe_other_waits(struct findings *owner, const GArray *others)
{
	g_autoptr(GArray) list = cleared_array_new(struct finding_other_wait);

	for (guint i = 0; i < MIN(others->len, MAX_OTHER_WAITS); i++) {
		const struct other_wait *other = &g_array_index(others, struct other_wait, i);

		*numbered_item(list, struct finding_other_wait, i) =
			(struct finding_other_wait){ findings_text(owner, other->call.function),
						     describe_source(owner, &other->call.source),
						     kind_words[other->kind],
						     other->seconds,
						     other->nr_threads,
						     other->of_workers };
	}
	owner->other_waits = findings_keep(owner, list, list->len);
	owner->nr_other_waits = list->len;
}

void describe_locks(const struct describer *describer, const struct lock_study *study)
{
	g_autoptr(GArray) findings = cleared_array_new(struct finding);
	struct findings *owner = describer->owner;
	struct thread_time *time = findings_alloc(owner, 1, sizeof(*time));
	const struct waits *waits = study->waits;

	*time = (struct thread_time){ waits->running, study->on_locks,
				      fmax(waits->asleep - study->on_locks, 0), waits->runnable,
				      study->on_others };
	owner->thread_time = time;
	g_array_append_vals(findings, owner->findings, owner->nr_findings);
	for (guint i = 0; i < study->locks->len; i++)
		add_lock(describer, study->locks->pdata[i], findings);
	owner->findings = findings_keep(owner, findings, findings->len);
	owner->nr_findings = findings->len;
	describe_other_waits(owner, study->others);
	if (study->has_parked_tasks)
		notes_add(
			describer->contention->session->notes,
			"goroutines that wait for a lock park in Go's runtime, where a recording cannot see them; Go's mutex profile can: call runtime.SetMutexProfileFraction(1), or use 'go test -mutexprofile'");
}
