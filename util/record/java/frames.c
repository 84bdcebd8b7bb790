/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/frames.h"

#include "util/base/numbering.h"
#include "util/program/languages/language.h"
#include "util/record/java/bytecodes.h"

#define MAX_PLACES 16384
#define MAX_STEPS 64

/*
 * The words below an interpreted frame's pointer. The place of the pointer to the current bytecode
 * differs by CPU and version, but it is the only one that leads into the method.
 */
#define SENDER_SP_SLOT 1
#define METHOD_SLOT 3
#define LAST_BYTECODE_SLOT 10

/* An address in generated code, or a bytecode of a method. */
struct place {
	bool is_code, is_interpreter;
	u64 frame_size; /* in bytes; 0 if only the frame pointer leads on */
	guint first_method, nr_methods;
};

struct java_frames {
	struct jvm *jvm;
	struct java_code_cache *cache;
	struct table
		numbers; /* of places: by (address, is exact) or (Method, bytecode's address) */
	GArray *places;
	GArray *methods; /* struct stack_frame */
	GStringChunk *names;
};

struct java_frames *java_frames_new(struct jvm *jvm)
{
	struct java_frames *frames = g_new0(struct java_frames, 1);

	frames->jvm = jvm;
	frames->cache = java_code_cache_open(jvm);
	frames->places = cleared_array_new(struct place);
	frames->methods = cleared_array_new(struct stack_frame);
	frames->names = g_string_chunk_new(4096);
	return frames;
}

void java_frames_free(struct java_frames *frames)
{
	java_code_cache_free(frames->cache);
	table_clear(&frames->numbers);
	g_array_unref(frames->places);
	g_array_unref(frames->methods);
	g_string_chunk_free(frames->names);
	g_free(frames);
}

void java_frames_forget(struct java_frames *frames)
{
	table_clear(&frames->numbers);
	g_array_set_size(frames->places, 0);
	g_array_set_size(frames->methods, 0);
	g_string_chunk_clear(frames->names);
}

static bool takes_lock(struct jvm *jvm, const struct java_method *method)
{
	g_autoptr(GArray) bytecodes = java_bytecodes_read(jvm, method);
	bool found = method->is_synchronized;

	for (guint i = 0; !found && bytecodes && i < bytecodes->len; i++) {
		const struct java_bytecode *code =
			&g_array_index(bytecodes, struct java_bytecode, i);
		g_autofree char *callee =
			code->action >= JAVA_CALL ? jvm_symbol(jvm, code->name) : NULL;

		found = code->action == JAVA_ENTER_MONITOR ||
			matches_any(LIST("lock", "lockInterruptibly", "tryLock", "unlockRead",
					 "unlockWrite"),
				    callee);
	}
	return found;
}

static void add_method(struct java_frames *frames, struct place *place,
		       const struct java_method *method, u32 line)
{
	struct stack_frame frame = {
		.named = { g_string_chunk_insert_const(frames->names, method->function),
			   g_string_chunk_insert_const(frames->names, method->path), line },
		.takes_lock = takes_lock(frames->jvm, method),
	};

	place->first_method = place->nr_methods++ ? place->first_method : frames->methods->len;
	g_array_append_val(frames->methods, frame);
}

/* The JVM notes the source only of calls and polls. Elsewhere, the next of those stands in. */
static void read_code(struct java_frames *frames, u64 pc, bool is_return, struct place *place)
{
	AUTO(java_methods_free) struct java_methods *methods = java_methods_new(frames->jvm);
	struct jvm *jvm = frames->jvm;
	const struct java_method *method;
	struct java_scope scope;
	struct java_code code;

	place->is_code = java_code_cache_holds(frames->cache, pc) &&
			 java_code_cache_find(frames->cache, pc - is_return, &code);
	place->is_interpreter = place->is_code && code.kind == JAVA_INTERPRETER;
	if (!place->is_code || place->is_interpreter)
		return;
	place->frame_size =
		MAX((s32)jvm_get(jvm, code.blob, "CodeBlob::_frame_size"), 0) * sizeof(u64);
	if (code.kind != JAVA_COMPILED)
		return;
	if (java_code_scope(jvm, methods, &code, pc, !is_return, &scope)) {
		for (size_t i = 0; i < scope.depth; i++)
			add_method(frames, place, scope.positions[i].method,
				   is_return || i ? java_position_line(jvm, scope.positions[i])
						  : 0);
	} else if ((method = java_methods_find(methods, code.method))) {
		add_method(frames, place, method, 0);
	}
}

static u64 read_word(const struct java_frames *frames, const struct java_frame *frame, u64 address)
{
	u64 word = 0;

	if (!frame->copy)
		return jvm_memory_word(frames->jvm->memory, address);
	cfi_read(frame->copy, address, &word);
	return word;
}

/* The result lasts until the next. Sets @is_new if it is yet to be filled. */
static struct place *find_place(struct java_frames *frames, u64 a, u64 b, bool *is_new)
{
	u32 number = number_of(&frames->numbers, a, b);

	*is_new = number == frames->places->len;
	return numbered_item(frames->places, struct place, number);
}

static struct place find_bytecode(struct java_frames *frames, const struct java_frame *frame)
{
	struct jvm *jvm = frames->jvm;
	u64 address = read_word(frames, frame, frame->fp - METHOD_SLOT * sizeof(u64));
	u64 body = jvm_get(jvm, address, "Method::_constMethod"), index = UINT32_MAX;
	u64 first = body + jvm_type_size(jvm, "ConstMethod");
	u64 size = jvm_get(jvm, body, "ConstMethod::_code_size");
	struct place *place;
	bool is_new;

	for (u64 slot = METHOD_SLOT + 1; slot <= LAST_BYTECODE_SLOT && index >= size; slot++)
		index = read_word(frames, frame, frame->fp - slot * sizeof(u64)) - first;
	place = find_place(frames, address, index < size ? first + index : first - 1, &is_new);
	if (is_new) {
		AUTO(java_methods_free) struct java_methods *methods = java_methods_new(jvm);
		const struct java_method *method = java_methods_find(methods, address);

		if (method)
			add_method(frames, place, method,
				   index < size
					   ? java_position_line(
						     jvm, (struct java_position){ method, index })
					   : 0);
	}
	return *place;
}

static void step(const struct java_frames *frames, const struct place *place,
		 struct java_frame *frame)
{
	u64 record =
		place->frame_size ? frame->sp + place->frame_size - 2 * sizeof(u64) : frame->fp;

	frame->sp = place->is_interpreter
			    ? read_word(frames, frame, record - SENDER_SP_SLOT * sizeof(u64))
			    : record + 2 * sizeof(u64);
	frame->fp = read_word(frames, frame, record);
	frame->pc =
		read_word(frames, frame, record + sizeof(u64)) & arch_host()->return_address_mask;
}

void java_frames_walk(struct java_frames *frames, struct java_frame frame,
		      struct attached_stack *stack)
{
	if (frames->places->len > MAX_PLACES)
		java_frames_forget(frames);
	for (int i = 0; i < MAX_STEPS && stack->nr_frames < MAX_STACK_FRAMES; i++) {
		bool is_return = i || !frame.copy, is_new;
		struct place *found = find_place(frames, frame.pc, is_return, &is_new);
		struct place place, source;

		if (is_new)
			read_code(frames, frame.pc, is_return, found);
		place = *found;
		if (!place.is_code)
			return;
		source = place.is_interpreter ? find_bytecode(frames, &frame) : place;
		for (guint j = 0; j < source.nr_methods && stack->nr_frames < MAX_STACK_FRAMES; j++)
			stack->frames[stack->nr_frames++] = g_array_index(
				frames->methods, struct stack_frame, source.first_method + j);
		step(frames, &place, &frame);
	}
}
