/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * BTF is a digest of DWARF, so each of its types has an entry to go back to. What it lacks is where
 * variables are kept. The ABI gives that for the parameters as a function is entered, and the pass
 * over its code follows them from there.
 */
#include "util/program/symbols/formats/btf-dwarf.h"

#include <dwarf.h>

#include "util/perfdata/bytes.h"
#include "util/program/symbols/symtab.h"

/* Whoever searches a unit's functions should not have to read all of the kernel's. */
#define FUNCTIONS_IN_UNIT 256
#define MAX_TYPE_TAGS 16
/* A member that starts a line after a gap which no scalar asks for was aligned to it. */
#define LINE_SIZE 64
#define LARGEST_SCALAR 16

enum attribute {
	NAME,
	TYPE,
	SIZE,
	OFFSET,
	FIRST_BIT,
	BITS,
	ALIGNMENT,
	COUNT,
	LANGUAGE,
	START,
	LENGTH,
	DECLARATION,
	LOCATION,
	NR_ATTRIBUTES
};

static const u8 forms[NR_ATTRIBUTES][2] = {
	[NAME] = { DW_AT_name, DW_FORM_string },
	[TYPE] = { DW_AT_type, DW_FORM_ref_addr },
	[SIZE] = { DW_AT_byte_size, DW_FORM_udata },
	[OFFSET] = { DW_AT_data_member_location, DW_FORM_udata },
	[FIRST_BIT] = { DW_AT_data_bit_offset, DW_FORM_udata },
	[BITS] = { DW_AT_bit_size, DW_FORM_udata },
	[ALIGNMENT] = { DW_AT_alignment, DW_FORM_udata },
	[COUNT] = { DW_AT_count, DW_FORM_udata },
	[LANGUAGE] = { DW_AT_language, DW_FORM_udata },
	[START] = { DW_AT_low_pc, DW_FORM_addr },
	[LENGTH] = { DW_AT_high_pc, DW_FORM_udata },
	[DECLARATION] = { DW_AT_declaration, DW_FORM_flag_present },
	[LOCATION] = { DW_AT_location, DW_FORM_exprloc },
};

/* It has each attribute that is not 0 or empty. */
struct entry {
	u8 tag;
	bool has_children;
	const char *name;
	u64 values[NR_ATTRIBUTES]; /* that of TYPE is a BTF id */
	const struct bytes *location;
};

struct reference {
	u32 at, id;
};

struct writer {
	const struct btf *btf;
	const struct arch *arch;
	struct bytes info, abbreviations;
	GHashTable *shapes; /* a tag and its attributes -> the code of its abbreviation */
	u32 *offsets;	    /* in info, by BTF id */
	GArray *references; /* struct reference: to be filled in */
};

struct function_at {
	const struct btf_type *type;
	const struct range *symbol;
};

static void put_unsigned(struct bytes *out, u64 value)
{
	for (; value > 0x7f; value >>= 7)
		put_number(out, value | 0x80, 1);
	put_number(out, value, 1);
}

/* Past the tags such as __rcu, for which DWARF has no entry. 0 for void, and for damage. */
static u32 plain_id(const struct btf *btf, u32 id)
{
	for (int i = 0; i < MAX_TYPE_TAGS && id < btf__type_cnt(btf); i++) {
		if (!btf_is_type_tag(btf__type_by_id(btf, id)))
			return id;
		id = btf__type_by_id(btf, id)->type;
	}
	return 0;
}

static void put_code_of_shape(struct writer *writer, const struct entry *entry, u32 present)
{
	void *shape = GUINT_TO_POINTER((present << 1 | entry->has_children) << 8 | entry->tag);
	guint code = GPOINTER_TO_UINT(g_hash_table_lookup(writer->shapes, shape));

	if (!code) {
		code = g_hash_table_size(writer->shapes) + 1;
		g_hash_table_insert(writer->shapes, shape, GUINT_TO_POINTER(code));
		put_unsigned(&writer->abbreviations, code);
		put_unsigned(&writer->abbreviations, entry->tag);
		put_number(&writer->abbreviations, entry->has_children, 1);
		for (u32 left = present; left; left &= left - 1) {
			put_unsigned(&writer->abbreviations, forms[__builtin_ctz(left)][0]);
			put_unsigned(&writer->abbreviations, forms[__builtin_ctz(left)][1]);
		}
		put_zeros(&writer->abbreviations, 2);
	}
	put_unsigned(&writer->info, code);
}

static void put_entry(struct writer *writer, struct entry entry)
{
	struct bytes *info = &writer->info;
	u32 present = 0;

	entry.values[NAME] = entry.name && *entry.name;
	entry.values[TYPE] = plain_id(writer->btf, entry.values[TYPE]);
	entry.values[LOCATION] = entry.location != NULL;
	for (int i = 0; i < NR_ATTRIBUTES; i++)
		present |= (u32)(entry.values[i] != 0) << i;
	put_code_of_shape(writer, &entry, present);
	if (entry.name && *entry.name)
		put_text(info, entry.name, 1);
	if (entry.values[TYPE]) {
		g_array_append_val(writer->references,
				   ((struct reference){ info->size, entry.values[TYPE] }));
		put_u32(info, 0);
	}
	for (int i = SIZE; i < DECLARATION; i++) {
		if (entry.values[i] && i == START)
			put_u64(info, entry.values[i]);
		else if (entry.values[i])
			put_unsigned(info, entry.values[i]);
	}
	if (entry.location) {
		put_unsigned(info, entry.location->size);
		put_data(info, entry.location->data, entry.location->size);
	}
}

static void end_children(struct writer *writer)
{
	put_zeros(&writer->info, 1);
}

static void set_u32(struct bytes *bytes, size_t at, u32 value)
{
	memcpy(bytes->data + at, &value, sizeof(value));
}

/* For the code from @start up to @end. Returns what end_unit() takes. */
static size_t begin_unit(struct writer *writer, u64 start, u64 end)
{
	size_t at = writer->info.size;

	put_u32(&writer->info, 0);
	put_u16(&writer->info, 4); /* the version */
	put_u32(&writer->info, 0); /* where the abbreviations start */
	put_number(&writer->info, sizeof(u64), 1);
	put_entry(writer, (struct entry){ DW_TAG_compile_unit, true,
					  .values = { [LANGUAGE] = DW_LANG_C11,
						      [START] = start,
						      [LENGTH] = end - start } });
	return at;
}

static void end_unit(struct writer *writer, size_t at)
{
	end_children(writer);
	set_u32(&writer->info, at, writer->info.size - at - sizeof(u32));
}

static const char *name_at(const struct writer *writer, u32 offset)
{
	return btf__name_by_offset(writer->btf, offset);
}

static void put_members(struct writer *writer, const struct btf_type *type)
{
	u64 end = 0;

	for (u32 i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		u32 bit = btf_member_bit_offset(type, i), bits = btf_member_bitfield_size(type, i);
		bool is_aligned = bit % (8 * LINE_SIZE) == 0 && bit / 8 >= end + LARGEST_SCALAR;

		put_entry(writer,
			  (struct entry){ DW_TAG_member, false, name_at(writer, member->name_off),
					  .values = { [TYPE] = member->type,
						      [OFFSET] = bits ? 0 : bit / 8,
						      [FIRST_BIT] = bits ? bit : 0,
						      [BITS] = bits,
						      [ALIGNMENT] = is_aligned * LINE_SIZE } });
		end = bit / 8 + (u64)MAX(btf__resolve_size(writer->btf, member->type), 0);
	}
}

static void put_type(struct writer *writer, const struct btf_type *type)
{
	static const u8 tags[] = {
		[BTF_KIND_INT] = DW_TAG_base_type,
		[BTF_KIND_FLOAT] = DW_TAG_base_type,
		[BTF_KIND_ENUM] = DW_TAG_enumeration_type,
		[BTF_KIND_ENUM64] = DW_TAG_enumeration_type,
		[BTF_KIND_PTR] = DW_TAG_pointer_type,
		[BTF_KIND_ARRAY] = DW_TAG_array_type,
		[BTF_KIND_STRUCT] = DW_TAG_structure_type,
		[BTF_KIND_UNION] = DW_TAG_union_type,
		[BTF_KIND_FWD] = DW_TAG_structure_type,
		[BTF_KIND_TYPEDEF] = DW_TAG_typedef,
		[BTF_KIND_VOLATILE] = DW_TAG_volatile_type,
		[BTF_KIND_CONST] = DW_TAG_const_type,
		[BTF_KIND_RESTRICT] = DW_TAG_restrict_type,
		[BTF_KIND_FUNC_PROTO] = DW_TAG_subroutine_type,
	};
	struct entry entry = { btf_kind(type) < G_N_ELEMENTS(tags) ? tags[btf_kind(type)] : 0,
			       btf_is_composite(type) || btf_is_array(type),
			       .name = name_at(writer, type->name_off) };

	if (btf_is_fwd(type)) {
		entry.tag = btf_kflag(type) ? DW_TAG_union_type : entry.tag;
		entry.values[DECLARATION] = true;
	} else if (btf_is_array(type)) {
		entry.values[TYPE] = btf_array(type)->type;
	} else if (btf_is_int(type) || btf_is_float(type) || btf_is_any_enum(type) ||
		   btf_is_composite(type)) {
		entry.values[SIZE] = type->size;
	} else {
		entry.values[TYPE] = type->type;
		entry.values[SIZE] = btf_is_ptr(type) ? sizeof(u64) : 0;
	}
	entry.tag = entry.tag ?: DW_TAG_unspecified_type;
	put_entry(writer, entry);
	if (btf_is_array(type))
		put_entry(writer, (struct entry){ DW_TAG_subrange_type,
						  .values[COUNT] = btf_array(type)->nelems });
	else if (btf_is_composite(type))
		put_members(writer, type);
	if (entry.has_children)
		end_children(writer);
}

static void put_variable(struct writer *writer, const struct btf_type *type, u64 address)
{
	NATIVE_BYTES(location);

	put_number(&location, DW_OP_addr, 1);
	put_u64(&location, address);
	put_entry(writer, (struct entry){ DW_TAG_variable, false, name_at(writer, type->name_off),
					  .values[TYPE] = type->type, .location = &location });
}

/* The rules for any other value, and so for the arguments after it, are intricate. */
static bool takes_one_register(const struct btf *btf, u32 id)
{
	s64 size = btf__resolve_size(btf, id);

	return size > 0 && size <= (s64)sizeof(u64);
}

static void put_function(struct writer *writer, const struct function_at *function)
{
	const struct btf_type *prototype = btf__type_by_id(writer->btf, function->type->type);
	const struct range *symbol = function->symbol;
	u32 count;

	if (!prototype || !btf_is_func_proto(prototype))
		return;
	put_entry(writer, (struct entry){ DW_TAG_subprogram, true, symbol->what,
					  .values = { [TYPE] = prototype->type,
						      [START] = symbol->start,
						      [LENGTH] = symbol->end - symbol->start } });
	count = MIN(btf_vlen(prototype), writer->arch->nr_arguments);
	if (prototype->type && !takes_one_register(writer->btf, prototype->type))
		count = 0;
	for (u32 i = 0; i < count && takes_one_register(writer->btf, btf_params(prototype)[i].type);
	     i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];
		u8 operations[] = { DW_OP_GNU_entry_value, 1,
				    DW_OP_reg0 + writer->arch->arguments[i], DW_OP_stack_value };

		put_entry(writer, (struct entry){ DW_TAG_formal_parameter, false,
						  name_at(writer, parameter->name_off),
						  .values[TYPE] = parameter->type,
						  .location = &(struct bytes){
							  .data = operations,
							  .size = sizeof(operations) } });
	}
	end_children(writer);
}

static int compare_functions(const void *a, const void *b)
{
	return COMPARE(((const struct function_at *)a)->symbol->start,
		       ((const struct function_at *)b)->symbol->start);
}

static void put_functions(struct writer *writer, GArray *functions)
{
	const struct function_at *all = (void *)functions->data;

	g_array_sort(functions, compare_functions);
	for (guint first = 0, end; first < functions->len; first = end) {
		size_t unit;

		end = MIN(first + FUNCTIONS_IN_UNIT, functions->len);
		unit = begin_unit(writer, all[first].symbol->start, all[end - 1].symbol->end);
		for (guint i = first; i < end; i++)
			put_function(writer, &all[i]);
		end_unit(writer, unit);
	}
}

GHashTable *btf_by_name(const struct btf *btf)
{
	GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);
	u32 first = btf__base_btf(btf) ? btf__type_cnt(btf__base_btf(btf)) : 1;

	for (u32 id = first; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name = btf__name_by_offset(btf, type->name_off);

		if (name && (btf_is_func(type) || btf_is_var(type)))
			g_hash_table_insert(
				ids, (void *)name,
				GUINT_TO_POINTER(g_hash_table_contains(ids, name) ? 0 : id));
	}
	return ids;
}

/* Writes the types and the variables, and lists the @functions. */
static void put_data_unit(struct writer *writer, GHashTable *symbols, GArray *functions)
{
	g_autoptr(GHashTable) ids = btf_by_name(writer->btf);
	size_t unit = begin_unit(writer, 0, 0);

	for (u32 id = 1; id < btf__type_cnt(writer->btf); id++) {
		const struct btf_type *type = btf__type_by_id(writer->btf, id);
		const char *name = name_at(writer, type->name_off) ?: "";
		const struct range *symbol;

		if (!btf_is_func(type) && !btf_is_var(type)) {
			writer->offsets[id] = writer->info.size;
			put_type(writer, type);
			continue;
		}
		symbol = g_hash_table_lookup(symbols, name);
		if (!symbol || g_hash_table_lookup(ids, name) != GUINT_TO_POINTER(id))
			continue;
		if (btf_is_var(type) && (symbol->flags & SYMBOL_DATA))
			put_variable(writer, type, symbol->start);
		else if (btf_is_func(type) && !(symbol->flags & SYMBOL_DATA))
			g_array_append_val(functions, ((struct function_at){ type, symbol }));
	}
	end_unit(writer, unit);
}

static struct elf_file *wrap_in_elf(const struct writer *writer)
{
	static const char names[] = "\0.debug_info\0.debug_abbrev\0.shstrtab";
	const struct bytes contents[] = { writer->info,
					  writer->abbreviations,
					  { .data = (u8 *)names, .size = sizeof(names) } };
	Elf64_Shdr sections[1 + G_N_ELEMENTS(contents)] = { 0 };
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     G_BYTE_ORDER == G_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = writer->arch->elf_machine,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof(header),
		.e_ehsize = sizeof(header),
		.e_shentsize = sizeof(*sections),
		.e_shnum = G_N_ELEMENTS(sections),
		.e_shstrndx = G_N_ELEMENTS(contents),
	};
	GByteArray *image = g_byte_array_new();
	u64 offset = sizeof(header) + sizeof(sections);

	for (u32 i = 0, name = 1; i < G_N_ELEMENTS(contents); i++) {
		sections[1 + i] =
			(Elf64_Shdr){ name, 1 + i == header.e_shstrndx ? SHT_STRTAB : SHT_PROGBITS,
				      .sh_offset = offset, .sh_size = contents[i].size };
		name += strlen(names + name) + 1;
		offset += contents[i].size;
	}
	g_byte_array_append(image, (const u8 *)&header, sizeof(header));
	g_byte_array_append(image, (const u8 *)sections, sizeof(sections));
	for (size_t i = 0; i < G_N_ELEMENTS(contents); i++)
		g_byte_array_append(image, contents[i].data, contents[i].size);
	return elf_file_from_memory(g_byte_array_free_to_bytes(image), "BTF");
}

struct elf_file *btf_as_dwarf(const struct btf *btf, GHashTable *symbols, const struct arch *arch)
{
	g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct function_at));
	g_autoptr(GArray) references = g_array_new(false, false, sizeof(struct reference));
	g_autofree u32 *offsets = g_new0(u32, btf__type_cnt(btf));
	g_autoptr(GHashTable) shapes = g_hash_table_new(NULL, NULL);
	const struct bytes empty = { .big_endian = G_BYTE_ORDER == G_BIG_ENDIAN };
	struct writer writer = { btf, arch, empty, empty, shapes, offsets, references };
	struct elf_file *file;

	put_data_unit(&writer, symbols, functions);
	put_functions(&writer, functions);
	put_zeros(&writer.abbreviations, 1);
	for (guint i = 0; i < references->len; i++) {
		const struct reference *reference = &g_array_index(references, struct reference, i);

		set_u32(&writer.info, reference->at, offsets[reference->id]);
	}
	file = wrap_in_elf(&writer);
	bytes_clear(&writer.info);
	bytes_clear(&writer.abbreviations);
	return file;
}
