/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/types/path.h"

#define MAX_LISTED_MEMBERS 4

/* An empty base class has a size, but shares its place with what follows. */
static bool is_empty(const struct type *type)
{
	if (type->kind != TYPE_STRUCT)
		return false;
	for (size_t i = 0; i < type->nr_members; i++)
		if (!is_empty(type->members[i].type))
			return false;
	return true;
}

/* A member may lie in the padding at the end of a base, or of a [[no_unique_address]] member. */
static u64 member_end(const struct type *parent, const struct member *member)
{
	u64 end = member->offset + member->size;

	if (member == &parent->members[parent->nr_members - 1])
		return type_open_end(member->type) == UINT64_MAX || parent->kind == TYPE_UNION
			       ? end
			       : UINT64_MAX;
	if (type_has_members(member->type) && member[1].offset > member->offset)
		return MIN(end, member[1].offset);
	return end;
}

static bool member_overlaps(const struct type *parent, const struct member *member, u64 offset,
			    u64 size)
{
	return member->offset < offset + MAX(size, 1) && offset < member_end(parent, member) &&
	       (member->size || member->type->kind == TYPE_ARRAY) && !is_empty(member->type);
}

/* Whether @type has a scalar of just @size bytes at @offset. */
static bool has_scalar(const struct type *type, u64 offset, u64 size)
{
	if (type->kind == TYPE_ARRAY)
		return type->element->size &&
		       has_scalar(type->element, offset % type->element->size, size);
	if (!type_has_members(type))
		return offset == 0 && type->size == size;
	for (size_t i = 0; i < type->nr_members; i++) {
		const struct member *member = &type->members[i];

		if (offset >= member->offset && member_overlaps(type, member, offset, size) &&
		    (member->bits || has_scalar(member->type, offset - member->offset, size)))
			return true;
	}
	return false;
}

/* Sets path->first and path->last. With @exact, only members that fit the access count. */
static void find_members(struct type_path *path, u64 offset, u64 size, bool exact)
{
	const struct type *type = path_end(path)->type;

	for (size_t i = 0; i < type->nr_members; i++) {
		const struct member *member = &type->members[i];

		if (!member_overlaps(type, member, offset, size) ||
		    (exact && !has_scalar(member->type, offset - member->offset, size)))
			continue;
		if (!path->first)
			path->first = member;
		path->last = member;
	}
}

static void cover_members(struct type_path *path)
{
	u64 start = UINT64_MAX, end = 0;

	for (const struct member *member = path->first; member <= path->last; member++) {
		start = MIN(start, member->offset);
		end = MAX(end, member->offset + member->size);
	}
	path->offset += start;
	path->size = end - start;
}

static bool step_to_member(struct type_path *path, u64 offset, u64 size, struct path_step *step)
{
	if (path_end(path)->type->kind == TYPE_UNION)
		find_members(path, offset, size, true);
	if (!path->first)
		find_members(path, offset, size, false);
	if (!path->first) {
		path->in_padding = true;
		return false;
	}
	/* Of a wide access to several whole members, the first stands for all. */
	while (path_end(path)->type->kind == TYPE_STRUCT && path->last != path->first &&
	       !(path->first->bits && path->last->bits))
		path->last--;
	if (path->first != path->last) {
		cover_members(path);
		return false;
	}
	*step = (struct path_step){
		.type = path->first->type,
		.member = path->first,
		.offset = path->offset + path->first->offset,
		.size = path->first->size,
	};
	path->first = path->last = NULL;
	return true;
}

static bool step_to_element(const struct type_path *path, u64 offset, struct path_step *step)
{
	const struct type *element = path_end(path)->type->element;

	if (!element->size)
		return false;
	*step = (struct path_step){
		.type = element,
		.index = offset / element->size,
		.offset = path->offset + offset - offset % element->size,
		.size = element->size,
	};
	return true;
}

void path_cut(struct type_path *path, size_t nr_steps)
{
	path->nr_steps = nr_steps;
	path->first = path->last = NULL;
	path->offset = path_end(path)->offset;
	path->size = path_end(path)->size;
	path->in_padding = false;
}

void path_find(struct type_path *path, const struct type *type, u64 offset, u64 size)
{
	path->steps[0] = (struct path_step){ .type = type, .size = type->size };
	path_cut(path, 1);
	while (path->nr_steps < PATH_MAX_STEPS) {
		struct path_step *step = &path->steps[path->nr_steps];
		/* The access may start in the padding before the one member that it reaches. */
		u64 inside = offset - MIN(offset, path->offset);

		type = path_end(path)->type;
		if (type->kind == TYPE_ARRAY) {
			if (!step_to_element(path, inside, step))
				return;
		} else if (!type_has_members(type) || !step_to_member(path, inside, size, step)) {
			return;
		}
		if (step->size)
			size = MIN(size, step->offset + step->size - offset);
		path_cut(path, path->nr_steps + 1);
	}
}

static bool is_sealed(const struct type *type)
{
	return type->role == ROLE_LOCK || type->role == ROLE_ATOMIC;
}

/* The last step to a member of a struct of the user's, which std::optional, say, may hold; or 0. */
static size_t last_public_step(const struct type_path *path)
{
	size_t last = 0;

	for (size_t i = 1; i < path->nr_steps && !is_sealed(path->steps[i - 1].type); i++)
		if (type_is_record(path->steps[i - 1].type) && path->steps[i - 1].type->name)
			last = i;
	return last;
}

/* The first step that is neither the outermost type nor a base of it. */
static size_t first_member_step(const struct type_path *path)
{
	size_t i = 1;

	while (i < path->nr_steps && path->steps[i].member && path->steps[i].member->is_base)
		i++;
	return i;
}

/* The step to a library's count of references, or 0. */
static size_t counting_step(const struct type_path *path)
{
	for (size_t i = 1; i < path->nr_steps; i++) {
		const struct member *member = path->steps[i].member;

		if (member && path->steps[i - 1].type->role != ROLE_PLAIN &&
		    matches_any(language_of(&member->die)->count_members, member->name))
			return i;
	}
	return 0;
}

enum purpose path_purpose(const struct type_path *path)
{
	if (counting_step(path))
		return PURPOSE_REFERENCE_COUNT;
	for (size_t i = 0; i < path->nr_steps; i++)
		if (path->steps[i].type->purpose == PURPOSE_ALLOCATOR ||
		    path->steps[i].type->purpose == PURPOSE_SEED ||
		    path->steps[i].type->purpose == PURPOSE_MEETING)
			return path->steps[i].type->purpose;
	return path_end(path)->type->purpose;
}

void path_hide_internals(struct type_path *path, bool keep_first_member)
{
	size_t shown = MAX(last_public_step(path), keep_first_member ? first_member_step(path) : 0);

	shown = MAX(shown, counting_step(path));
	for (size_t i = 0; i < path->nr_steps; i++) {
		const struct type *type = path->steps[i].type;

		if (is_sealed(type) || (type->role == ROLE_LIBRARY && i >= shown))
			path_cut(path, i + 1);
	}
}

const struct member *path_last_member(const struct type_path *path)
{
	if (path->first)
		return path->first;
	for (size_t i = path->nr_steps; --i;)
		if (path->steps[i].member && path->steps[i].member->name &&
		    path->steps[i - 1].type->role != ROLE_ARRAY)
			return path->steps[i].member;
	return NULL;
}

static void list_names(GPtrArray *names, const struct member *member)
{
	if (member->name) {
		g_ptr_array_add(names, (void *)member->name);
		return;
	}
	for (size_t i = 0; i < member->type->nr_members; i++)
		list_names(names, &member->type->members[i]);
}

static void append_members(GString *text, const struct type_path *path)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (const struct member *member = path->first; member <= path->last; member++)
		list_names(names, member);
	g_string_append(text, ".{");
	for (guint i = 0; i < MIN(names->len, MAX_LISTED_MEMBERS); i++)
		g_string_append_printf(text, "%s%s", i ? "," : "", (char *)names->pdata[i]);
	g_string_append(text, names->len > MAX_LISTED_MEMBERS ? ",...}" : "}");
}

/* The indexes from step @first on go in one list, the last step's first. Returns that step. */
static size_t append_subscripts(GString *text, const struct type_path *path, size_t first,
				bool fold)
{
	size_t last = first;

	while (last + 1 < path->nr_steps && !path->steps[last + 1].member)
		last++;
	for (size_t i = last; i >= first; i--) {
		g_string_append_c(text, i == last ? '(' : ',');
		if (fold)
			g_string_append_c(text, ':');
		else
			g_string_append_printf(text, "%" PRId64,
					       (s64)(path->steps[i].index +
						     (u64)path->steps[i - 1].type->first_index));
	}
	g_string_append_c(text, ')');
	return last;
}

void path_append(GString *text, const struct type_path *path, bool fold)
{
	bool is_fortran = language_of(&path->steps->type->die)->column_major;
	size_t last_public = last_public_step(path);

	for (size_t i = 1; i < path->nr_steps; i++) {
		const struct member *member = path->steps[i].member;
		enum type_role around = path->steps[i - 1].type->role;
		bool is_wrapper =
			around == ROLE_ARRAY || (around == ROLE_LIBRARY && i < last_public);

		if (!member && is_fortran)
			i = append_subscripts(text, path, i, fold);
		else if (!member && fold)
			g_string_append(text, "[]");
		else if (!member)
			g_string_append_printf(text, "[%" PRId64 "]",
					       (s64)(path->steps[i].index +
						     (u64)path->steps[i - 1].type->first_index));
		else if (member->name && !is_wrapper)
			g_string_append_printf(
				text, "%c%s", is_fortran ? '%' : '.',
				g_str_has_prefix(member->name, "_vptr") ? "_vptr" : member->name);
	}
	/* A union with a name is named, rather than all that it might be. */
	if (path->first && !(path_end(path)->type->kind == TYPE_UNION &&
			     (!path_end(path)->member || path_end(path)->member->name)))
		append_members(text, path);
}

bool type_holds(const struct type *outer, u64 offset, const struct type *inner)
{
	/* Atomic operations often take a pointer for a number. */
	if (offset == 0 && (type_equal(outer, inner) ||
			    (outer->kind == TYPE_POINTER && inner->kind == TYPE_SCALAR &&
			     outer->size == inner->size)))
		return true;
	if (outer->kind == TYPE_ARRAY)
		return outer->element->size && (offset < outer->size || outer->count <= 1) &&
		       type_holds(outer->element, offset % outer->element->size, inner);
	for (size_t i = 0; i < outer->nr_members; i++) {
		const struct member *member = &outer->members[i];

		if (offset >= member->offset && offset < member_end(outer, member) &&
		    type_holds(member->type, offset - member->offset, inner))
			return true;
	}
	return false;
}

bool type_has_raw_bytes(const struct type *type, u64 offset)
{
	struct type_path path;

	path_find(&path, type, offset, 1);
	return path.nr_steps > 1 && !path_end(&path)->member && path_end(&path)->size == 1;
}
