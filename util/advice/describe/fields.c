/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A finding's fields, and how each is used. */
#include "util/advice/describe/parts.h"

#include "util/base/numbering.h"

#define MAX_FURTHER_FIELDS 16

/* A field's place in its line. */
struct field_extent {
	const struct data_field *field;
	u32 start, end;
	bool is_run; /* of neighbouring elements that have no index, and belong together */
};

static struct field_extent place_of(const struct study *study, const struct data_field *field)
{
	struct field_extent place = { .field = field };

	study_place_field(study, field, &place.start, &place.end);
	return place;
}

static bool is_named(const struct data_field *field)
{
	return field->object->kind <= DATA_BLOCK;
}

/* Not by pointer: bytes without a type give a field for each size of access, and for each map. */
static bool is_same_place(const struct field_extent *a, const struct field_extent *b)
{
	return a->start == b->start && (a->field->folded_name == b->field->folded_name ||
					(!is_named(a->field) && !is_named(b->field)));
}

static enum field_use find_use(const struct study *study, const struct spot *spot,
			       const struct field_extent *place)
{
	struct field_extent own = place_of(study, spot->field);

	if (is_same_place(&own, place) ||
	    (place->is_run && own.field->folded_name == place->field->folded_name &&
	     own.start >= place->start && own.start < place->end))
		return USE_OWN;
	return place->start >= own.end && place->start > own.start &&
			       place->start < study_span(study, spot)->end
		       ? USE_COVERED
		       : USE_NONE;
}

static void add_place(GArray *places, struct field_extent place)
{
	for (guint i = 0; i < places->len; i++) {
		struct field_extent *known = &g_array_index(places, struct field_extent, i);

		if (is_same_place(known, &place)) {
			known->end = MAX(known->end, place.end);
			return;
		}
	}
	g_array_append_val(places, place);
}

static void add_covered_places(GArray *places, const struct study *study, struct naming *naming)
{
	g_autoptr(GPtrArray) fields = study_list_fields(study, naming);

	for (guint i = 0; i < fields->len; i++) {
		struct field_extent place = place_of(study, fields->pdata[i]);

		for (u32 j = 0; j < study->nr_spots; j++) {
			if (find_use(study, &study->spots[j], &place) == USE_COVERED)
				add_place(places, place);
		}
	}
}

static int compare_places(const void *left, const void *right)
{
	const struct field_extent *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: strcmp(a->field->name, b->field->name);
}

static u32 group_at(const struct study *study, const struct field_extent *place)
{
	for (u32 i = 0; i < study->nr_spots; i++) {
		if (study->spots[i].field == place->field)
			return study_span(study, &study->spots[i])->group;
	}
	return UINT32_MAX;
}

/* A thread's buffer is one field, not one for each byte. */
static void join_runs(GArray *places, const struct study *study)
{
	guint kept = 0;

	for (guint i = 0; i < places->len; i++) {
		struct field_extent next = g_array_index(places, struct field_extent, i);
		struct field_extent *run =
			kept ? &g_array_index(places, struct field_extent, kept - 1) : NULL;

		if (run && !next.field->is_lock && !strcmp(run->field->name, next.field->name) &&
		    group_at(study, run) == group_at(study, &next)) {
			run->end = next.end;
			run->is_run = true;
		} else {
			g_array_index(places, struct field_extent, kept++) = next;
		}
	}
	g_array_set_size(places, kept);
}

static GArray *find_places(const struct study *study, struct naming *naming)
{
	GArray *places = cleared_array_new(struct field_extent);
	bool has_wide_access = false;

	for (u32 i = 0; i < study->nr_spots; i++) {
		const struct spot *spot = &study->spots[i];
		struct field_extent place = place_of(study, spot->field);

		add_place(places, place);
		has_wide_access |= spot->field->size && study_span(study, spot)->end > place.end;
	}
	if (has_wide_access)
		add_covered_places(places, study, naming);
	g_array_sort(places, compare_places);
	join_runs(places, study);
	return places;
}

static void count_threads(const struct study *study, const enum field_use *uses,
			  struct finding_field *field)
{
	g_autofree bool *present = g_new0(bool, study->nr_threads);
	g_autofree bool *writes = g_new0(bool, study->nr_threads);

	for (size_t i = 0; i < study->line.nr_accesses; i++) {
		struct visit visit = study->visits[i];
		bool is_use = uses[visit.spot] != USE_NONE;

		present[visit.thread] |= is_use;
		writes[visit.thread] |= is_use & study->spots[visit.spot].writes;
	}
	for (u32 i = 0; i < study->nr_spots; i++) {
		if (uses[i] != USE_NONE)
			field->owner = (u32)study->spots[i].first->tid;
		if (uses[i] != USE_NONE && study->spots[i].writes)
			field->writer = (u32)study->spots[i].first->tid;
	}
	for (u32 i = 0; i < study->nr_threads; i++) {
		field->nr_threads += present[i];
		field->nr_writing_threads += writes[i];
	}
	if (field->nr_threads > 1)
		field->owner = 0;
	if (field->nr_writing_threads > 1)
		field->writer = 0;
}

/* A field is judged as its busiest bytes are. */
static void copy_judgement(const struct study *study, const enum field_use *uses,
			   struct finding_field *field)
{
	u64 most = 0;

	for (u32 i = 0; i < study->nr_spots; i++) {
		const struct span *span = study_span(study, &study->spots[i]);

		if (uses[i] == USE_NONE || span->nr_samples <= most)
			continue;
		most = span->nr_samples;
		field->group = span->group;
		field->shared = span->shared;
		field->lock = span->lock;
		field->is_stray = span->nr_contended && !span->carries;
		field->top_spot = &study->spots[span->top_spot];
	}
}

const struct finding_allocation *describe_block(const struct describer *describer,
						const struct data_object *object)
{
	struct finding_allocation *allocation;
	struct allocating_call call;

	if (!object->allocation)
		return NULL;
	call = naming_find_allocation(describer->naming, object);
	allocation = findings_alloc(describer->owner, 1, sizeof(*allocation));
	*allocation = (struct finding_allocation){ findings_text(describer->owner, call.function),
						   describe_source(describer->owner, &call.source),
						   object->allocation->size };
	return allocation;
}

static struct finding_field describe_field(const struct describer *describer,
					   const struct study *study,
					   const struct field_extent *place)
{
	g_autofree enum field_use *uses = g_new(enum field_use, study->nr_spots);
	const struct data_field *data = place->field;
	struct findings *owner = describer->owner;
	struct finding_field field = {
		.name = findings_text(owner, data->name),
		.key = findings_text(owner, data->folded_name),
		.named = is_named(data),
		.type = findings_text(owner, data->type_name),
		.declared = describe_source(owner, &data->declared),
		.allocated = describe_block(describer, data->object),
		.line = study->line.address,
		.offset = place->start,
		.size = place->end - place->start,
	};

	for (u32 i = 0; i < study->nr_spots; i++)
		uses[i] = find_use(study, &study->spots[i], place);
	describe_sites(describer, study, uses, &field);
	count_threads(study, uses, &field);
	copy_judgement(study, uses, &field);
	return field;
}

static bool is_new_key(struct table *keys, const struct data_field *field)
{
	u32 known = keys->count;

	return number_of(keys, 0, (uintptr_t)field->folded_name) == known;
}

static void number_groups(GArray *fields)
{
	SCOPED_TABLE(groups);

	for (guint i = 0; i < fields->len; i++) {
		struct finding_field *field = &g_array_index(fields, struct finding_field, i);

		field->group = number_of(groups, field->line, field->group);
	}
}

void describe_fields(const struct describer *describer, const struct line_set *set,
		     struct finding *finding)
{
	g_autoptr(GArray) places = find_places(line_set_study(set, 0), describer->naming);
	g_autoptr(GArray) fields = cleared_array_new(struct finding_field);
	SCOPED_TABLE(keys);

	for (guint i = 0; i < places->len; i++) {
		const struct field_extent *place = &g_array_index(places, struct field_extent, i);

		number_of(keys, 0, (uintptr_t)place->field->folded_name);
		*numbered_item(fields, struct finding_field, i) =
			describe_field(describer, line_set_study(set, 0), place);
	}
	for (guint i = 1; i < set->studies->len; i++) {
		const struct study *study = line_set_study(set, i);

		for (u32 j = 0; j < study->nr_spots; j++) {
			struct field_extent place = place_of(study, study->spots[j].field);

			if (!is_new_key(keys, place.field))
				continue;
			if (fields->len == places->len + MAX_FURTHER_FIELDS)
				finding->nr_fields_left_out++;
			else
				*numbered_item(fields, struct finding_field, fields->len) =
					describe_field(describer, study, &place);
		}
	}
	number_groups(fields);
	finding->nr_fields = fields->len;
	finding->fields = findings_keep(describer->owner, fields, fields->len);
}
