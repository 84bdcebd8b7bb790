/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/types/mentions.h"

#include <dwarf.h>
#include <elf.h>

#include "util/base/memory.h"
#include "util/base/sort.h"

/* clang may merge variables, and then gives each as the address of the first plus an offset. */
#define MAX_MERGED_OFFSET 4096

/* A location starts with its length, which is at least that of an address alone. */
#define PLAIN_LOCATION_SIZE (1 + sizeof(u64))

struct mentions {
	GArray *units;	       /* Dwarf_Die */
	GPtrArray *unsearched; /* those that keep their addresses elsewhere, or in another form */
	GArray *searchable; /* guint: the indexes of the others; NULL once they have been searched
			     */
	struct pile found;  /* struct keyed: an address and its unit, rising */
	size_t size;
};

/* Of a program or a kernel, as it is linked. Other numbers are bytes that only look like one. */
static bool may_be_address(u64 number)
{
	return (number && number >> 36 == 0) || ~number >> 48 == 0 || number >> 56 == 0xc0;
}

static void search_unit(struct mentions *mentions, const Dwarf_Die *unit, const u8 *end)
{
	const u8 *at = (const u8 *)unit->addr + 1;

	for (; at + sizeof(u64) < end &&
	       (at = memchr(at, DW_OP_addr, (size_t)(end - at) - sizeof(u64)));
	     at++) {
		u64 address;

		memcpy(&address, at + 1, sizeof(address));
		if (may_be_address(address) && at[-1] >= PLAIN_LOCATION_SIZE)
			*pile_add(&mentions->found, struct keyed) = (struct keyed){ address, unit };
	}
}

/* @next, if it follows in the same section, tells for certain how far the unit's bytes reach. */
static bool can_search(Dwarf_Die *unit, Dwarf_Die *next)
{
	Dwarf_Die same;
	u8 address_size;

	return dwarf_diecu(unit, &same, &address_size, NULL) && address_size == sizeof(u64) &&
	       !dwarf_hasattr(unit, DW_AT_addr_base) && !dwarf_hasattr(unit, DW_AT_GNU_addr_base) &&
	       !dwarf_hasattr(unit, DW_AT_GNU_dwo_name) &&
	       dwarf_dieoffset(next) > dwarf_dieoffset(unit) &&
	       (uintptr_t)next->addr - (uintptr_t)unit->addr ==
		       dwarf_dieoffset(next) - dwarf_dieoffset(unit);
}

struct mentions *mentions_new(Dwarf *dwarf)
{
	const char *ident = elf_getident(dwarf_getelf(dwarf), NULL);
	bool is_little = ident && ident[EI_DATA] == ELFDATA2LSB && G_BYTE_ORDER == G_LITTLE_ENDIAN;
	struct mentions *mentions = g_new0(struct mentions, 1);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, *all;

	mentions->units = g_array_new(false, false, sizeof(die));
	mentions->searchable = g_array_new(false, false, sizeof(guint));
	mentions->unsearched = g_ptr_array_new();
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		if (die.addr)
			g_array_append_val(mentions->units, die);
	}
	all = (Dwarf_Die *)mentions->units->data;
	for (guint i = 0; i < mentions->units->len; i++) {
		if (is_little && i + 1 < mentions->units->len && can_search(&all[i], &all[i + 1])) {
			g_array_append_val(mentions->searchable, i);
			mentions->size += (size_t)((u8 *)all[i + 1].addr - (u8 *)all[i].addr) - 1;
		} else {
			g_ptr_array_add(mentions->unsearched, &all[i]);
		}
	}
	return mentions;
}

static void search_all(struct mentions *mentions)
{
	g_autoptr(GArray) searchable = g_steal_pointer(&mentions->searchable);
	g_autofree struct keyed *spare = NULL;

	for (guint i = 0; i < searchable->len; i++) {
		const Dwarf_Die *unit = &g_array_index(mentions->units, Dwarf_Die,
						       g_array_index(searchable, guint, i));

		search_unit(mentions, unit, unit[1].addr);
	}
	spare = g_new(struct keyed, mentions->found.count);
	sort_keyed(mentions->found.items, spare, mentions->found.count);
}

void mentions_free(struct mentions *mentions)
{
	g_array_unref(mentions->units);
	g_ptr_array_unref(mentions->unsearched);
	g_clear_pointer(&mentions->searchable, g_array_unref);
	g_free(mentions->found.items);
	g_free(mentions);
}

size_t mentions_size(const struct mentions *mentions)
{
	return mentions->size;
}

GPtrArray *mentions_find(struct mentions *mentions, u64 first, u64 last)
{
	GPtrArray *units = g_ptr_array_new();
	const struct keyed *found;
	size_t low = 0, end;

	if (mentions->searchable)
		search_all(mentions);
	found = mentions->found.items;
	end = mentions->found.count;
	while (low < end) {
		size_t middle = low + (end - low) / 2;

		if (found[middle].key <= last)
			low = middle + 1;
		else
			end = middle;
	}
	for (; end && found[end - 1].key >= first - MIN(first, MAX_MERGED_OFFSET); end--)
		g_ptr_array_add(units, (void *)found[end - 1].item);
	g_ptr_array_extend(units, mentions->unsearched, NULL, NULL);
	return units;
}
