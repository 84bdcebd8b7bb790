/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/verdict/study.h"

#include "util/base/numbering.h"
#include "util/program/machine/map-cache.h"

/* The maps that hold a line's code. Most accesses are in the same one as the access before. */
struct code_maps {
	struct table numbers; /* for each map with its process */
	struct map_cache_slot latest;
	u32 latest_number;
};

static u32 map_number(struct code_maps *maps, const struct machine *machine,
		      const struct access *access)
{
	if (!map_slot_has(&maps->latest, access->mode, access->pid, access->time, access->ip))
		maps->latest_number =
			number_of(&maps->numbers,
				  (uintptr_t)map_slot_find(&maps->latest, machine, access->mode,
							   access->pid, access->time, access->ip),
				  (u32)access->pid);
	return maps->latest_number;
}

/* Another object may be loaded where one was before, so an address alone names no instruction. */
static u32 spot_number(struct table *spots, struct code_maps *maps,
		       const struct contention *contention, const struct access *access)
{
	u64 kind = (u64)access->size << 1 | !!(access->counters & WRITING);
	u64 owner = map_number(maps, contention->session->machine, access);

	return number_of(spots, access->ip,
			 owner << 32 | kind << 15 | contention_offset(contention, access));
}

static void add_to_spot(struct spot *spot, const struct access *access)
{
	spot->nr_samples++;
	spot->nr_contended += is_contended(access);
	spot->changes_cpus |= (access->cpu == ACCESS_NO_CPU) | (access->cpu != spot->first->cpu);
	spot->changes_threads |= access->tid != spot->first->tid;
}

/* The access @index, for as long as @study lasts. */
static const struct access *hold_access(struct study *study, size_t index)
{
	struct access access;

	if (!study->line.repeats)
		return &study->line.stored[index];
	access = line_access(&study->line, index);
	return arena_copy(&study->firsts, &access, sizeof(access));
}

/* Whether the access @index is of the same sample as the @nr_before ones before it. */
static bool continues_sample(const struct study *study, size_t index, size_t nr_before)
{
	struct access before = line_access(&study->line, index - 1);
	struct access access = line_access(&study->line, index);

	return evidence_kind(study->contention->evidence)
		->continues_sample(&before, &access, nr_before);
}

static void sort_into_spots(struct study *study)
{
	const struct contention *contention = study->contention;
	const struct contended_line *line = &study->line;
	GArray *spots = cleared_array_new(struct spot);
	u64 cpus[MAX_CPUS / 64] = { 0 };
	SCOPED_TABLE(spot_numbers);
	SCOPED_TABLE(threads);
	struct code_maps maps = { 0 };

	study->nr_cpus = 0;
	study->visits = allocate_large(line->nr_accesses, sizeof(struct visit));
	for (size_t i = 0, sample = 0; i < line->nr_accesses; i++) {
		struct access access = line_access_in_turn(line, i);
		u32 spot = spot_number(spot_numbers, &maps, contention, &access);
		u32 thread = number_of(threads, 0, thread_key(&access));

		if (spot == spots->len)
			numbered_item(spots, struct spot, spot)->first = hold_access(study, i);
		if (!i || study->visits[i - 1].thread != thread ||
		    !continues_sample(study, i, i - sample))
			sample = i;
		study->visits[i] =
			(struct visit){ spot, thread, is_contended(&access), sample != i };
		add_to_spot(&g_array_index(spots, struct spot, spot), &access);
		if (access.cpu < MAX_CPUS && !(cpus[access.cpu / 64] & BIT(access.cpu % 64))) {
			cpus[access.cpu / 64] |= BIT(access.cpu % 64);
			study->nr_cpus++;
		}
	}
	table_clear(&maps.numbers);
	study->nr_threads = threads->count;
	study->nr_spots = spots->len;
	study->spots = (struct spot *)g_array_free(spots, false);
}

struct study *study_new(const struct contention *contention, const struct contended_line *line)
{
	struct study *study = g_new(struct study, 1);

	*study = (struct study){ contention, line, .line = *line };
	sort_into_spots(study);
	return study;
}

void study_free(struct study *study)
{
	g_free(study->spots);
	g_free(study->spans);
	free(study->visits);
	arena_clear(&study->firsts);
	g_free(study);
}

void study_place_field(const struct study *study, const struct data_field *field, u32 *start,
		       u32 *end)
{
	s64 line_size = study->contention->line_size;
	s64 offset = (s64)(field->address - study->line.address);

	*start = (u32)CLAMP(offset, 0, line_size - 1);
	*end = (u32)CLAMP(offset + field->size, (s64)*start, line_size);
}

/*
 * The bytes of @spot, whose access has @size, or 0 if that is unknown; then they reach to the end
 * of its field. A lock is one thing, whichever of its bytes are touched.
 */
static void find_bytes(const struct study *study, const struct spot *spot, u32 size, u32 *start,
		       u32 *end)
{
	u32 offset = contention_offset(study->contention, spot->first);

	study_place_field(study, spot->field, start, end);
	if (spot->field->is_lock && *end > offset)
		return;
	*start = offset;
	*end = size ? MIN(offset + size, study->contention->line_size) : MAX(*end, offset + 1);
}

static void add_to_span(struct span *span, const struct spot *spots, u32 index,
			const struct named_access *named)
{
	const struct spot *spot = &spots[index], *top = &spots[span->top_spot];

	if (!span->nr_samples ||
	    (COMPARE(spot->atomic, top->atomic) ?: COMPARE(spot->nr_samples, top->nr_samples)) > 0)
		span->top_spot = index;
	span->nr_samples += spot->nr_samples;
	span->nr_writes += spot->writes ? spot->nr_samples : 0;
	span->nr_contended += spot->nr_contended;
	span->nr_exchanges += named->exchanges ? spot->nr_samples : 0;
	span->plainly_stored |= named->size && spot->writes && !spot->atomic;
	span->atomically_changed |= named->size && spot->atomic && !named->exchanges;
	span->lock |= spot->field->is_lock || spot->function->locks;
}

/*
 * A program's own lock is taken by an exchange, and given back by a store or a subtraction. A
 * counter may see a rare exchange too, as from an interpreter before its code is compiled.
 */
static bool is_used_as_lock(const struct study *study, const struct span *span)
{
	const struct spot *top = &study->spots[span->top_spot];

	/* The kernel's locks have types of their own, and it counts references by exchanges. */
	if (top->code->mode == PERF_RECORD_MISC_KERNEL && top->field->type_name)
		return false;
	return span->nr_exchanges * MAX_WRITES_AN_EXCHANGE > span->nr_writes &&
	       (span->plainly_stored || span->atomically_changed) &&
	       top->field->purpose != PURPOSE_REFERENCE_COUNT;
}

/* Naming is costly, so it gets only the first access of each spot. */
static struct access *first_accesses(const struct study *study)
{
	struct access *firsts = g_new(struct access, study->nr_spots);

	for (u32 i = 0; i < study->nr_spots; i++)
		firsts[i] = *study->spots[i].first;
	return firsts;
}

static struct named_access *name_spots(const struct study *study, struct naming *naming)
{
	struct named_access *names = g_new(struct named_access, study->nr_spots);
	g_autofree struct access *firsts = first_accesses(study);

	naming_name_line(naming, firsts, study->nr_spots, names);
	return names;
}

/* From the first contended access up to the last one; unknown if there is none. */
static struct lifetime contended_time(const struct study *study)
{
	u32 first = 0, end = study->line.nr_accesses;

	while (first < end && !study->visits[first].contended)
		first++;
	while (first < end && !study->visits[end - 1].contended)
		end--;
	if (first == end)
		return (struct lifetime){ 0 };
	return (struct lifetime){ line_access(&study->line, first).time,
				  line_access(&study->line, end - 1).time + 1 };
}

/* How long the objects lived that were on the line while it was contended, if any is known. */
static struct lifetime tenancy_of(const struct study *study, const struct named_access *names)
{
	struct lifetime contended, tenancy;
	u32 i = 0;

	while (i < study->nr_spots && !names[i].lifetime.to)
		i++;
	if (i == study->nr_spots)
		return (struct lifetime){ 0 };
	tenancy = contended = contended_time(study);
	for (; i < study->nr_spots; i++) {
		struct lifetime lifetime = names[i].lifetime;

		if (lifetime.from < contended.to && contended.from < lifetime.to)
			tenancy = (struct lifetime){ MIN(tenancy.from, lifetime.from),
						     MAX(tenancy.to, lifetime.to) };
	}
	return tenancy;
}

/*
 * Memory that is freed, or that a collector empties, goes to other objects. Those that came before
 * or after the contention had no part in it. Returns whether there were any.
 */
static bool drop_other_tenants(struct study *study, const struct named_access *names)
{
	struct lifetime tenancy = tenancy_of(study, names);
	struct contended_line *line = &study->line;
	u32 first = 0, end = line->nr_accesses;

	if (!tenancy.to)
		return false;
	while (first < end && line_access(line, first).time < tenancy.from)
		first++;
	while (first < end && line_access(line, end - 1).time >= tenancy.to)
		end--;
	if (first == end || end - first == line->nr_accesses)
		return false;
	if (line->repeats)
		line->repeats += first;
	else
		line->stored += first;
	line->nr_accesses = end - first;
	line->address = line_access(line, 0).address & ~(u64)(study->contention->line_size - 1);
	g_free(study->spots);
	free(study->visits);
	sort_into_spots(study);
	return true;
}

void study_name(struct study *study, struct naming *naming)
{
	g_autofree struct named_access *names = name_spots(study, naming);
	GArray *spans = cleared_array_new(struct span);
	SCOPED_TABLE(span_numbers);

	if (drop_other_tenants(study, names)) {
		g_free(names);
		names = name_spots(study, naming);
	}
	for (u32 i = 0; i < study->nr_spots; i++) {
		struct spot *spot = &study->spots[i];
		struct span *span;
		u32 start, end;

		spot->code = access_code(study->contention->session, spot->first);
		spot->function = code_function(spot->code);
		spot->field = names[i].field;
		spot->atomic = names[i].is_atomic;
		spot->writes = spot->atomic || names[i].writes || spot->first->counters & WRITING;

		find_bytes(study, spot, names[i].size, &start, &end);
		spot->span = number_of(span_numbers, start, end);
		span = numbered_item(spans, struct span, spot->span);
		span->start = start;
		span->end = end;
		add_to_span(span, study->spots, i, &names[i]);
	}
	study->nr_spans = spans->len;
	study->spans = (struct span *)g_array_free(spans, false);
	for (u32 i = 0; i < study->nr_spans; i++)
		study->spans[i].lock |= is_used_as_lock(study, &study->spans[i]);
}

GPtrArray *study_list_fields(const struct study *study, struct naming *naming)
{
	g_autofree struct named_access *names = g_new0(struct named_access, study->nr_spots);
	g_autofree struct access *firsts = first_accesses(study);

	for (u32 i = 0; i < study->nr_spots; i++)
		names[i].field = study->spots[i].field;
	return naming_list_fields(naming, firsts, names, study->nr_spots, study->line.address,
				  study->contention->line_size);
}

const struct spot *study_top_spot(const struct study *study)
{
	const struct spot *top = study->spots;

	for (u32 i = 1; i < study->nr_spots; i++) {
		if (study->spots[i].nr_contended > top->nr_contended)
			top = &study->spots[i];
	}
	return top;
}
