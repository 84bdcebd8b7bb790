/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/bytecodes.h"

#include "util/perfdata/cursor.h"

#define IINC 132
#define TABLESWITCH 170
#define LOOKUPSWITCH 171
#define WIDE 196
#define FAST_LINEARSWITCH 228
#define FAST_BINARYSWITCH 229

#define IALOAD 46
#define IASTORE 79
#define ELEMENT_LETTERS "IJFDLBCS" /* in the order of the opcodes from each of those */

/*
 * Opcodes up to 201 are those of the JVM's specification, and the rest are HotSpot's. One of those
 * may stand for a pair, but leaves the second in place. What is not listed has one byte.
 */
static const struct opcode_range {
	u8 first, last, length;
	enum java_action action;
} opcodes[] = {
	{ 16, 16, 2, JAVA_OTHER }, /* bipush */
	{ 17, 17, 3, JAVA_OTHER }, /* sipush */
	{ 18, 18, 2, JAVA_OTHER }, /* ldc */
	{ 19, 20, 3, JAVA_OTHER }, /* ldc_w, ldc2_w */
	{ 21, 25, 2, JAVA_OTHER }, /* loads of locals */
	{ IALOAD, IALOAD + 7, 1, JAVA_GET_ELEMENT },
	{ 54, 58, 2, JAVA_OTHER }, /* stores to locals */
	{ IASTORE, IASTORE + 7, 1, JAVA_PUT_ELEMENT },
	{ IINC, IINC, 3, JAVA_OTHER },
	{ 153, 168, 3, JAVA_OTHER },	     /* branches */
	{ 169, 169, 2, JAVA_OTHER },	     /* ret */
	{ 178, 178, 3, JAVA_GET_FIELD },     /* getstatic */
	{ 179, 179, 3, JAVA_PUT_FIELD },     /* putstatic */
	{ 180, 180, 3, JAVA_GET_FIELD },     /* getfield */
	{ 181, 181, 3, JAVA_PUT_FIELD },     /* putfield */
	{ 182, 182, 3, JAVA_VIRTUAL_CALL },  /* invokevirtual */
	{ 183, 184, 3, JAVA_CALL },	     /* invokespecial, invokestatic */
	{ 185, 185, 5, JAVA_VIRTUAL_CALL },  /* invokeinterface */
	{ 186, 186, 5, JAVA_OTHER },	     /* invokedynamic */
	{ 187, 187, 3, JAVA_OTHER },	     /* new */
	{ 188, 188, 2, JAVA_OTHER },	     /* newarray */
	{ 189, 189, 3, JAVA_OTHER },	     /* anewarray */
	{ 192, 193, 3, JAVA_OTHER },	     /* checkcast, instanceof */
	{ 194, 194, 1, JAVA_ENTER_MONITOR }, /* monitorenter */
	{ 197, 197, 4, JAVA_OTHER },	     /* multianewarray */
	{ 198, 199, 3, JAVA_OTHER },	     /* ifnull, ifnonnull */
	{ 200, 201, 5, JAVA_OTHER },	     /* goto_w, jsr_w */
	{ 202, 202, 0, JAVA_OTHER },	     /* a debugger's breakpoint hides an opcode */
	{ 203, 210, 3, JAVA_GET_FIELD },     /* fast_*getfield */
	{ 211, 219, 3, JAVA_PUT_FIELD },     /* fast_*putfield */
	{ 224, 226, 2, JAVA_OTHER },	     /* fast_iload, fast_iload2, fast_icaload */
	{ 227, 227, 3, JAVA_CALL },	     /* fast_invokevfinal */
	{ 230, 230, 2, JAVA_OTHER },	     /* fast_aldc */
	{ 231, 231, 3, JAVA_OTHER },	     /* fast_aldc_w */
	{ 233, 233, 3, JAVA_CALL },	     /* invokehandle */
	{ 234, 234, 3, JAVA_GET_FIELD },     /* nofast_getfield */
	{ 235, 235, 3, JAVA_PUT_FIELD },     /* nofast_putfield */
	{ 237, 237, 2, JAVA_OTHER },	     /* nofast_iload */
	{ 238, 255, 0, JAVA_OTHER },
};

static struct opcode_range look_up(u8 opcode)
{
	for (size_t i = 0; i < G_N_ELEMENTS(opcodes) && opcodes[i].first <= opcode; i++) {
		if (opcode <= opcodes[i].last)
			return opcodes[i];
	}
	return (struct opcode_range){ .length = 1 };
}

/* 0 if it has none that makes sense. */
static u64 length_at(const struct java_method *method, u32 index)
{
	struct cursor code = cursor_over(method->bytecodes, method->size, true);
	u8 opcode = method->bytecodes[index];
	u32 table = (index + 4) & ~3U; /* a switch's, which starts with the default's target */
	u32 first = cursor_peek_u32(&code, table + 4), second = cursor_peek_u32(&code, table + 8);

	switch (opcode) {
	case TABLESWITCH: /* the lowest and the highest case, then a target for each */
		return table - index + 12 + 4 * ((u64)(second - first) + 1);
	case LOOKUPSWITCH: /* a count, then pairs */
	case FAST_LINEARSWITCH:
	case FAST_BINARYSWITCH:
		return table - index + 8 + 8 * (u64)first;
	case WIDE:
		return index + 1 < method->size && method->bytecodes[index + 1] == IINC ? 6 : 4;
	default:
		return look_up(opcode).length;
	}
}

static u32 index_in_entries(struct jvm *jvm, u64 cache, u32 operand, bool is_field)
{
	static const struct {
		const char *list, *data, *type, *index;
	} tables[] = {
		{ "ConstantPoolCache::_resolved_method_entries",
		  "Array<ResolvedMethodEntry>::_data", "ResolvedMethodEntry",
		  "ResolvedMethodEntry::_cpool_index" },
		{ "ConstantPoolCache::_resolved_field_entries", "Array<ResolvedFieldEntry>::_data",
		  "ResolvedFieldEntry", "ResolvedFieldEntry::_cpool_index" },
	};
	const typeof(*tables) *names = &tables[is_field];
	u64 list = jvm_get(jvm, cache, names->list);

	if (operand >= jvm_array_length(jvm, list))
		return 0;
	return jvm_get(jvm,
		       jvm_address(jvm, list, names->data) +
			       operand * jvm_type_size(jvm, names->type),
		       names->index);
}

/* A rewritten operand is an index in the pool's cache, whose entry has the index in the pool. */
static u32 index_in_pool(struct jvm *jvm, u64 pool, u32 operand, bool is_field)
{
	u64 cache = jvm_get(jvm, pool, "ConstantPool::_cache");

	if (!jvm_has(jvm, "ConstantPoolCacheEntry::_indices"))
		return index_in_entries(jvm, cache, operand, is_field);
	if (operand >= jvm_get(jvm, cache, "ConstantPoolCache::_length"))
		return 0;
	return (u16)jvm_get(jvm,
			    cache + jvm_type_size(jvm, "ConstantPoolCache") +
				    operand * jvm_type_size(jvm, "ConstantPoolCacheEntry"),
			    "ConstantPoolCacheEntry::_indices");
}

/* The entries for a member, a name with a type, and a class are each a pair of 16-bit indexes. */
static bool read_reference(struct jvm *jvm, const struct java_method *method,
			   struct java_bytecode *bytecode)
{
	const u8 *operand = method->bytecodes + bytecode->index + 1;
	bool is_field = bytecode->action == JAVA_GET_FIELD || bytecode->action == JAVA_PUT_FIELD;
	u64 pool = method->pool;
	u32 member = jvm_pool_entry(
		jvm, pool, index_in_pool(jvm, pool, operand[0] | operand[1] << 8, is_field));
	u32 name_and_type = jvm_pool_entry(jvm, pool, member >> 16);
	u32 class = jvm_pool_entry(jvm, pool, (u16)member);

	bytecode->klass = jvm_array_pointer(
		jvm, jvm_get(jvm, pool, "ConstantPool::_resolved_klasses"), (u16) class);
	bytecode->name = jvm_pool_entry(jvm, pool, (u16)name_and_type);
	bytecode->descriptor = jvm_pool_entry(jvm, pool, name_and_type >> 16);
	return bytecode->name && bytecode->descriptor;
}

GArray *java_bytecodes_read(struct jvm *jvm, const struct java_method *method)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct java_bytecode));

	for (u64 index = 0, length; index < method->size; index += length) {
		u8 opcode = method->bytecodes[index];
		struct opcode_range range = look_up(opcode);
		struct java_bytecode bytecode = { .action = range.action, .index = index };

		length = length_at(method, index);
		if (!length || length > method->size - index)
			return NULL;
		if (range.action == JAVA_OTHER)
			continue;
		if (range.action == JAVA_GET_ELEMENT || range.action == JAVA_PUT_ELEMENT)
			bytecode.letter = ELEMENT_LETTERS[opcode - range.first];
		else if (range.action != JAVA_ENTER_MONITOR &&
			 !read_reference(jvm, method, &bytecode))
			return NULL;
		g_array_append_val(found, bytecode);
	}
	return g_steal_pointer(&found);
}
