/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/accesses.h"

#include "util/base/table.h"

#define LINE_SIZE 64
#define LINE_BITS 14

/* Reading the heap gets one part in this many of a CPU, and may save up this much. */
#define TIME_SHARE 10
#define MAX_CREDIT ((s64)(100 * MILLISECOND))

/* On lines that no other thread was seen on, an instruction's first few objects are read. */
#define FIRST_LOOKS 3
#define MAX_INSTRUCTIONS 500000

#define MAX_POINTERS 48

/* A cache line that was sampled lately. */
struct line {
	u64 number;
	s32 first_tid;
	u32 nr_misses; /* samples since its object was last found; searches get rarer with them */
	bool has_other_thread, is_written;
};

/* What one compiled instruction has been seen to touch. */
struct habit {
	const struct java_class *class;
	const struct java_field *field; /* NULL for elements */
	u8 nr_looks;
	bool is_broken, is_traced;
};

/* One access by a sample. */
struct touch {
	struct java_routine *routine;
	const struct site_access *access;
	u64 address;
	bool is_shared;

	/* Counts once the round has proved sound. */
	struct java_tracked found;
	u32 habit; /* an index, or TABLE_NONE */
};

struct java_accesses {
	struct java_heap *heap;
	struct java_routines *routines;
	struct runtime_process *process;
	struct runtime_log *log;
	struct java_layouts *layouts;
	struct java_tracker *tracker;

	struct line lines[BIT(LINE_BITS)];
	struct table instructions; /* (routine's id, address) -> index in habits */
	GArray *habits;
	GArray *touches; /* those of this round whose data is known */

	s64 credit;
	u64 credit_time, paid_work;
	u64 values[MAX_SITE_VALUES]; /* of the sample at hand */
};

struct java_accesses *java_accesses_new(struct java_heap *heap, struct java_routines *routines,
					struct runtime_process *process, struct runtime_log *log)
{
	struct java_accesses *accesses = g_new0(struct java_accesses, 1);

	accesses->heap = heap;
	accesses->routines = routines;
	accesses->process = process;
	accesses->log = log;
	accesses->layouts = java_layouts_new(heap, log);
	accesses->tracker = java_tracker_new(heap, accesses->layouts, process, log);
	accesses->habits = g_array_new(false, true, sizeof(struct habit));
	accesses->touches = g_array_new(false, false, sizeof(struct touch));
	accesses->credit = MAX_CREDIT;
	accesses->credit_time = process->now(process);
	accesses->paid_work = jvm_memory_work(heap->jvm->memory);
	return accesses;
}

void java_accesses_free(struct java_accesses *accesses)
{
	java_tracker_free(accesses->tracker);
	java_layouts_free(accesses->layouts);
	table_clear(&accesses->instructions);
	g_array_unref(accesses->habits);
	g_array_unref(accesses->touches);
	g_free(accesses);
}

const struct java_tracker *java_accesses_tracker(const struct java_accesses *accesses)
{
	return accesses->tracker;
}

static bool has_credit(struct java_accesses *accesses)
{
	u64 work = jvm_memory_work(accesses->heap->jvm->memory);

	accesses->credit = MAX(accesses->credit - (s64)(work - accesses->paid_work), -MAX_CREDIT);
	accesses->paid_work = work;
	return accesses->credit > 0;
}

bool java_accesses_begin(struct java_accesses *accesses)
{
	u64 now = accesses->process->now(accesses->process);
	s64 earned = (s64)((now - accesses->credit_time) / TIME_SHARE);

	accesses->credit = MIN(accesses->credit + earned, MAX_CREDIT);
	accesses->credit_time = now;
	return java_tracker_begin(accesses->tracker);
}

static struct line *visit_line(struct java_accesses *accesses, u64 address, s32 tid, bool writes)
{
	struct line *line = &accesses->lines[hash_bits(address / LINE_SIZE, LINE_BITS)];

	if (line->number != address / LINE_SIZE)
		*line = (struct line){ .number = address / LINE_SIZE, .first_tid = tid };
	line->has_other_thread |= tid != line->first_tid;
	line->is_written |= writes;
	return line;
}

static struct habit *habit_of(const struct java_accesses *accesses, const struct touch *touch)
{
	return touch->habit == TABLE_NONE
		       ? NULL
		       : &g_array_index(accesses->habits, struct habit, touch->habit);
}

static u32 find_habit(struct java_accesses *accesses, const struct touch *touch)
{
	struct table_key key = { touch->routine->id, touch->access->instruction->address };
	u32 index;

	/* An address that rests on a pointer in memory, or on a guess, may not be the true one. */
	if (touch->routine->code.kind != JAVA_COMPILED || touch->access->guessed ||
	    touch->access->recalls)
		return TABLE_NONE;
	if (accesses->instructions.count == MAX_INSTRUCTIONS)
		return table_find(&accesses->instructions, key);
	index = table_add(&accesses->instructions, key);
	g_array_set_size(accesses->habits, accesses->instructions.count);
	return index;
}

/* The start of the object is somewhere among the registers and what follows from them. */
static size_t list_pointers(const struct java_accesses *accesses, const struct touch *touch,
			    const struct sample_site *site, const struct runtime_sample *sample,
			    u64 *pointers)
{
	size_t count = site->function->arch->nr_registers;

	memcpy(pointers, sample->registers, count * sizeof(u64));
	pointers[count++] = touch->address - touch->access->memory->displacement;
	for (size_t i = 0; i < site->solution.nr_steps && count < MAX_POINTERS; i++)
		pointers[count++] = accesses->values[site->solution.steps[i].index];
	return count;
}

static void add_internal(struct java_accesses *accesses, struct java_internal *internal)
{
	java_tracker_add_internal(accesses->tracker, internal);
	g_free(internal->name);
}

static void search(struct java_accesses *accesses, const struct touch *touch, const u64 *pointers,
		   size_t nr_pointers)
{
	struct java_heap *heap = accesses->heap;
	struct java_internal internal;
	struct java_object object;

	if (!java_range_holds(heap->reserved, touch->address)) {
		if (java_find_internal(heap, touch->address, pointers, nr_pointers,
				       touch->routine->code.method, &internal))
			add_internal(accesses, &internal);
	} else if (java_heap_find_object(heap, touch->address, touch->access->memory->size,
					 pointers, nr_pointers, &object)) {
		java_tracker_add_object(accesses->tracker, &object);
		if (java_read_monitor(heap, object.monitor, &internal))
			add_internal(accesses, &internal);
	}
}

static bool is_worth_a_search(struct java_accesses *accesses, const struct touch *touch,
			      struct line *line)
{
	struct habit *habit = habit_of(accesses, touch);

	if (!has_credit(accesses))
		return false;
	if (touch->is_shared) {
		u32 misses = line->nr_misses++;

		return misses < FIRST_LOOKS || !(misses & (misses - 1));
	}
	if (!habit || habit->nr_looks == FIRST_LOOKS ||
	    !java_range_holds(accesses->heap->reserved, touch->address))
		return false;
	habit->nr_looks++;
	return true;
}

static void take_touch(struct java_accesses *accesses, struct touch *touch,
		       const struct sample_site *site, const struct runtime_sample *sample)
{
	const struct site_access *access = touch->access;
	struct line *line =
		visit_line(accesses, touch->address, sample->tid, access->memory->writes);
	struct java_tracked *tracked;
	u64 pointers[MAX_POINTERS];

	if (!java_tracker_is_fresh(accesses->tracker, sample->time))
		return;
	touch->is_shared = line->has_other_thread && line->is_written;
	touch->habit = find_habit(accesses, touch);
	tracked = java_tracker_find(accesses->tracker, touch->address);
	if (!tracked && is_worth_a_search(accesses, touch, line)) {
		search(accesses, touch, pointers,
		       list_pointers(accesses, touch, site, sample, pointers));
		tracked = java_tracker_find(accesses->tracker, touch->address);
	}
	if (!tracked)
		return;
	line->nr_misses = 0;
	if (tracked->role == RUNTIME_HEAP && touch->address == tracked->object.address &&
	    access->instruction->locked && !access->recalls && !access->guessed)
		java_tracker_mark_locked(accesses->tracker, tracked);
	touch->found = *tracked;
	if (touch->habit != TABLE_NONE)
		g_array_append_val(accesses->touches, *touch);
}

/* A pointer that the sample has overwritten is likely to be still where it was loaded from. */
static bool recall(void *memory, u64 address, u64 *value)
{
	return jvm_memory_read(memory, address, value, sizeof(*value));
}

void java_accesses_take(struct java_accesses *accesses, struct java_routine *routine,
			const struct sample_site *site, const struct runtime_sample *sample)
{
	struct memory_reader reader = { recall, accesses->heap->jvm->memory };
	struct cpu_state state = { .bias = 0 };
	u32 failed;

	memcpy(state.registers, sample->registers, sizeof(state.registers));
	failed = solution_apply(&site->solution, &state, has_credit(accesses) ? &reader : NULL,
				accesses->values);
	for (const struct site_access *access = site->accesses;
	     access && access < site->accesses + site->nr_accesses; access++) {
		struct touch touch = { routine, access,
				       .address = accesses->values[access->address] };

		if (!(access->recalls & failed) &&
		    access->memory->base != site->function->arch->stack_pointer &&
		    !java_range_holds(accesses->heap->card_table, touch.address))
			take_touch(accesses, &touch, site, sample);
	}
}

static void log_habit(struct java_accesses *accesses, const struct touch *touch, u32 type,
		      u32 offset)
{
	const struct java_routine *routine = touch->routine;

	runtime_log_habit(accesses->log,
			  &(struct runtime_habit){ routine->id,
						   touch->access->instruction->address -
							   routine->code.instructions.start,
						   type, offset });
}

/*
 * An instruction with a field's offset built in is for that field alone. One with the start and the
 * step of an array of numbers built in is for such arrays. Others, as in Unsafe, which adds any
 * offset to any object, may touch anything next time.
 */
static bool may_be_habit(const struct touch *touch, const struct java_field *field, u64 offset)
{
	const struct java_class *class = touch->found.object.class;
	const struct memory_operand *memory = touch->access->memory;

	if (field)
		return (u64)memory->displacement == offset && offset == field->offset;
	if (!class->element_size || offset < class->size || strchr("L[", class->name[1]))
		return false;
	return (u64)memory->displacement == offset ||
	       (memory->index != NO_REGISTER && memory->scale == class->element_size &&
		(memory->scale > 1 || memory->displacement >= class->size));
}

static void learn_habit(struct java_accesses *accesses, const struct touch *touch,
			const struct java_field *field, u64 offset)
{
	const struct java_object *object = &touch->found.object;
	struct habit *habit = habit_of(accesses, touch);
	bool fits = may_be_habit(touch, field, offset) &&
		    java_heap_expects(accesses->heap, object, offset, touch->access->memory->size);

	if (!fits || (habit->class &&
		      (habit->field != field || (!field && habit->class != object->class)))) {
		if (habit->class)
			log_habit(accesses, touch, 0, 0);
		habit->is_broken = true;
	} else if (!habit->class) {
		habit->class = object->class;
		habit->field = field;
		log_habit(accesses, touch, touch->found.type,
			  field ? field->offset : object->class->size);
	} else if (field && !field->is_static && habit->class != object->class &&
		   habit->class != field->holder) {
		/* It serves several heirs of the class that declares the field. */
		habit->class = field->holder;
		log_habit(accesses, touch,
			  java_layouts_object(accesses->layouts,
					      &(struct java_object){ .class = field->holder }),
			  field->offset);
	}
}

static bool describe_access(const struct java_accesses *accesses, const struct touch *touch,
			    u64 offset, struct java_access *access)
{
	const struct java_object *object = &touch->found.object;

	access->writes = touch->access->memory->writes;
	access->is_atomic = touch->access->instruction->locked;
	access->class = object->statics ?: object->class;
	if (touch->found.role != RUNTIME_HEAP) {
		access->target = JAVA_TO_MONITOR;
		return touch->found.role == RUNTIME_MONITOR;
	}
	if (offset < accesses->heap->mark_size) {
		access->target = JAVA_TO_MONITOR;
		/* A compact header is also read for the object's class. */
		return object->is_locked && (access->writes || !accesses->heap->compact_headers);
	}
	access->target = access->field ? JAVA_TO_FIELD : JAVA_TO_ELEMENT;
	return java_heap_expects(accesses->heap, object, offset, touch->access->memory->size) &&
	       (access->field || (object->class->element_size && offset >= object->class->size));
}

static void learn(struct java_accesses *accesses, const struct touch *touch)
{
	const struct java_object *object = &touch->found.object;
	struct habit *habit = habit_of(accesses, touch);
	u64 offset = touch->address - object->address;
	struct java_access access = { .field = java_object_field_at(object, offset) };

	if (touch->found.role == RUNTIME_HEAP && !habit->is_broken)
		learn_habit(accesses, touch, access.field, offset);
	if (habit->is_traced || !touch->is_shared || java_routines_note_all(accesses->routines) ||
	    !has_credit(accesses) || !describe_access(accesses, touch, offset, &access))
		return;
	habit->is_traced = true;
	java_routine_log_traced(accesses->routines, touch->routine, accesses->heap,
				touch->access->instruction, &access);
}

void java_accesses_end(struct java_accesses *accesses)
{
	bool is_sound = java_tracker_end(accesses->tracker);

	for (guint i = 0; is_sound && i < accesses->touches->len; i++)
		learn(accesses, &g_array_index(accesses->touches, struct touch, i));
	g_array_set_size(accesses->touches, 0);
}
