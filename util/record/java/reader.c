/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reader of HotSpot JVMs. Nothing else of this folder is used outside it. */
#include "util/record/java/accesses.h"
#include "util/record/java/threads.h"

/*
 * A sample is of use only if it is read before the next collection, so look several times by then.
 */
#define LOOKS_IN_AN_EPOCH 4
#define MIN_INTERVAL MILLISECOND
#define MAX_INTERVAL (20 * MILLISECOND)

struct reader {
	struct runtime_process *process;
	struct runtime_log *log;
	struct jvm_memory *memory;
	struct jvm *jvm;
	struct java_routines *routines;
	/* Both are NULL with a collector that is not known. */
	struct java_heap *heap;
	struct java_accesses *accesses;
	struct java_threads *threads; /* NULL if they cannot be read */
	bool gave_up;
};

static void log_areas(struct reader *reader, u64 to)
{
	struct java_range heap = reader->heap->reserved, cards = reader->heap->card_table;
	u64 from = reader->process->library_time;

	runtime_log_area(reader->log,
			 &(struct runtime_area){ JAVA_LANGUAGE, "[Java heap]", heap.start,
						 heap.size, from, to, RUNTIME_HEAP });
	runtime_log_area(reader->log,
			 &(struct runtime_area){ JAVA_LANGUAGE, "[GC card table]", cards.start,
						 cards.size, from, to, RUNTIME_COLLECTOR });
}

static void close_reader(void *state)
{
	struct reader *reader = state;

	if (reader->accesses) {
		java_accesses_free(reader->accesses);
		log_areas(reader, reader->process->now(reader->process));
	}
	g_clear_pointer(&reader->threads, java_threads_free);
	g_clear_pointer(&reader->routines, java_routines_free);
	g_clear_pointer(&reader->heap, java_heap_free);
	g_clear_pointer(&reader->jvm, jvm_free);
	jvm_memory_free(reader->memory);
	g_free(reader);
}

static void open_heap(struct reader *reader)
{
	g_autoptr(GError) error = NULL;

	reader->heap = java_heap_open(reader->jvm, &error);
	if (!reader->heap) {
		reader->log->note(reader->log, error->message);
	} else if (!reader->jvm->missing) {
		reader->accesses = java_accesses_new(reader->heap, reader->routines,
						     reader->process, reader->log);
		log_areas(reader, UINT64_MAX);
	}
}

static void *open_reader(struct runtime_process *process, struct runtime_log *log, GError **error)
{
	struct reader *reader;

	if (!arch_host()->reads_hotspot) {
		fail(error,
		     "on %s its fields, locks and methods get no names, though verdicts hold; to name the methods, run it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
		     arch_host()->name);
		return NULL;
	}
	reader = g_new0(struct reader, 1);
	reader->process = process;
	reader->log = log;
	reader->memory = jvm_memory_new(process);
	reader->jvm = jvm_open(reader->memory, process->library, error);
	if (!reader->jvm) {
		close_reader(reader);
		return NULL;
	}
	reader->routines = java_routines_new(reader->jvm, log);
	open_heap(reader);
	reader->threads = reader->heap ? java_threads_new(reader->heap) : NULL;
	return reader;
}

static u64 current_epoch(const struct reader *reader)
{
	return reader->accesses ? java_tracker_epoch(java_accesses_tracker(reader->accesses)) : 0;
}

static void take_callers(struct reader *reader, const struct runtime_sample *sample)
{
	for (u32 i = 0; i < sample->nr_callers; i++) {
		u64 after_call = sample->callers[i];
		struct java_routine *routine = java_routines_find(
			reader->routines, after_call - 1, sample->time, current_epoch(reader));

		if (routine)
			java_routine_log_noted(reader->routines, routine, after_call, 1);
	}
}

static void log_noted(struct reader *reader, struct java_routine *routine,
		      const struct instruction *instruction)
{
	java_routine_log_noted(reader->routines, routine,
			       instruction->address + instruction->length, instruction->length);
}

static void take_sample(struct reader *reader, const struct runtime_sample *sample, bool at_rest)
{
	struct java_routine *routine = java_routines_find(reader->routines, sample->ip,
							  sample->time, current_epoch(reader));
	const struct sample_site *site =
		routine ? java_routine_site(reader->routines, routine, sample->ip) : NULL;

	if (site && java_routines_note_all(reader->routines)) {
		log_noted(reader, routine, instruction_at(site->function, sample->ip));
		for (u8 i = 0; i < site->nr_accesses; i++)
			log_noted(reader, routine, site->accesses[i].instruction);
	}
	if (site && at_rest)
		java_accesses_take(reader->accesses, routine, site, sample);
	take_callers(reader, sample);
}

/* A build that lacks one of the entries which its version has elsewhere may differ in any way. */
static bool is_understood(struct reader *reader)
{
	if (reader->jvm->missing && !reader->gave_up) {
		g_autofree char *text = g_strdup_printf(
			"it does not export %s, so it was read no further", reader->jvm->missing);

		reader->log->note(reader->log, text);
		reader->gave_up = true;
	}
	return !reader->gave_up;
}

static u64 examine(void *state, const struct runtime_sample *samples, size_t count)
{
	struct reader *reader = state;
	bool at_rest;

	if (!is_understood(reader))
		return 0;
	jvm_memory_forget(reader->memory);
	at_rest = reader->accesses && java_accesses_begin(reader->accesses);
	for (size_t i = 0; i < count && is_understood(reader); i++)
		take_sample(reader, &samples[i], at_rest);
	if (at_rest)
		java_accesses_end(reader->accesses);
	java_routines_tidy(reader->routines);
	if (!reader->accesses)
		return MAX_INTERVAL;
	return CLAMP(java_tracker_epoch_length(java_accesses_tracker(reader->accesses)) /
			     LOOKS_IN_AN_EPOCH,
		     MIN_INTERVAL, MAX_INTERVAL);
}

static bool describe_thread(void *state, struct runtime_thread *thread)
{
	struct reader *reader = state;

	return reader->threads && is_understood(reader) &&
	       java_threads_describe(reader->threads, thread);
}

const struct runtime_reader java_reader = {
	.library = "libjvm.so",
	.title = "JVM",
	.open = open_reader,
	.examine = examine,
	.describe_thread = describe_thread,
	.close = close_reader,
};
