/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Weighs the type of some data, its name, and what the sampled instructions do with it. */
#include "util/advice/sharing/sharing.h"

#include "util/naming/fields.h"
#include "util/program/types/catalog.h"

/* A way of handling the data tells its purpose if it has this share of the updates or the reads. */
#define MOST 0.8
/* Others look at a statistic now and then: with at most this share of the samples. */
#define SELDOM 0.1

/* How deep in an atomic or another wrapper a pointer is looked for. */
#define MAX_WRAPPERS 6

/* Samples, by what their instructions do. */
struct usage {
	double updates, updating[NR_HANDLINGS];
	double reads, only_testing; /* of instructions that lead to no update */
	bool toggles;		    /* different constants are stored */
};

static struct usage count_usage(struct handler *handlers, size_t count)
{
	const struct handler *marker = NULL;
	struct usage usage = { 0 };

	handlers_trace(handlers, count);
	for (const struct handler *handler = handlers; handler < handlers + count; handler++) {
		double samples = (double)handler->spot->nr_samples;
		u32 handlings = handler->handlings;

		if (handlings & BIT(HANDLING_MARKS)) {
			usage.toggles |= marker && marker->constant != handler->constant;
			marker = handler;
		}
		if (handlings & HANDLING_UPDATES) {
			usage.updates += samples;
			for (int i = 0; i < NR_HANDLINGS; i++)
				usage.updating[i] += handlings & BIT(i) ? samples : 0;
		} else if (!handler->spot->writes) {
			usage.reads += samples;
			if ((handlings & BIT(HANDLING_TESTS)) && !(handlings & BIT(HANDLING_USES)))
				usage.only_testing += samples;
		}
	}
	return usage;
}

static bool is_most(double part, double whole)
{
	return part > 0 && part >= MOST * whole;
}

/* Whether functions with @role have most of the samples, not counting those in a lock's code. */
static bool is_used_by(const struct handler *handlers, size_t count, enum function_role role)
{
	u64 theirs = 0, all = 0;

	for (size_t i = 0; i < count; i++) {
		const struct spot *spot = handlers[i].spot;

		if (!spot->code->symbol || spot->function->locks)
			continue;
		all += spot->nr_samples;
		theirs += function_has_role(spot->code->symbol->brief, role) ? spot->nr_samples : 0;
	}
	return is_most((double)theirs, (double)all);
}

/* The words of the last name in @path, between underscores: "Ring.readPos" gives "_read_pos_". */
static char *last_words(const char *path)
{
	const char *name = path + strlen(path);
	GString *words = g_string_new("_");

	while (name > path && !strchr(".: *", name[-1]))
		name--;
	for (const char *at = name; *at; at++) {
		if (at > name && g_ascii_isupper(*at) && g_ascii_islower(at[-1]))
			g_string_append_c(words, '_');
		g_string_append_c(words, g_ascii_isalpha(*at) ? g_ascii_tolower(*at) : '_');
	}
	return g_string_free(g_string_append_c(words, '_'), false);
}

static bool is_called(const char *name, const char *const *patterns)
{
	g_autofree char *words = last_words(name ?: "");

	return matches_any(patterns, words);
}

static bool find_path(struct type_path *path, const struct data_field *field)
{
	if (field->object->type)
		object_path(path, field->object, field->address, field->size);
	return field->object->type;
}

/* Whether another member of the struct or object around @field has one of these names. */
static bool has_sibling(const struct data_field *field, const char *const *patterns)
{
	const struct runtime_type *layout = field->object->layout;
	const struct type *parent = NULL;
	struct type_path path;
	bool found = false;

	if (find_path(&path, field) && path_end(&path)->member)
		parent = path_end(&path)[-1].type;
	for (size_t i = 0; parent && i < parent->nr_members; i++)
		found |= is_called(parent->members[i].name, patterns);
	for (u32 i = 0; layout && i < layout->nr_members; i++)
		found |= is_called(layout->members[i].name, patterns);
	return found;
}

static bool is_queue_end(const struct data_field *field)
{
	const char *const *const ends[][2] = {
		{ LIST("*_head_*"), LIST("*_tail_*") },
		{ LIST("*_front_*"), LIST("*_back_*", "*_rear_*") },
		{ LIST("*_enq_*", "*_enqueue_*"), LIST("*_deq_*", "*_dequeue_*") },
		{ LIST("*_read_pos*", "*_read_idx_*", "*_read_index_*"),
		  LIST("*_write_pos*", "*_write_idx_*", "*_write_index_*") },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
		for (int side = 0; side < 2; side++)
			if (is_called(field->folded_name, ends[i][side]) &&
			    has_sibling(field, ends[i][!side]))
				return true;
	return false;
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than MAX_WRAPPERS */

/* The user's struct that @type points to, itself or as a library's wrapper of a pointer. */
static const struct type *find_target(const struct type *type, int depth)
{
	const struct type *target = type_pointee(type);

	if (target) {
		target = type_complete(target);
		return type_is_users(target) ? target : NULL;
	}
	/* Go's atomic.Pointer names its type in an array of no elements. */
	if (type->kind == TYPE_ARRAY && !type->count && depth)
		return find_target(type->element, MAX_WRAPPERS);
	for (size_t i = 0;
	     !target && depth < MAX_WRAPPERS && !type_is_users(type) && i < type->nr_members; i++)
		target = find_target(type->members[i].type, depth + 1);
	return target;
}

/* NOLINTEND(misc-no-recursion) */

/* Whether @field points to a struct with just one pointer to its own kind: a tree has more. */
static bool points_to_list(const struct data_field *field)
{
	const struct type *node = NULL;
	struct type_path path;
	int nr_links = 0;

	if (find_path(&path, field) && path_end(&path)->size == sizeof(u64))
		node = find_target(path_end(&path)->type, 0);
	for (size_t i = 0; node && i < node->nr_members; i++) {
		const struct type *next = find_target(node->members[i].type, 0);

		nr_links += next && type_equal(next, node);
	}
	return nr_links == 1;
}

/* A count that goes up and down may as well be one of jobs or of free slots. */
static bool counts_references(const struct spot *top, const struct usage *usage)
{
	const char *const *names =
		LIST("*_ref_*", "*_refs_*", "*_nref_*", "*_nrefs_*", "*_refcnt_*", "*_refcount_*",
		     "*_references_*", "*_use_count_*");

	if (usage->updating[HANDLING_SUBTRACTS] > 0 && usage->updating[HANDLING_FREES] > 0)
		return true;
	return is_called(top->field->folded_name, names) &&
	       (usage->updates > 0 ? usage->updating[HANDLING_SUBTRACTS] > 0 : top->atomic);
}

static enum purpose purpose_of_count(const struct usage *usage)
{
	double acted_on = MAX(usage->updating[HANDLING_TESTS], usage->updating[HANDLING_USES]);

	if (acted_on > SELDOM * usage->updates)
		return PURPOSE_TICKET;
	if (usage->reads > SELDOM * (usage->reads + usage->updates))
		return PURPOSE_DATA;
	return usage->updating[HANDLING_MAY_USE] > SELDOM * usage->updates ? PURPOSE_COUNTER
									   : PURPOSE_STATISTIC;
}

static enum purpose purpose_by_use(const struct spot *top, bool is_lock, const struct usage *usage)
{
	const double *updating = usage->updating;

	if (is_queue_end(top->field) && !top->field->is_lock)
		return PURPOSE_QUEUE_END;
	/* A thread that only moves along a list, with plain stores, has a cursor. */
	if (top->atomic && (points_to_list(top->field) || updating[HANDLING_UNLINKS] > 0) &&
	    !top->function->locks && !top->field->is_lock)
		return PURPOSE_LIST_HEAD;
	if (counts_references(top, usage))
		return PURPOSE_REFERENCE_COUNT;
	if (is_lock)
		return PURPOSE_LOCK;
	if (is_most(updating[HANDLING_SCRAMBLES], usage->updates))
		return PURPOSE_SEED;
	if (is_most(usage->only_testing, usage->reads) && usage->reads > SELDOM * usage->updates &&
	    updating[HANDLING_USES] <= SELDOM * usage->updates)
		return updating[HANDLING_ADDS] > 0 && updating[HANDLING_SUBTRACTS] > 0
			       ? PURPOSE_GATE
			       : PURPOSE_POLLED;
	if (is_most(updating[HANDLING_ADDS] + updating[HANDLING_SUBTRACTS], usage->updates))
		return purpose_of_count(usage);
	return is_most(updating[HANDLING_MARKS], usage->updates) && !usage->toggles ? PURPOSE_MARK
										    : PURPOSE_DATA;
}

enum purpose purpose_of(const struct study *study, const struct spot *top)
{
	g_autofree struct handler *handlers = g_new0(struct handler, study->nr_spots);
	const struct span *span = study_span(study, top);
	const struct data_field *field = top->field;
	struct usage usage;
	size_t count = 0;

	for (u32 i = 0; i < study->nr_spots; i++)
		if (spans_overlap(study_span(study, &study->spots[i]), span))
			handlers[count++].spot = &study->spots[i];
	if (!field->object->type || field->is_lock || is_in_library_object(field)) {
		if (is_used_by(handlers, count, FUNCTION_MANAGES_HEAP))
			return PURPOSE_ALLOCATOR;
		if (is_used_by(handlers, count, FUNCTION_DRAWS))
			return PURPOSE_SEED;
	}
	if (field->purpose != PURPOSE_DATA)
		return field->purpose;
	if (top->code->mode == PERF_RECORD_MISC_KERNEL && top->atomic &&
	    is_used_by(handlers, count, FUNCTION_COUNTS_IN_KERNEL))
		return PURPOSE_REFERENCE_COUNT;
	usage = count_usage(handlers, count);
	return purpose_by_use(top, span->lock, &usage);
}

bool is_in_library_object(const struct data_field *field)
{
	const struct data_object *object = field->object;
	const struct type *holder = NULL;
	struct type_path path;

	if (field->member)
		return field->member->is_library && field->member->role == RUNTIME_FIELD;
	if (object->kind <= DATA_SYMBOL && object->dso && is_runtime_library(object->dso->name))
		return true;
	if (!find_path(&path, field))
		return false;
	for (size_t i = 0; i + 1 < path.nr_steps; i++)
		if (type_is_record(path.steps[i].type))
			holder = path.steps[i].type;
	/* What lies in a pair or a tuple is the user's. */
	return holder && !matches_any(LIST("std::pair<*", "(*)"), holder->name) &&
	       (holder->role == ROLE_FOREIGN ||
		!declaration_is_editable(holder->catalog->dso, &holder->definition));
}
