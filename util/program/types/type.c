/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/types/type.h"

#include "util/program/types/globals.h"

/* Larger sizes and offsets are damage; refusing them keeps all sums of them in range. */
#define MAX_SIZE BIT(46)
#define MAX_NESTING 256
#define MAX_ALIGNMENT BIT(28)

static const struct type void_type = { .alignment = 1 };

static u64 size_attribute(const Dwarf_Die *die, unsigned int attribute, u64 otherwise)
{
	u64 size = die_number(die, attribute, otherwise);

	return size < MAX_SIZE ? size : 0;
}

static u32 asked_alignment(const Dwarf_Die *die)
{
	u64 alignment = die_number(die, DW_AT_alignment, 0);

	return alignment <= MAX_ALIGNMENT ? alignment : 0;
}

static void read_scalar(struct type *type, enum type_kind kind)
{
	Dwarf_Word size = 0;
	bool is_complex = die_number(&type->die, DW_AT_encoding, 0) == DW_ATE_complex_float;

	dwarf_aggregate_size(&type->die, &size);
	type->kind = kind;
	type->size = size < MAX_SIZE ? size : 0;
	type->alignment = CLAMP((type->size & -type->size) >> is_complex, 1, 16);
	type->name = catalog_qualified_name(type->catalog, &type->die);
}

static void read_alias(struct type *type)
{
	struct type alias = *type_of(type->catalog, &type->die);
	const char *name = NULL;

	alias.catalog = type->catalog;
	alias.die = type->die;
	alias.tag = type->tag;
	if (alias.tag == DW_TAG_typedef)
		name = catalog_qualified_name(type->catalog, &type->die);
	if (name) {
		const struct type_rule *rule = language_type_rule(language_of(&type->die), name);
		bool is_known = rule->role == ROLE_LOCK || rule->role == ROLE_ATOMIC;

		if (alias.role == ROLE_PLAIN &&
		    (is_known || (!alias.name && type_has_members(&alias))))
			alias.name = name;
		if (is_known) {
			alias.role = rule->role;
			alias.purpose = rule->purpose;
		}
	}
	*type = alias;
}

struct dimension {
	u64 count;
	s64 first_index;
};

/* False if only the running program knows where it starts. */
static bool read_dimension(Dwarf_Die *die, struct dimension *dimension)
{
	Dwarf_Sword usual = 0;
	u64 first, end;

	dwarf_default_lower_bound(die_language_code(die), &usual);
	first = die_number(die, DW_AT_lower_bound,
			   dwarf_hasattr(die, DW_AT_lower_bound) ? MAX_SIZE : (u64)usual);
	end = die_number(die, DW_AT_upper_bound, first - 1) + 1;
	*dimension =
		(struct dimension){ size_attribute(die, DW_AT_count, end - first), (s64)first };
	return first != MAX_SIZE;
}

/* One entry holds all the dimensions; each becomes an array of the next. */
static void read_array(struct type *type)
{
	const struct type *element = type_complete(type_of(type->catalog, &type->die));
	bool column_major = language_of(&type->die)->column_major;
	struct dimension dimensions[DIE_MAX_DEPTH] = { 0 };
	size_t rank = 0;

	for_each_child(child, &type->die)
		if (die_tag(&child) == DW_TAG_subrange_type && rank < G_N_ELEMENTS(dimensions) &&
		    !read_dimension(&child, &dimensions[rank++]))
			return;

	rank = MAX(rank, 1);
	type->kind = TYPE_ARRAY;
	type->alignment = element->alignment;
	for (size_t i = rank; i--;) {
		const struct dimension *dimension = &dimensions[column_major ? rank - 1 - i : i];
		bool fits = element->size && dimension->count < MAX_SIZE / element->size;

		type->element = element;
		type->count = fits ? dimension->count : 0;
		type->first_index = dimension->first_index;
		type->size = type->count * element->size;
		if (i)
			element = catalog_keep(type->catalog, type, sizeof(*type));
	}
	if (die_flag(&type->die, DW_AT_GNU_vector))
		type->alignment = CLAMP(type->size, 1, 64);
}

/*
 * An array whose elements lie elsewhere. gfortran's descriptor starts with their address and the
 * bias, has three more words, and then three for each dimension.
 */
static void read_descriptor(struct type *type)
{
	static const struct type number = { .kind = TYPE_SCALAR, .size = 8, .alignment = 8 };
	struct member members[] = {
		{ .name = DESCRIPTOR_ELEMENTS, .size = 8, .die = type->die },
		{ .name = DESCRIPTOR_BIAS,
		  .type = &number,
		  .offset = 8,
		  .size = 8,
		  .die = type->die },
	};
	struct type pointer = *type;
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	size_t count;

	if (!dwarf_attr(&type->die, DW_AT_data_location, &location) ||
	    dwarf_getlocation(&location, &operations, &count) || count != 2 ||
	    operations[0].atom != DW_OP_push_object_address || operations[1].atom != DW_OP_deref)
		return;
	pointer.kind = TYPE_POINTER;
	pointer.size = pointer.alignment = 8;
	members[0].type = catalog_keep(type->catalog, &pointer, sizeof(pointer));

	type->kind = TYPE_STRUCT;
	type->role = ROLE_LIBRARY;
	type->name = intern_string(DESCRIPTOR_NAME);
	type->element = type_of(type->catalog, &type->die);
	type->alignment = 8;
	type->size = 5 * sizeof(u64);
	for_each_child(child, &type->die)
		type->size += 3 * sizeof(u64);
	type->members = catalog_keep(type->catalog, members, sizeof(members));
	type->nr_members = G_N_ELEMENTS(members);
}

/* False for a virtual base, whose place only the running program knows. */
static bool read_member_offset(struct member *member)
{
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	size_t count;

	if (!dwarf_attr(&member->die, DW_AT_data_member_location, &location))
		return true;
	if (dwarf_formudata(&location, &member->offset) == 0)
		return member->offset < MAX_SIZE;
	if (dwarf_getlocation(&location, &operations, &count) || count != 1 ||
	    operations->atom != DW_OP_plus_uconst)
		return false;
	member->offset = operations->number;
	return member->offset < MAX_SIZE;
}

static bool is_big_endian(const struct catalog *catalog)
{
	const char *identity = elf_getident(dwarf_getelf(catalog->dwarf), NULL);

	return identity && identity[EI_DATA] == ELFDATA2MSB;
}

static void read_bit_field(struct catalog *catalog, struct member *member)
{
	u64 first = size_attribute(&member->die, DW_AT_data_bit_offset, 0);

	/* The older form counts from the most significant bit of a storage unit. */
	if (dwarf_hasattr(&member->die, DW_AT_bit_offset)) {
		u64 unit = size_attribute(&member->die, DW_AT_byte_size, member->size) * 8;

		first = die_number(&member->die, DW_AT_bit_offset, 0);
		if (!is_big_endian(catalog))
			first = unit - first - member->bits;
	}
	first += member->offset * 8;
	member->offset = first / 8 % MAX_SIZE;
	member->first_bit = first % 8;
	member->size = (member->first_bit + (u64)member->bits + 7) / 8;
}

static bool read_member(struct catalog *catalog, const Dwarf_Die *die, struct member *member)
{
	int tag = die_tag(die);

	/* Before DWARF 5, a static member is a member that is only declared. */
	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || die_is_declaration(die))
		return false;
	*member = (struct member){
		.name = die_string(die, DW_AT_name),
		.type = type_complete(type_of(catalog, die)),
		.bits = die_number(die, DW_AT_bit_size, 0),
		.alignment = asked_alignment(die),
		.is_base = tag == DW_TAG_inheritance,
		.die = *die,
	};
	member->size = member->type->size;
	if (!read_member_offset(member))
		return false;
	if (member->bits)
		read_bit_field(catalog, member);
	return true;
}

/* DWARF gives neither a struct's natural alignment nor whether it is packed. */
static void settle_members(struct type *type, struct member *members, size_t count)
{
	u32 asked = 1;

	for (size_t i = 0; i < count; i++) {
		struct member *member = &members[i];
		u64 next = i + 1 < count ? members[i + 1].offset : type->size;

		/* clang leaves out the classes that a library defines, such as std::string. */
		if (member->type->kind == TYPE_OPAQUE && next > member->offset)
			member->size = next - member->offset;
		if (!member->bits && member->offset % member->type->alignment)
			type->is_packed = true;
		type->alignment = MAX(type->alignment, member->type->alignment);
		asked = MAX(asked, member->alignment);
	}
	if (type->size % type->alignment)
		type->is_packed = true;
	type->alignment = type->is_packed ? asked : MAX(type->alignment, asked);
}

static void read_record(struct type *type)
{
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
	const char *name = catalog_qualified_name(type->catalog, &type->die);
	const char *keyword = type->tag == DW_TAG_union_type   ? "union "
			      : type->tag == DW_TAG_class_type ? "class "
							       : "struct ";
	struct member member, *kept;

	/* Go spells out a struct that has no name. */
	if (name && !g_str_has_prefix(name, "struct {")) {
		const struct language *language = language_of(&type->die);
		const struct type_rule *rule = language_type_rule(language, name);
		bool is_bare = g_str_has_prefix(name, "std::") ||
			       (rule->role != ROLE_PLAIN && language != &language_c &&
				language != &language_cxx);

		type->role = rule->role;
		type->purpose = rule->purpose;
		type->name = is_bare ? name : intern_take(g_strconcat(keyword, name, NULL));
	}
	if (die_is_declaration(&type->die))
		return;
	for_each_child(child, &type->die)
		if (read_member(type->catalog, &child, &member))
			g_array_append_val(members, member);

	type->kind = type->tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
	type->size = size_attribute(&type->die, DW_AT_byte_size, 0);
	kept = catalog_keep(type->catalog, members->data, members->len * sizeof(member));
	settle_members(type, kept, members->len);
	type->members = kept;
	type->nr_members = members->len;
}

static void read_type(struct type *type)
{
	switch (type->tag) {
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_ptr_to_member_type:
		read_scalar(type, TYPE_SCALAR);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		read_scalar(type, TYPE_POINTER);
		break;
	case DW_TAG_typedef:
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		read_alias(type);
		break;
	case DW_TAG_array_type:
		if (dwarf_hasattr(&type->die, DW_AT_data_location))
			read_descriptor(type);
		else
			read_array(type);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		read_record(type);
		break;
	default:
		break;
	}
	type->alignment = MAX(type->alignment, asked_alignment(&type->die));
}

/* The type that @die itself describes. */
const struct type *type_from_die(struct catalog *catalog, const Dwarf_Die *die)
{
	struct type type = { .catalog = catalog, .die = *die, .alignment = 1 };
	const struct type *known = g_hash_table_lookup(catalog->types, die->addr);
	Dwarf_Die in_type_unit;

	if (known)
		return known;
	if (catalog->depth == MAX_NESTING)
		return &void_type;
	/* Until it is read it is void, so that no type can hold itself. */
	g_hash_table_insert(catalog->types, die->addr, (void *)&void_type);
	if (die_reference(die, DW_AT_signature, &in_type_unit))
		type.die = in_type_unit;
	type.definition = type.die;
	type.tag = die_tag(&type.die);
	catalog->depth++;
	read_type(&type);
	catalog->depth--;
	known = catalog_keep(catalog, &type, sizeof(type));
	g_hash_table_insert(catalog->types, die->addr, (void *)known);
	return known;
}

const struct type *type_of(struct catalog *catalog, const Dwarf_Die *die)
{
	Dwarf_Die target;

	return die_reference(die, DW_AT_type, &target) ? type_from_die(catalog, &target)
						       : &void_type;
}

const struct type *type_pointee(const struct type *type)
{
	return type->kind == TYPE_POINTER ? type_of(type->catalog, &type->definition) : NULL;
}

const struct type *type_complete(const struct type *type)
{
	const struct type *complete;
	Dwarf_Die definition;

	if (type->kind != TYPE_OPAQUE || (type->role != ROLE_PLAIN && type->role != ROLE_FOREIGN) ||
	    !die_is_record(&type->definition))
		return type;
	/* The answer takes the declaration's place, so that the search is made once. */
	complete = type_from_die(type->catalog, &type->definition);
	if (complete->kind == TYPE_OPAQUE &&
	    catalog_find_definition(type->catalog, &type->definition, &definition)) {
		complete = type_from_die(type->catalog, &definition);
		g_hash_table_insert(type->catalog->types, type->definition.addr, (void *)complete);
	}
	return complete->kind == TYPE_OPAQUE ? type : complete;
}

bool type_equal(const struct type *a, const struct type *b)
{
	if (a->kind == TYPE_OPAQUE || b->kind == TYPE_OPAQUE)
		return a->name && a->name == b->name;
	if (a->size != b->size)
		return false;
	if (a->role == ROLE_LOCK && b->role == ROLE_LOCK)
		return true;
	if (a->kind != b->kind)
		return false;
	if (a->element && b->element)
		return type_equal(a->element, b->element);
	return !type_has_members(a) || a->definition.addr == b->definition.addr ||
	       (a->name && a->name == b->name && a->nr_members == b->nr_members);
}

bool type_counts_references(const struct type *type)
{
	for (size_t i = 0; type->role == ROLE_LIBRARY && i < type->nr_members; i++)
		if (matches_any(language_of(&type->definition)->count_members,
				type->members[i].name))
			return true;
	return false;
}

u64 type_open_end(const struct type *type)
{
	const struct member *last;
	u64 inner;

	/* Before C99 had flexible arrays, an array of one element served. */
	if (type->kind == TYPE_ARRAY)
		return type->count <= 1 ? 0 : UINT64_MAX;
	if (type->kind != TYPE_STRUCT || !type->nr_members)
		return UINT64_MAX;
	last = &type->members[type->nr_members - 1];
	inner = type_open_end(last->type);
	return inner == UINT64_MAX ? inner : last->offset + inner;
}

#define LOCK(type_name, bytes, use)                                                           \
	{                                                                                     \
		.kind = TYPE_SCALAR, .role = ROLE_LOCK, .name = (type_name), .size = (bytes), \
		.alignment = 4, .purpose = (use)                                              \
	}

const struct type *lock_of_function(const struct arch *arch, const char *name)
{
	static const struct type short_mutex = LOCK("pthread_mutex_t", 40, PURPOSE_LOCK);
	static const struct type long_mutex = LOCK("pthread_mutex_t", 48, PURPOSE_LOCK);
	static const struct {
		const char *prefix;
		struct type type;
	} locks[] = {
		{ "pthread_rwlock_", LOCK("pthread_rwlock_t", 56, PURPOSE_READ_WRITE_LOCK) },
		{ "pthread_spin_", LOCK("pthread_spinlock_t", 4, PURPOSE_LOCK) },
		{ "pthread_cond_", LOCK("pthread_cond_t", 48, PURPOSE_MEETING) },
		{ "pthread_barrier_", LOCK("pthread_barrier_t", 32, PURPOSE_MEETING) },
		{ "sem_post", LOCK("sem_t", 32, PURPOSE_LOCK) },
		{ "sem_wait", LOCK("sem_t", 32, PURPOSE_LOCK) },
		{ "sem_trywait", LOCK("sem_t", 32, PURPOSE_LOCK) },
	};

	/* glibc's own names for these are such as __GI___pthread_mutex_lock. */
	if (g_str_has_prefix(name, "__GI_"))
		name += strlen("__GI_");
	name += strspn(name, "_");
	if (g_str_has_prefix(name, "pthread_mutex_"))
		return arch && arch->has_long_mutex ? &long_mutex : &short_mutex;
	for (size_t i = 0; i < G_N_ELEMENTS(locks); i++)
		if (g_str_has_prefix(name, locks[i].prefix))
			return &locks[i].type;
	return NULL;
}
