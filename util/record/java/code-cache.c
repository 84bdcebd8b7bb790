/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/code-cache.h"

#include "util/record/java/packed.h"

#define MAX_HEAPS 8
#define MAX_CODELETS 2048
#define MAX_METADATA 4096

/* In a heap's map: no block has this segment. Any other byte is a step back to a block's first. */
#define FREE_SEGMENT 0xff
#define MAX_STEPS_BACK 4096

/* A scope starts with three packed numbers. */
#define SCOPE_HEAD_SIZE 15

struct java_code_cache {
	struct jvm *jvm;
	struct java_range bounds, interpreter;
	u64 heaps[MAX_HEAPS]; /* the addresses of each CodeHeap */
	size_t nr_heaps;
	u64 entry_alignment;
	GArray *codelets; /* struct java_range: the interpreter's parts, once they are asked for */
};

/* Where a compiled method has the three tables that say where its code came from. */
struct debug_tables {
	struct java_range places; /* PcDescs, by offset in the code */
	struct java_range scopes;
	struct java_range metadata;
};

static struct java_range range_between(u64 start, u64 end)
{
	return (struct java_range){ start, end > start ? end - start : 0 };
}

struct java_code_cache *java_code_cache_open(struct jvm *jvm)
{
	struct java_code_cache *cache = g_new0(struct java_code_cache, 1);
	u64 heaps = jvm_get(jvm, 0, "CodeCache::_heaps");
	u64 first = jvm_get(jvm, heaps, "GrowableArray<int>::_data");
	u64 nr_heaps = jvm_get(jvm, heaps, "GrowableArrayBase::_len");
	u64 alignment = jvm_option(jvm, "CodeEntryAlignment", sizeof(u32));

	cache->jvm = jvm;
	cache->bounds = range_between(jvm_get(jvm, 0, "CodeCache::_low_bound"),
				      jvm_get(jvm, 0, "CodeCache::_high_bound"));
	cache->nr_heaps = MIN(nr_heaps, MAX_HEAPS);
	for (size_t i = 0; i < cache->nr_heaps; i++)
		cache->heaps[i] = jvm_memory_word(jvm->memory, first + i * sizeof(u64));
	cache->entry_alignment = MAX(alignment, 1);
	cache->codelets = g_array_new(false, false, sizeof(struct java_range));
	return cache;
}

void java_code_cache_free(struct java_code_cache *cache)
{
	g_array_unref(cache->codelets);
	g_free(cache);
}

bool java_code_cache_holds(const struct java_code_cache *cache, u64 address)
{
	return java_range_holds(cache->bounds, address);
}

static u64 find_blob_in(struct jvm *jvm, u64 heap, u64 address)
{
	u64 space = jvm_address(jvm, heap, "CodeHeap::_memory");
	u64 low = jvm_get(jvm, space, "VirtualSpace::_low");
	u64 map = jvm_get(jvm, jvm_address(jvm, heap, "CodeHeap::_segmap"), "VirtualSpace::_low");
	u64 shift = jvm_get(jvm, heap, "CodeHeap::_log2_segment_size") % 32;
	u64 segment = (address - low) >> shift, block;
	u8 step = FREE_SEGMENT;

	if (address < low || address >= jvm_get(jvm, space, "VirtualSpace::_high"))
		return 0;
	for (int i = 0; step; i++, segment -= step) {
		if (i == MAX_STEPS_BACK || !jvm_memory_read(jvm->memory, map + segment, &step, 1) ||
		    step == FREE_SEGMENT || step > segment)
			return 0;
	}
	block = low + (segment << shift);
	if (!jvm_get(jvm, jvm_address(jvm, block, "HeapBlock::_header"),
		     "HeapBlock::Header::_used"))
		return 0;
	return block + jvm_type_size(jvm, "HeapBlock");
}

/* The interpreter is a queue of codelets, each with a header before its code. */
static void read_codelets(struct java_code_cache *cache)
{
	struct jvm *jvm = cache->jvm;
	u64 queue = jvm_get(jvm, 0, "AbstractInterpreter::_code");
	u64 at = jvm_get(jvm, queue, "StubQueue::_stub_buffer");
	struct java_range whole = { at, jvm_get(jvm, queue, "StubQueue::_queue_end") };

	g_array_set_size(cache->codelets, 0);
	while (java_range_holds(whole, at) && cache->codelets->len < MAX_CODELETS) {
		u64 start =
			at + jvm_type_size(jvm, "InterpreterCodelet") + cache->entry_alignment - 1;
		struct java_range codelet;

		at += jvm_get(jvm, at, "InterpreterCodelet::_size");
		codelet = range_between(start - start % cache->entry_alignment, at);
		g_array_append_val(cache->codelets, codelet);
	}
	cache->interpreter = whole;
}

static bool find_codelet(struct java_code_cache *cache, u64 address, struct java_code *code)
{
	for (guint i = 0; java_range_holds(cache->interpreter, address) && i < cache->codelets->len;
	     i++) {
		struct java_range codelet = g_array_index(cache->codelets, struct java_range, i);

		if (java_range_holds(codelet, address)) {
			*code = (struct java_code){ .kind = JAVA_INTERPRETER,
						    .instructions = codelet };
			return codelet.size <= RUNTIME_MAX_CODE_SIZE;
		}
	}
	return false;
}

static struct java_range read_instructions(struct jvm *jvm, u64 blob)
{
	if (jvm_has(jvm, "CodeBlob::_code_begin"))
		return range_between(jvm_get(jvm, blob, "CodeBlob::_code_begin"),
				     jvm_get(jvm, blob, "CodeBlob::_code_end"));
	return range_between(blob + jvm_get(jvm, blob, "CodeBlob::_code_offset"),
			     blob + jvm_get(jvm, blob, "CodeBlob::_data_offset"));
}

char *java_code_stub_name(struct jvm *jvm, const struct java_code *code)
{
	return jvm_memory_string(jvm->memory, jvm_get(jvm, code->blob, "CodeBlob::_name"));
}

bool java_code_cache_find(struct java_code_cache *cache, u64 address, struct java_code *code)
{
	struct jvm *jvm = cache->jvm;
	g_autofree char *name = NULL;

	if (java_range_holds(cache->interpreter, address) && find_codelet(cache, address, code))
		return true;
	*code = (struct java_code){ .kind = JAVA_STUB };
	for (size_t i = 0; i < cache->nr_heaps && !code->blob; i++)
		code->blob = find_blob_in(jvm, cache->heaps[i], address);
	name = java_code_stub_name(jvm, code);
	if (!name)
		return false;
	if (!strcmp(name, "Interpreter")) {
		read_codelets(cache);
		return find_codelet(cache, address, code);
	}
	code->instructions = read_instructions(jvm, code->blob);
	code->identity = g_str_hash(name);
	if (!strcmp(name, "nmethod") || !strcmp(name, "native nmethod")) {
		code->kind = JAVA_COMPILED;
		code->method =
			jvm_get(jvm, code->blob,
				jvm_either(jvm, "nmethod::_method", "CompiledMethod::_method"));
		code->identity = jvm_get(jvm, code->blob, "nmethod::_compile_id");
	}
	return java_range_holds(code->instructions, address) &&
	       code->instructions.size <= RUNTIME_MAX_CODE_SIZE;
}

/* JDK 17 and 21 keep the tables in the blob. */
static struct debug_tables find_inner_tables(struct jvm *jvm, u64 blob)
{
	u64 scopes = jvm_get(jvm, blob, "CompiledMethod::_scopes_data_begin");
	u64 places = blob + jvm_get(jvm, blob, "nmethod::_scopes_pcs_offset");

	return (struct debug_tables){
		range_between(places, blob + jvm_get(jvm, blob, "nmethod::_dependencies_offset")),
		range_between(scopes, places),
		range_between(blob + jvm_get(jvm, blob, "nmethod::_metadata_offset"), scopes),
	};
}

static struct debug_tables find_tables(struct jvm *jvm, u64 blob)
{
	u64 fixed, changing, scopes;

	if (!jvm_has(jvm, "nmethod::_immutable_data"))
		return find_inner_tables(jvm, blob);
	fixed = jvm_get(jvm, blob, "nmethod::_immutable_data");
	changing = jvm_get(jvm, blob, "CodeBlob::_mutable_data");
	scopes = fixed + jvm_get(jvm, blob, "nmethod::_scopes_data_offset");
	return (struct debug_tables){
		range_between(fixed + jvm_get(jvm, blob, "nmethod::_scopes_pcs_offset"), scopes),
		range_between(scopes, fixed + jvm_get(jvm, blob, "nmethod::_immutable_data_size")),
		range_between(changing + jvm_get(jvm, blob, "CodeBlob::_relocation_size"),
			      changing + jvm_get(jvm, blob, "CodeBlob::_mutable_data_size")),
	};
}

/* The first PcDesc at or after @offset in the code, or 0. */
static u64 find_place(struct jvm *jvm, struct java_range places, s64 offset)
{
	u64 size = jvm_type_size(jvm, "PcDesc"), found = 0;

	for (u64 low = 0, high = size ? places.size / size : 0; low < high;) {
		u64 middle = low + (high - low) / 2, place = places.start + middle * size;

		if ((s32)jvm_get(jvm, place, "PcDesc::_pc_offset") < offset) {
			low = middle + 1;
		} else {
			found = place;
			high = middle;
		}
	}
	return found;
}

/* Reads the scope at *@offset, which then becomes that of its caller, or 0. */
static bool read_position(struct jvm *jvm, struct java_methods *methods,
			  const struct debug_tables *tables, u32 *offset,
			  struct java_position *position)
{
	u8 head[SCOPE_HEAD_SIZE] = { 0 };
	struct cursor cursor =
		cursor_over(head, MIN(sizeof(head), tables->scopes.size - *offset), false);
	u64 method;
	u32 index;

	if (*offset >= tables->scopes.size ||
	    !jvm_memory_read(jvm->memory, tables->scopes.start + *offset, head, cursor.left))
		return false;
	*offset = jvm_unpack(jvm, &cursor);
	/* Both count from 1. An index of 0 is the method's entry. */
	method = tables->metadata.start + (jvm_unpack(jvm, &cursor) - 1) * sizeof(u64);
	index = jvm_unpack(jvm, &cursor);
	if (cursor.overrun || !java_range_holds(tables->metadata, method))
		return false;
	position->method = java_methods_find(methods, jvm_memory_word(jvm->memory, method));
	position->index = index ? index - 1 : 0;
	return position->method;
}

bool java_code_scope(struct jvm *jvm, struct java_methods *methods, const struct java_code *code,
		     u64 end, bool is_complete, struct java_scope *scope)
{
	struct debug_tables tables = find_tables(jvm, code->blob);
	u64 wanted = end - code->instructions.start;
	u64 place = find_place(jvm, tables.places, (s64)wanted);
	u32 offset = jvm_get(jvm, place, "PcDesc::_scope_decode_offset");

	if (!is_complete && jvm_get(jvm, place, "PcDesc::_pc_offset") != wanted)
		return false;
	for (scope->depth = 0; offset; scope->depth++) {
		if (scope->depth == RUNTIME_MAX_FRAMES ||
		    !read_position(jvm, methods, &tables, &offset, &scope->positions[scope->depth]))
			return false;
	}
	return scope->depth && scope->positions[scope->depth - 1].method->address == code->method;
}

GArray *java_code_metadata(struct jvm *jvm, const struct java_code *code)
{
	struct java_range table = find_tables(jvm, code->blob).metadata;
	GArray *addresses = g_array_new(false, false, sizeof(u64));

	for (u64 i = 0; i < MIN(table.size / sizeof(u64), MAX_METADATA); i++) {
		u64 address = jvm_memory_word(jvm->memory, table.start + i * sizeof(u64));

		g_array_append_val(addresses, address);
	}
	return addresses;
}
