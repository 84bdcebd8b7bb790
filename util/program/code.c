/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/code.h"

#include "util/base/memory.h"
#include "util/program/function.h"
#include "util/program/symbols/debug-info.h"

struct codes {
	struct table keys; /* the address, with its map and mode */
	GPtrArray *codes;
	struct arena arena;
	struct functions *functions;
};

static void code_clear(void *code)
{
	g_free(((struct code *)code)->source);
}

struct codes *codes_new(void)
{
	struct codes *codes = g_new0(struct codes, 1);

	codes->codes = g_ptr_array_new_with_free_func(code_clear);
	codes->functions = functions_new();
	return codes;
}

void codes_free(struct codes *codes)
{
	g_ptr_array_unref(codes->codes);
	arena_clear(&codes->arena);
	functions_free(codes->functions);
	table_clear(&codes->keys);
	g_free(codes);
}

const struct code *codes_find(struct codes *codes, const struct map *map, u8 mode, u64 ip)
{
	u32 index =
		table_number(&codes->keys, (struct table_key){ ip, map ? (uintptr_t)map : mode });
	struct code *code;

	if (index < codes->codes->len)
		return codes->codes->pdata[index];
	code = arena_allocate(&codes->arena, sizeof(*code));
	*code = (struct code){
		.ip = ip, .mode = mode, .map = map, .offset = ip, .functions = codes->functions
	};
	if (map) {
		code->dso = map->dso;
		code->offset = map_offset(map, ip);
		code->symbol = dso_find_symbol(code->dso, code->offset);
	}
	g_ptr_array_add(codes->codes, code);
	return code;
}

const char *code_source(const struct code *code)
{
	if (!code->dso)
		return "??:0";
	if (!code->source)
		((struct code *)code)->source = dso_source_label(code->dso, code->offset);
	return code->source;
}

char code_level(const struct code *code)
{
	if (code->mode == PERF_RECORD_MISC_KERNEL)
		return 'k';
	return code->mode == PERF_RECORD_MISC_USER ? '.' : 'H';
}

const char *code_object(const struct code *code)
{
	return code->dso ? code->dso->name : "[unknown]";
}
