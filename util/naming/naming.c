/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Weighs what the address, the instruction and the other accesses to a line say of each access. */
#include "util/naming/naming.h"

#include "util/naming/flow/callers.h"
#include "util/naming/places.h"
#include "util/program/languages/language.h"

/* Processes that share memory agree on the offset in a page, if on nothing else. */
#define PAGE_MASK (~(SMALLEST_PAGE - 1))

struct naming {
	struct flow_cache *flows;
	struct sites *sites;
	struct places *places;
	struct fields *fields;
	GArray *touches;   /* scratch: struct touch */
	GPtrArray *claims; /* scratch: the distinct claims on a line */
};

/* One access of the line at hand. Addresses are as the line's first access saw them. */
struct touch {
	u64 address;
	u8 scan_width; /* as in its operand */
	struct object_key place;
	const struct data_object *claim; /* what its instruction takes it for, or NULL */
};

struct naming *naming_new(struct session *session, struct stacks *stacks)
{
	struct naming *naming = g_new0(struct naming, 1);

	naming->flows = flow_cache_new();
	naming->sites = sites_new(session, stacks, naming->flows);
	naming->places = places_new(session, naming->flows);
	naming->fields = fields_new();
	naming->touches = g_array_new(false, false, sizeof(struct touch));
	naming->claims = g_ptr_array_new();
	return naming;
}

void naming_free(struct naming *naming)
{
	g_ptr_array_unref(naming->claims);
	g_array_unref(naming->touches);
	fields_free(naming->fields);
	places_free(naming->places);
	sites_free(naming->sites);
	flow_cache_free(naming->flows);
	g_free(naming);
}

static struct named_access describe_access(const struct site *site, const struct access *access)
{
	const struct memory_operand *memory = site_operand(site, access);
	struct named_access named = {
		.size = access->size,
		.writes = access->counters & COUNTS_AS(COUNT_STORES),
		.is_atomic = access->counters & COUNTS_AS(COUNT_LOCKED),
	};

	if (memory) {
		named.size = named.size ?: memory->size;
		named.writes |= memory->writes;
		named.is_atomic |= site->instruction->locked;
		named.exchanges = site->instruction->exchanges;
	}
	return named;
}

/* A variable says all there is to say, unless it is a pool that objects are carved from. */
static bool needs_claim(const struct object_key *place, u64 address, u64 size)
{
	if (place->kind != DATA_VARIABLE)
		return !place->layout && place->kind != DATA_TYPED;
	return size > 1 && type_has_raw_bytes(place->pointee.type, address - place->address);
}

static const struct data_object *make_claim(struct naming *naming, const struct touch *touch,
					    const struct pointee *pointee, const char *name)
{
	struct object_key key = { .kind = DATA_TYPED,
				  .name = pointee_indexed_name(pointee) ?: name,
				  .folded_name = name,
				  .address = touch->address - pointee->offset,
				  .size = pointee->type->size,
				  .allocated_at = touch->place.allocated_at,
				  .allocation = touch->place.allocation,
				  .is_shared = touch->place.is_shared,
				  .pointee = *pointee };

	/* BTF has no types for globals. A symbol ends at the next, which may be aligned. */
	if (touch->place.kind == DATA_SYMBOL && dso_is_kernel(touch->place.dso) &&
	    touch->place.address == key.address && key.size <= touch->place.size &&
	    touch->place.size < 2 * key.size && type_is_record(key.pointee.type)) {
		key.name = touch->place.name;
		key.folded_name = touch->place.folded_name;
	}
	return fields_object(naming->fields, &key);
}

static const struct data_object *find_claim(struct naming *naming, struct site *site,
					    const struct access *access, const struct touch *touch)
{
	struct pointee pointee;
	const char *name;

	return sites_find_pointee(naming->sites, site, access, &pointee, &name)
		       ? make_claim(naming, touch, &pointee, name)
		       : NULL;
}

static void find_place(struct naming *naming, const struct site *site, const struct access *access,
		       struct touch *touch)
{
	places_find(naming->places, site, access, access->address, &touch->place);
	if (touch->place.kind != DATA_UNMAPPED)
		touch->place.address += touch->address - access->address;
}

static bool covers(const struct data_object *claim, const struct touch *touch)
{
	return touch->address - claim->address < claim->size &&
	       claim->allocated_at == touch->place.allocated_at;
}

/*
 * The fullest account of @touch. Where accounts disagree, as when memory was reused, an access
 * keeps to those that bear out its own, and one that has none gets none.
 */
static const struct data_object *settle_claim(const GPtrArray *claims, const struct touch *touch)
{
	const struct data_object *best = touch->claim;

	for (guint i = 0; i < claims->len; i++) {
		const struct data_object *other = claims->pdata[i];
		struct pointee first, second;
		enum agreement agreement;

		if (other == best || !covers(other, touch))
			continue;
		if (!best) {
			best = other;
			continue;
		}
		first = object_pointee(best, touch->address);
		second = object_pointee(other, touch->address);
		agreement = pointee_compare(&first, &second);
		/* Of two that say as much, all accesses take the same one. */
		if (agreement == FIRST_SAYS_MORE &&
		    pointee_compare(&second, &first) == FIRST_SAYS_MORE &&
		    strcmp(other->name, best->name) < 0)
			agreement = SECOND_SAYS_MORE;
		if (agreement == SECOND_SAYS_MORE)
			best = other;
		else if (agreement == DISAGREE && !touch->claim)
			return NULL;
	}
	return best;
}

static const struct data_field *name_touch(struct naming *naming, const struct touch *touch,
					   u32 size)
{
	const struct data_object *claim = NULL, *place;
	enum data_kind kind = touch->place.kind;

	if (naming->claims->len && needs_claim(&touch->place, touch->address, size))
		claim = settle_claim(naming->claims, touch);
	/* A variable, a symbol or an allocation site says more than a pointer's name does. */
	if (claim && (type_is_record(claim->type) || kind > DATA_SYMBOL))
		return fields_find(naming->fields, claim, touch->address, size);
	place = fields_object(naming->fields, &touch->place);
	if (claim && claim->type->role == ROLE_LOCK && !place->type &&
	    claim->address >= place->address)
		return fields_find_lock(naming->fields, place, claim);
	return fields_find(naming->fields, place, touch->address, size);
}

/* A string routine is taken to read all of its buffer that it loads, but no neighbour of that. */
static u16 scanned_size(struct naming *naming, const struct touch *touch,
			const struct data_field *field)
{
	u64 end = touch->address;

	fields_next(naming->fields, field->object, &end);
	return (u16)MIN(end - touch->address, touch->scan_width);
}

/* A thread's stack is anonymous memory like any other, until its owner is seen to use it. */
static void mark_stack(struct touch *touches, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (touches[i].place.kind == DATA_MAPPING) {
			touches[i].place.kind = DATA_STACK;
			touches[i].place.name = intern_string("[stack]");
		}
}

void naming_name_line(struct naming *naming, const struct access *accesses, size_t count,
		      struct named_access *names)
{
	struct touch *touches = (struct touch *)g_array_set_size(naming->touches, count)->data;
	bool on_stack = false;

	g_ptr_array_set_size(naming->claims, 0);
	for (size_t i = 0; i < count; i++) {
		const struct access *access = &accesses[i];
		struct site *site = sites_find(naming->sites, access);
		const struct memory_operand *memory = site_operand(site, access);
		struct touch *touch = &touches[i];

		names[i] = describe_access(site, access);
		touch->address = (accesses->address & PAGE_MASK) | (access->address & ~PAGE_MASK);
		touch->claim = NULL;
		touch->scan_width = memory ? memory->scan_width : 0;
		find_place(naming, site, access, touch);
		names[i].lifetime = touch->place.lifetime;
		if (!memory || !needs_claim(&touch->place, touch->address, names[i].size))
			continue;
		on_stack |= memory->base == site->function->arch->stack_pointer;
		touch->claim = find_claim(naming, site, access, touch);
		if (touch->claim && !g_ptr_array_find(naming->claims, touch->claim, NULL))
			g_ptr_array_add(naming->claims, (void *)touch->claim);
	}
	if (on_stack)
		mark_stack(touches, count);
	for (size_t i = 0; i < count; i++) {
		names[i].field = name_touch(naming, &touches[i], names[i].size);
		if (touches[i].scan_width)
			names[i].size = scanned_size(naming, &touches[i], names[i].field);
	}
}

const struct data_field *naming_name_lock(struct naming *naming, const struct access *access,
					  const struct value *pointer)
{
	const struct site *site = sites_find(naming->sites, access);
	struct touch touch = { .address = access->address };
	struct value owner = pointer ? *pointer : value_unknown(0);
	struct pointee pointee;

	find_place(naming, site, access, &touch);
	g_ptr_array_set_size(naming->claims, 0);
	if (owner.type && site->function && needs_claim(&touch.place, touch.address, sizeof(u32)))
		callers_find_owner(naming->flows, site->code, NULL, NULL, &owner);
	if (pointee_find(naming->flows->origins, &owner, &pointee) && pointee_name(&pointee)) {
		touch.claim = make_claim(naming, &touch, &pointee, pointee_name(&pointee));
		g_ptr_array_add(naming->claims, (void *)touch.claim);
	}
	return name_touch(naming, &touch, sizeof(u32));
}

struct flow_cache *naming_flows(struct naming *naming)
{
	return naming->flows;
}

static bool overlaps_any(const GPtrArray *fields, const struct data_field *field)
{
	for (guint i = 0; i < fields->len; i++) {
		const struct data_field *other = fields->pdata[i];

		if (other->address < field->address + MAX(field->size, 1) &&
		    field->address < other->address + MAX(other->size, 1))
			return true;
	}
	return false;
}

/* The typed object among the first @count of @fields, or else the variable, that holds @address. */
static const struct data_object *find_neighbour(struct naming *naming, const struct access *access,
						const GPtrArray *fields, guint count, u64 address)
{
	struct object_key place;

	for (guint i = 0; i < count; i++) {
		const struct data_object *object = ((struct data_field *)fields->pdata[i])->object;

		if ((object->kind == DATA_TYPED || object->kind == DATA_RUNTIME) &&
		    address - object->address < object->size)
			return object;
	}
	places_find(naming->places, sites_find(naming->sites, access), access, address, &place);
	if (place.kind != DATA_VARIABLE && place.kind != DATA_SYMBOL)
		return NULL;
	return fields_object(naming->fields, &place);
}

static int compare_fields(const void *a, const void *b)
{
	const struct data_field *first = *(void *const *)a, *second = *(void *const *)b;

	return COMPARE(first->address, second->address) ?: strcmp(first->name, second->name);
}

GPtrArray *naming_list_fields(struct naming *naming, const struct access *accesses,
			      const struct named_access *names, size_t count, u64 start, u32 size)
{
	GPtrArray *fields = g_ptr_array_new();
	guint nr_touched;

	for (size_t i = 0; i < count; i++)
		if (!g_ptr_array_find(fields, names[i].field, NULL))
			g_ptr_array_add(fields, (void *)names[i].field);
	nr_touched = fields->len;
	for (u64 address = start; count && address - start < size;) {
		const struct data_object *object =
			find_neighbour(naming, accesses, fields, nr_touched, address);
		const struct data_field *field = NULL;

		if (object)
			field = fields_next(naming->fields, object, &address);
		else
			address++;
		if (field && !overlaps_any(fields, field))
			g_ptr_array_add(fields, (void *)field);
	}
	g_ptr_array_sort(fields, compare_fields);
	return fields;
}

static struct allocating_call call_at(struct dso *dso, u64 offset)
{
	g_autoptr(GArray) frames = dso_inline_frames(dso, offset);

	for (guint i = 0; i < frames->len; i++) {
		const struct inline_frame *frame = &g_array_index(frames, struct inline_frame, i);

		if (frame->source.path && !is_library_source(frame->source.path))
			return (struct allocating_call){ frame->name, frame->source };
	}
	return (struct allocating_call){ 0 };
}

struct allocating_call naming_find_allocation(struct naming *naming,
					      const struct data_object *object)
{
	struct pointee pointee = object_pointee(object, object->address);
	struct allocating_call found = { 0 };
	u64 call, offset;

	if (object->allocation) {
		const struct code *caller = object->allocation->caller;

		/* That is where the call returns to, which may be on the next line. */
		if (caller->dso)
			found = call_at(caller->dso, caller->offset - 1);
		found.function = found.function
					 ?: caller->symbol ? caller->symbol->brief
							   : object->allocated_at;
		return found;
	}
	if (object->kind != DATA_TYPED || !object->type->catalog)
		return found;
	call = object->allocating_call ?: callers_find_allocation(naming->flows, &pointee);
	return call && dso_offset(object->type->catalog->dso, call, &offset)
		       ? call_at(object->type->catalog->dso, offset)
		       : found;
}
