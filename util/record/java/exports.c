/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/exports.h"

#include <elf.h>

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_CHAIN 256

struct gnu_hash_header {
	u32 nr_buckets, first_symbol, nr_bloom_words, bloom_shift;
};

static void read_dynamic(struct jvm_exports *exports, u64 address)
{
	Elf64_Dyn entry;

	for (size_t i = 0; i < MAX_DYNAMIC_ENTRIES; i++, address += sizeof(entry)) {
		u64 target;

		if (!jvm_memory_read(exports->memory, address, &entry, sizeof(entry)) ||
		    entry.d_tag == DT_NULL)
			return;
		/* glibc relocates these entries, and musl does not. */
		target = entry.d_un.d_ptr + (entry.d_un.d_ptr < exports->base ? exports->base : 0);
		if (entry.d_tag == DT_GNU_HASH)
			exports->hashes = target;
		else if (entry.d_tag == DT_SYMTAB)
			exports->symbols = target;
		else if (entry.d_tag == DT_STRTAB)
			exports->strings = target;
	}
}

bool jvm_exports_open(struct jvm_exports *exports, struct jvm_memory *memory, u64 base)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	*exports = (struct jvm_exports){ .memory = memory, .base = base };
	if (!jvm_memory_read(memory, base, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	for (size_t i = 0; i < MIN(header.e_phnum, MAX_SEGMENTS); i++) {
		if (jvm_memory_read(memory, base + header.e_phoff + i * sizeof(segment), &segment,
				    sizeof(segment)) &&
		    segment.p_type == PT_DYNAMIC)
			read_dynamic(exports, base + segment.p_vaddr);
	}
	return exports->hashes && exports->symbols && exports->strings;
}

static u32 gnu_hash(const char *name)
{
	u32 hash = 5381;

	while (*name)
		hash = hash * 33 + (u8)*name++;
	return hash;
}

static u64 address_if_named(const struct jvm_exports *exports, u64 index, const char *name)
{
	g_autofree char *found = NULL;
	Elf64_Sym symbol;

	if (!jvm_memory_read(exports->memory, exports->symbols + index * sizeof(symbol), &symbol,
			     sizeof(symbol)))
		return 0;
	found = jvm_memory_string(exports->memory, exports->strings + symbol.st_name);
	return g_strcmp0(found, name) ? 0 : exports->base + symbol.st_value;
}

u64 jvm_exports_find(const struct jvm_exports *exports, const char *name)
{
	struct jvm_memory *memory = exports->memory;
	struct gnu_hash_header header;
	u64 buckets, chain, first;

	if (!jvm_memory_read(memory, exports->hashes, &header, sizeof(header)) ||
	    !header.nr_buckets)
		return 0;
	buckets = exports->hashes + sizeof(header) + header.nr_bloom_words * sizeof(u64);
	chain = buckets + header.nr_buckets * sizeof(u32);
	first = jvm_memory_number(
		memory, buckets + gnu_hash(name) % header.nr_buckets * sizeof(u32), sizeof(u32));
	for (u64 i = first; i >= header.first_symbol && i < first + MAX_CHAIN; i++) {
		u64 address = address_if_named(exports, i, name);
		u64 link = chain + (i - header.first_symbol) * sizeof(u32);

		/* The lowest bit marks a chain's last symbol. */
		if (address || jvm_memory_number(memory, link, sizeof(u32)) & 1)
			return address;
	}
	return 0;
}
