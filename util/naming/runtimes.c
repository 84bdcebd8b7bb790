/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/runtimes.h"

#include "util/base/numbering.h"
#include "util/program/symbols/saved-code.h"

struct area {
	struct runtime_type layout; /* without members */
	s32 pid;
	u64 address, size, from, to;
};

struct runtimes {
	const struct machine *machine;
	GHashTable *types;	   /* by id */
	struct table instructions; /* (code, offset) -> index in habits */
	GArray *habits;		   /* struct runtime_habit */
	struct table places;	   /* (pid, address) -> index in areas */
	GArray *areas;
};

#define for_each_attachment(attachment, runtimes, kind)                                    \
	for (guint i_ = 0;                                                                 \
	     i_ < machine_attachments((runtimes)->machine, kind)->len &&                   \
	     ((attachment) = g_array_index(machine_attachments((runtimes)->machine, kind), \
					   struct attachment, i_),                         \
	     true);                                                                        \
	     i_++)

static enum runtime_role take_role(struct cursor *data)
{
	u16 role = cursor_u16(data);

	return role < NR_RUNTIME_ROLES ? role : RUNTIME_HEADER;
}

static void free_type(void *type)
{
	g_free((void *)((struct runtime_type *)type)->members);
	g_free(type);
}

static void read_type(struct runtimes *runtimes, struct cursor data)
{
	GArray *members = cleared_array_new(struct runtime_member);
	struct runtime_type type = { .id = cursor_u32(&data), .role = RUNTIME_HEAP };

	type.language = take_interned_name(&data);
	type.name = take_interned_name(&data);
	type.size = cursor_u32(&data);
	while (data.left && !data.overrun) {
		struct runtime_member member = { .name = take_interned_name(&data) };

		member.type_name = take_interned_name(&data);
		member.offset = cursor_u32(&data);
		member.size = cursor_u32(&data);
		member.role = take_role(&data);
		member.is_library = cursor_u16(&data);
		if (member.size && !data.overrun)
			g_array_append_val(members, member);
	}
	type.nr_members = members->len;
	type.members = (struct runtime_member *)g_array_free(members, false);
	g_hash_table_insert(runtimes->types, GUINT_TO_POINTER(type.id),
			    g_memdup2(&type, sizeof(type)));
}

static void read_habit(struct runtimes *runtimes, struct cursor data)
{
	struct runtime_habit habit = { .code = cursor_u32(&data) };

	habit.offset = cursor_u32(&data);
	habit.type = cursor_u32(&data);
	habit.member_offset = cursor_u32(&data);
	*numbered_item(runtimes->habits, struct runtime_habit,
		       number_of(&runtimes->instructions, habit.code, habit.offset)) = habit;
}

static void read_area(struct runtimes *runtimes, s32 pid, struct cursor data)
{
	struct area area = { .layout.language = take_interned_name(&data), .pid = pid };

	area.layout.name = take_interned_name(&data);
	area.address = cursor_u64(&data);
	area.size = cursor_u64(&data);
	area.from = cursor_u64(&data);
	area.to = cursor_u64(&data);
	area.layout.role = take_role(&data);
	*numbered_item(runtimes->areas, struct area,
		       number_of(&runtimes->places, (u32)pid, area.address)) = area;
}

struct runtimes *runtimes_read(const struct machine *machine)
{
	struct runtimes *runtimes = g_new0(struct runtimes, 1);
	struct attachment attachment;

	runtimes->machine = machine;
	runtimes->types = g_hash_table_new_full(NULL, NULL, NULL, free_type);
	runtimes->habits = cleared_array_new(struct runtime_habit);
	runtimes->areas = cleared_array_new(struct area);
	for_each_attachment(attachment, runtimes, ATTACHMENT_RUNTIME_TYPE)
		read_type(runtimes, attachment.data);
	for_each_attachment(attachment, runtimes, ATTACHMENT_RUNTIME_HABIT)
		read_habit(runtimes, attachment.data);
	for_each_attachment(attachment, runtimes, ATTACHMENT_RUNTIME_AREA)
		read_area(runtimes, attachment.pid, attachment.data);
	return runtimes;
}

void runtimes_free(struct runtimes *runtimes)
{
	g_hash_table_unref(runtimes->types);
	table_clear(&runtimes->instructions);
	table_clear(&runtimes->places);
	g_array_unref(runtimes->habits);
	g_array_unref(runtimes->areas);
	g_free(runtimes);
}

void runtimes_list_objects(const struct runtimes *runtimes, GArray *allocations)
{
	struct attachment attachment;

	for_each_attachment(attachment, runtimes, ATTACHMENT_RUNTIME_OBJECTS)
	{
		while (attachment.data.left && !attachment.data.overrun) {
			struct allocation object = { cursor_u64(&attachment.data),
						     .pid = attachment.pid };
			u64 size = cursor_u64(&attachment.data);

			object.size = MIN(size, UINT32_MAX);
			object.born = cursor_u64(&attachment.data);
			object.died = cursor_u64(&attachment.data) + 1;
			object.layout = g_hash_table_lookup(
				runtimes->types, GUINT_TO_POINTER(cursor_u32(&attachment.data)));
			if (object.layout && object.address + object.size > object.address)
				g_array_append_val(allocations, object);
		}
	}
}

struct object_key key_of_layout(const struct runtime_type *layout, u64 address, u64 size)
{
	return (struct object_key){ DATA_RUNTIME, layout->name, .address = address, .size = size,
				    .layout = layout };
}

static bool find_by_habit(const struct runtimes *runtimes, const struct site *site, u64 address,
			  struct object_key *key)
{
	const struct runtime_type *layout;
	const struct runtime_habit *habit;
	u32 code, offset, index;

	if (!site->code->dso ||
	    !dso_generated_place(site->code->dso, site->code->offset, &code, &offset))
		return false;
	index = table_find(&runtimes->instructions, (struct table_key){ code, offset });
	habit = index == TABLE_NONE ? NULL
				    : &g_array_index(runtimes->habits, struct runtime_habit, index);
	layout = habit ? g_hash_table_lookup(runtimes->types, GUINT_TO_POINTER(habit->type)) : NULL;
	if (!layout || !layout->nr_members)
		return false;
	*key = key_of_layout(
		layout, address - habit->member_offset,
		layout->members[layout->nr_members - 1].role == RUNTIME_ELEMENT ? 0 : layout->size);
	return true;
}

bool runtimes_find(const struct runtimes *runtimes, const struct site *site,
		   const struct access *access, u64 address, struct object_key *key)
{
	for (guint i = 0; i < runtimes->areas->len; i++) {
		const struct area *area = &g_array_index(runtimes->areas, struct area, i);

		if (area->pid != access->pid || address - area->address >= area->size ||
		    access->time < area->from || access->time > area->to)
			continue;
		*key = key_of_layout(&area->layout, area->address, 0);
		if (area->layout.role == RUNTIME_HEAP &&
		    (address != access->address || !find_by_habit(runtimes, site, address, key)))
			key->kind = DATA_MAPPING;
		return true;
	}
	return false;
}

const struct runtime_member *layout_member_at(const struct runtime_type *layout, u64 offset)
{
	for (u32 i = 0; i < layout->nr_members; i++) {
		const struct runtime_member *member = &layout->members[i];

		if (offset >= member->offset &&
		    (offset - member->offset < member->size || member->role == RUNTIME_ELEMENT))
			return member;
	}
	return NULL;
}

enum purpose role_purpose(enum runtime_role role)
{
	static const enum purpose purposes[NR_RUNTIME_ROLES] = {
		[RUNTIME_LOCK] = PURPOSE_LOCK,
		[RUNTIME_MONITOR] = PURPOSE_LOCK,
		[RUNTIME_READ_WRITE_LOCK] = PURPOSE_READ_WRITE_LOCK,
		[RUNTIME_MEETING] = PURPOSE_MEETING,
	};

	return purposes[role];
}
