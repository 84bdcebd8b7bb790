/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts the types that a recording needs out of the kernel's 5 MB. */
#include "util/program/symbols/formats/btf-dwarf.h"
#include "util/record/kernel/snapshot.h"

/*
 * Pointers on the way from a parameter to a struct that is kept whole, as in files->fdt->fd[i].
 * Nearly every type of the kernel can be reached with a few more.
 */
#define MAX_POINTERS 4
#define UNREACHED UINT8_MAX

struct excerpt {
	const struct btf *whole;
	u8 *distances; /* by id: the fewest pointers on a way to it */
	u32 *new_ids;
	GArray *pending; /* u32: ids whose distance has shrunk */
};

static bool is_only_declared(const struct excerpt *excerpt, u32 id)
{
	return btf_is_composite(btf__type_by_id(excerpt->whole, id)) &&
	       excerpt->distances[id] > MAX_POINTERS;
}

/* Calls @visit for each id that @type has. */
static void visit_ids(struct excerpt *excerpt, struct btf_type *type,
		      void (*visit)(struct excerpt *excerpt, u32 *id, u8 distance), u8 distance)
{
	if (btf_is_composite(type)) {
		for (u32 i = 0; i < btf_vlen(type); i++)
			visit(excerpt, &btf_members(type)[i].type, distance);
	} else if (btf_is_array(type)) {
		visit(excerpt, &btf_array(type)->type, distance);
		visit(excerpt, &btf_array(type)->index_type, distance);
	} else if (btf_is_func_proto(type)) {
		visit(excerpt, &type->type, distance);
		for (u32 i = 0; i < btf_vlen(type); i++)
			visit(excerpt, &btf_params(type)[i].type, distance);
	} else if (btf_is_ptr(type)) {
		const struct btf_type *target = btf__type_by_id(excerpt->whole, type->type);

		/* Nothing is read through a pointer to a function. */
		visit(excerpt, &type->type,
		      target && btf_is_func_proto(target) ? MAX_POINTERS + 1
							  : MIN(distance, MAX_POINTERS) + 1);
	} else if (btf_is_mod(type) || btf_is_typedef(type) || btf_is_func(type) ||
		   btf_is_var(type)) {
		visit(excerpt, &type->type, distance);
	}
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the other visitor writes */
static void reach(struct excerpt *excerpt, u32 *id, u8 distance)
{
	if (!*id || *id >= btf__type_cnt(excerpt->whole) || excerpt->distances[*id] <= distance)
		return;
	excerpt->distances[*id] = distance;
	g_array_append_val(excerpt->pending, *id);
}

static void renumber(struct excerpt *excerpt, u32 *id, u8 distance G_GNUC_UNUSED)
{
	*id = *id < btf__type_cnt(excerpt->whole) ? excerpt->new_ids[*id] : 0;
}

static void reach_roots(struct excerpt *excerpt, GHashTable *names, GHashTable *structs)
{
	g_autoptr(GHashTable) ids = btf_by_name(excerpt->whole);
	GHashTableIter each;
	void *name;

	for (g_hash_table_iter_init(&each, names); g_hash_table_iter_next(&each, &name, NULL);)
		reach(excerpt, &(u32){ GPOINTER_TO_UINT(g_hash_table_lookup(ids, name)) }, 0);
	for (u32 id = 1; structs && id < btf__type_cnt(excerpt->whole); id++) {
		const struct btf_type *type = btf__type_by_id(excerpt->whole, id);

		if (btf_is_struct(type) &&
		    g_hash_table_contains(
			    structs, btf__name_by_offset(excerpt->whole, type->name_off) ?: ""))
			reach(excerpt, &id, 1);
	}
}

/* Returns its id there, or a negative number. An enum's values are of no use here. */
static int copy_type(const struct excerpt *excerpt, struct btf *copy, u32 id)
{
	const struct btf_type *type = btf__type_by_id(excerpt->whole, id);
	const char *name = btf__name_by_offset(excerpt->whole, type->name_off);

	if (btf_is_any_enum(type))
		return btf__add_enum(copy, name, type->size);
	if (is_only_declared(excerpt, id))
		return btf__add_fwd(copy, name,
				    btf_is_union(type) ? BTF_FWD_UNION : BTF_FWD_STRUCT);
	return btf__add_type(copy, excerpt->whole, type);
}

struct btf *btf_excerpt(const struct btf *whole, GHashTable *names, GHashTable *structs)
{
	u32 count = btf__type_cnt(whole);
	g_autofree u8 *distances = memset(g_malloc(count), UNREACHED, count);
	g_autofree u32 *new_ids = g_new0(u32, count);
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(u32));
	struct excerpt excerpt = { whole, distances, new_ids, pending };
	struct btf *copy;

	reach_roots(&excerpt, names, structs);
	for (guint i = 0; i < pending->len; i++) {
		u32 id = g_array_index(pending, u32, i);

		if (!is_only_declared(&excerpt, id))
			visit_ids(&excerpt, (struct btf_type *)btf__type_by_id(whole, id), reach,
				  distances[id]);
	}
	copy = pending->len ? btf__new_empty() : NULL;
	for (u32 id = 1; copy && id < count; id++) {
		int new_id = distances[id] == UNREACHED ? 0 : copy_type(&excerpt, copy, id);

		new_ids[id] = MAX(new_id, 0);
	}
	for (u32 id = 1; copy && id < btf__type_cnt(copy); id++)
		visit_ids(&excerpt, (struct btf_type *)btf__type_by_id(copy, id), renumber, 0);
	return copy;
}
