/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/types/globals.h"

#include <gelf.h>

#include "util/program/symbols/demangle.h"
#include "util/program/types/mentions.h"

/* So much DWARF is read in a tenth of a second. */
#define QUICKLY_READ (16 << 20)

static bool operation_address(Dwarf_Attribute *location, const Dwarf_Op *operation, u64 *address)
{
	Dwarf_Attribute indexed;

	*address = operation->number;
	if (operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index)
		return dwarf_getlocation_attr(location, operation, &indexed) == 0 &&
		       dwarf_formaddr(&indexed, address) == 0;
	return operation->atom == DW_OP_addr;
}

static bool is_thread_local(const Dwarf_Op *operation)
{
	return operation->atom == DW_OP_form_tls_address ||
	       operation->atom == DW_OP_GNU_push_tls_address;
}

/* Split DWARF keeps the constant in a table. */
static u64 offset_of(Dwarf_Attribute *location, const Dwarf_Op *constant)
{
	Dwarf_Attribute indexed;
	Dwarf_Word offset = constant->number;

	if ((constant->atom == DW_OP_constx || constant->atom == DW_OP_GNU_const_index) &&
	    !dwarf_getlocation_attr(location, constant, &indexed))
		dwarf_formudata(&indexed, &offset);
	return offset;
}

/* Its name and type are read when it is first found. */
static void add_piece(struct catalog *catalog, const struct variable *piece)
{
	struct variable *kept;

	if (!piece->address || g_tree_lookup(catalog->variables, piece))
		return;
	kept = catalog_keep(catalog, piece, sizeof(*piece));
	g_tree_insert(catalog->variables, kept, kept);
}

/* clang splits a static struct into its members. */
static void add_pieces(struct catalog *catalog, Dwarf_Die *die)
{
	struct variable piece = { .die = *die };
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	size_t count;

	if (!die_location(die, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &operations, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		const Dwarf_Op *operation = &operations[i];

		if (operation->atom == DW_OP_piece) {
			piece.size = operation->number;
			add_piece(catalog, &piece);
			piece = (struct variable){ .die = *die,
						   .offset = piece.offset + piece.size };
		} else if (operation->atom == DW_OP_plus_uconst && piece.address) {
			piece.address += operation->number;
		} else if (i + 1 < count && is_thread_local(&operations[i + 1])) {
			piece.address = THREAD_LOCAL_BASE + offset_of(&location, operation);
			i++;
		} else if (!operation_address(&location, operation, &piece.address)) {
			return;
		}
	}
	add_piece(catalog, &piece);
}

/* The name that DWARF has: "app::hits" and a function's "hits.0" both give "hits". */
static char *plain_name(const char *symbol, bool *is_in_function)
{
	g_autofree char *name = demangle(symbol);
	const char *last = g_strrstr(name, "::");

	last = last ? last + strlen("::") : name;
	*is_in_function = g_str_has_prefix(symbol, "_ZZ") || strchr(last, '.');
	return g_strndup(last, strcspn(last, "."));
}

struct thread_local_symbol {
	u64 offset, size; /* the size is 0 where several have the name */
	bool is_in_function;
};

static void add_thread_local_symbol(GHashTable *symbols, const char *name, const GElf_Sym *symbol)
{
	struct thread_local_symbol found = { symbol->st_value, .size = symbol->st_size };
	char *key = plain_name(name, &found.is_in_function);

	if (g_hash_table_contains(symbols, key))
		found.size = 0;
	g_hash_table_insert(symbols, key, g_memdup2(&found, sizeof(found)));
}

static GHashTable *read_thread_local_symbols(struct dso *dso)
{
	Elf *elf = dso_symtab_elf(dso);
	GHashTable *symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	GElf_Shdr section;
	GElf_Sym symbol;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		if (!gelf_getshdr(scn, &section) || section.sh_type != SHT_SYMTAB)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(scn, NULL), i, &symbol); i++) {
			const char *name =
				GELF_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_size
					? elf_strptr(elf, section.sh_link, symbol.st_name)
					: NULL;

			if (name)
				add_thread_local_symbol(symbols, name, &symbol);
		}
	}
	return symbols;
}

/* Compilers for arm64 give a thread-local variable no location, so its symbol must. */
static void add_by_symbol(struct catalog *catalog, Dwarf_Die *die, bool is_in_function)
{
	const struct thread_local_symbol *symbol;
	const char *name;

	if (dwarf_hasattr(die, DW_AT_location) || dwarf_hasattr(die, DW_AT_const_value) ||
	    dwarf_hasattr(die, DW_AT_declaration) || !(name = die_string(die, DW_AT_name)))
		return;
	if (!catalog->thread_locals)
		catalog->thread_locals = read_thread_local_symbols(catalog->dso);
	symbol = g_hash_table_lookup(catalog->thread_locals, name);
	if (symbol && symbol->size && symbol->is_in_function == is_in_function &&
	    symbol->size == type_of(catalog, die)->size)
		add_piece(catalog,
			  &(struct variable){ .address = THREAD_LOCAL_BASE + symbol->offset,
					      .die = *die });
}

static void add_external(struct catalog *catalog, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name;

	if (!die_flag(die, DW_AT_external))
		return;
	name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	if (!name)
		name = dwarf_diename(die);
	if (name && !g_hash_table_contains(catalog->externals, name))
		g_hash_table_insert(catalog->externals, (void *)name,
				    catalog_keep(catalog, die, sizeof(*die)));
}

static void add_record(struct catalog *catalog, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	GArray *definitions;

	if (!name || die_is_declaration(die))
		return;
	definitions = g_hash_table_lookup(catalog->records, name);
	if (!definitions) {
		definitions = g_array_new(false, false, sizeof(*die));
		g_hash_table_insert(catalog->records, (void *)name, definitions);
	}
	g_array_append_val(definitions, *die);
}

/* A type in a function or an anonymous namespace @is_local: no other unit can mean it. */
static void read_entries(struct catalog *catalog, const Dwarf_Die *parent, bool is_local, int depth)
{
	Dwarf_Die imported;

	if (depth > DIE_MAX_DEPTH)
		return;
	for_each_child(child, parent) {
		int tag = die_tag(&child);

		if (tag == DW_TAG_variable) {
			add_pieces(catalog, &child);
			add_by_symbol(catalog, &child,
				      die_tag(parent) == DW_TAG_subprogram ||
					      die_tag(parent) == DW_TAG_lexical_block);
			add_external(catalog, &child);
		} else if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
			   tag == DW_TAG_common_block) {
			read_entries(catalog, &child,
				     is_local ||
					     (tag == DW_TAG_namespace && !dwarf_diename(&child)),
				     depth + 1);
		} else if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) {
			read_entries(catalog, &child, true, depth + 1);
		} else if (die_is_record(&child)) {
			if (is_local)
				read_entries(catalog, &child, true, depth + 1);
			else
				add_record(catalog, &child);
		} else if (tag == DW_TAG_imported_unit &&
			   die_reference(&child, DW_AT_import, &imported) &&
			   g_hash_table_add(catalog->read_units, imported.addr)) {
			read_entries(catalog, &imported, false, depth + 1);
		}
	}
}

static void read_unit(struct catalog *catalog, const Dwarf_Die *unit)
{
	if (unit->addr && g_hash_table_add(catalog->read_units, unit->addr))
		read_entries(catalog, unit, false, 0);
}

static void read_unit_near(struct catalog *catalog, u64 address)
{
	Dwarf_Die unit;

	if (dso_find_unit(catalog->dso, address, &unit))
		read_unit(catalog, &unit);
}

/* False once all have been read. */
static bool read_next_unit(struct catalog *catalog)
{
	Dwarf_Die unit;

	if (catalog->read_all || dwarf_get_units(catalog->dwarf, catalog->last_unit,
						 &catalog->last_unit, NULL, NULL, &unit, NULL)) {
		catalog->read_all = true;
		return false;
	}
	dso_enter_split_unit(catalog->dso, &unit);
	read_unit(catalog, &unit);
	return true;
}

/* The variable read so far that starts last at or before @address, but not before @start. */
static struct variable *nearest_variable(struct catalog *catalog, u64 start, u64 address)
{
	struct variable key = { .address = address };
	GTreeNode *after = g_tree_upper_bound(catalog->variables, &key);
	GTreeNode *node =
		after ? g_tree_node_previous(after) : g_tree_node_last(catalog->variables);
	struct variable *variable = node ? g_tree_node_value(node) : NULL;

	return variable && variable->address >= start ? variable : NULL;
}

static void search_units(struct catalog *catalog, u64 start, u64 address)
{
	g_autoptr(GPtrArray) likely = NULL;

	catalog->mentions = catalog->mentions ?: mentions_new(catalog->dwarf);
	/* Only reading all finds a variable that is declared, but not defined. */
	if (mentions_size(catalog->mentions) < QUICKLY_READ) {
		while (!nearest_variable(catalog, start, address) && read_next_unit(catalog))
			;
		return;
	}
	likely = mentions_find(catalog->mentions, start, address);
	for (guint i = 0; i < likely->len && !nearest_variable(catalog, start, address); i++) {
		Dwarf_Die unit = *(const Dwarf_Die *)likely->pdata[i];

		dso_enter_split_unit(catalog->dso, &unit);
		read_unit(catalog, &unit);
	}
}

static void describe_variable(struct catalog *catalog, struct variable *variable, u64 symbol_end)
{
	variable->name = catalog_qualified_name(catalog, &variable->die);
	variable->type = type_complete(type_of(catalog, &variable->die));
	if (variable->size)
		return;
	variable->size = variable->type->size;
	if (!variable->size || type_open_end(variable->type) != UINT64_MAX)
		variable->size = symbol_end - variable->address;
}

const struct variable *catalog_find_variable(struct catalog *catalog, u64 address, u64 near)
{
	const struct symbol *symbol;
	const Dwarf_Die *declaration;
	struct variable *variable;
	u64 start;

	/* A search that fails reads many units, so none starts where no symbol lies. */
	symbol = catalog->dwarf ? dso_find_variable(catalog->dso, address, &start) : NULL;
	if (!symbol)
		return NULL;
	if (!nearest_variable(catalog, start, address))
		read_unit_near(catalog, near);
	if (!nearest_variable(catalog, start, address) && !catalog->read_all)
		search_units(catalog, start, address);
	/* A program has its own copy of a library's variable, which it only declares. */
	declaration = g_hash_table_lookup(catalog->externals, symbol->brief);
	if (declaration && die_is_declaration(declaration) &&
	    type_of(catalog, declaration)->size == symbol->end - symbol->start)
		add_piece(catalog, &(struct variable){ .address = start, .die = *declaration });

	variable = nearest_variable(catalog, start, address);
	if (!variable)
		return NULL;
	if (!variable->type)
		describe_variable(catalog, variable, start + (symbol->end - symbol->start));
	return variable->name && address - variable->address < variable->size ? variable : NULL;
}

static const struct variable *known_thread_local(struct catalog *catalog, u64 address)
{
	struct variable *variable = nearest_variable(catalog, THREAD_LOCAL_BASE, address);

	if (variable && !variable->type)
		describe_variable(catalog, variable, variable->address);
	return variable && variable->name && address - variable->address < variable->size ? variable
											  : NULL;
}

const struct variable *catalog_find_thread_local(struct catalog *catalog, u64 offset, u64 near)
{
	if (!catalog->dwarf)
		return NULL;
	read_unit_near(catalog, near);
	while (!known_thread_local(catalog, THREAD_LOCAL_BASE + offset) && read_next_unit(catalog))
		;
	return known_thread_local(catalog, THREAD_LOCAL_BASE + offset);
}

bool catalog_find_import(struct catalog *catalog, u64 address, u64 near, Dwarf_Die *variable)
{
	const char *name = dso_imported_variable(catalog->dso, address);
	const Dwarf_Die *found;

	if (!name)
		return false;
	read_unit_near(catalog, near);
	found = g_hash_table_lookup(catalog->externals, name);
	if (found)
		*variable = *found;
	return found;
}

static bool same_definition(const Dwarf_Die *a, const Dwarf_Die *b)
{
	return die_number(a, DW_AT_byte_size, 0) == die_number(b, DW_AT_byte_size, 0) &&
	       die_number(a, DW_AT_decl_line, 0) == die_number(b, DW_AT_decl_line, 0);
}

/* How the mangled names of the methods of the C++ class @name start. */
static char *method_prefix(const char *name)
{
	g_autofree char *plain = g_strndup(name, strcspn(name, "<"));
	g_auto(GStrv) scopes = g_strsplit(plain, "::", -1);
	GString *prefix = g_string_new("_ZN");

	for (char **scope = scopes; *scope; scope++)
		g_string_append_printf(prefix, "%zu%s", strlen(*scope), *scope);
	return g_string_free(prefix, false);
}

/*
 * C++ has one definition for a name, so the first will do. Compilers describe a class with virtual
 * methods only where one of those is, so the units of its methods are read first.
 */
static bool find_cxx_definition(struct catalog *catalog, const Dwarf_Die *declaration,
				Dwarf_Die *definition)
{
	const char *name = catalog_qualified_name(catalog, declaration);
	g_autofree char *prefix = method_prefix(name);
	g_autoptr(GArray) methods = dso_functions_with_prefix(catalog->dso, prefix);
	Dwarf_Die copy = *declaration;

	for (guint nr_tried = 0, next = 0;;) {
		const GArray *candidates =
			g_hash_table_lookup(catalog->records, dwarf_diename(&copy));

		while (candidates && nr_tried < candidates->len) {
			*definition = g_array_index(candidates, Dwarf_Die, nr_tried++);
			if (catalog_qualified_name(catalog, definition) == name)
				return true;
		}
		if (next < methods->len)
			read_unit_near(catalog, g_array_index(methods, u64, next++));
		else if (!read_next_unit(catalog))
			return false;
	}
}

bool catalog_find_definition(struct catalog *catalog, const Dwarf_Die *declaration,
			     Dwarf_Die *definition)
{
	const char *name = catalog_qualified_name(catalog, declaration);
	Dwarf_Die copy = *declaration;
	const GArray *candidates;
	bool found = false;

	if (!name)
		return false;
	if (die_is_cxx(declaration))
		return find_cxx_definition(catalog, declaration, definition);
	while (read_next_unit(catalog))
		;
	candidates = g_hash_table_lookup(catalog->records, dwarf_diename(&copy));
	for (guint i = 0; candidates && i < candidates->len; i++) {
		const Dwarf_Die *candidate = &g_array_index(candidates, Dwarf_Die, i);

		if ((found && same_definition(definition, candidate)) ||
		    catalog_qualified_name(catalog, candidate) != name)
			continue;
		if (found)
			return false;
		*definition = *candidate;
		found = true;
	}
	return found;
}

const struct type *catalog_find_struct(struct catalog *catalog, const char *name)
{
	const GArray *definitions;

	while (!(definitions = g_hash_table_lookup(catalog->records, name)) &&
	       read_next_unit(catalog))
		;
	return definitions ? type_from_die(catalog, &g_array_index(definitions, Dwarf_Die, 0))
			   : NULL;
}
