/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/threads.h"

#include "util/record/java/frames.h"
#include "util/record/java/internals.h"
#include "util/record/java/layouts.h"

#define MAX_THREADS 65536

/* A JavaThread. */
struct thread {
	u64 address;
	s32 tid;
	struct java_range stack;
};

struct java_threads {
	struct java_heap *heap;
	struct jvm *jvm;
	struct java_frames *frames;
	u64 nr_collections;

	struct java_range list; /* the ThreadsList that `all` was read from, and its length */
	GArray *all;
	char *lock_name; /* of the last answer */
};

static const char *os_thread_field(const struct jvm *jvm)
{
	return jvm_either(jvm, "JavaThread::_osthread", "Thread::_osthread");
}

struct java_threads *java_threads_new(struct java_heap *heap)
{
	const char *const *needed =
		LIST("ThreadsSMRSupport::_java_thread_list", "ThreadsList::_length",
		     "ThreadsList::_threads", os_thread_field(heap->jvm), "OSThread::_thread_id",
		     "JavaThread::_threadObj", "JavaThread::_anchor", "JavaThread::_stack_base",
		     "JavaThread::_stack_size", "JavaThread::_current_pending_monitor",
		     "JavaThread::_current_waiting_monitor", "JavaFrameAnchor::_last_Java_sp",
		     "JavaFrameAnchor::_last_Java_pc", "JavaFrameAnchor::_last_Java_fp",
		     "ObjectMonitor::_owner", "CodeBlob::_frame_size");
	struct java_threads *threads;

	for (; *needed; needed++) {
		if (!jvm_has(heap->jvm, *needed))
			return NULL;
	}
	threads = g_new0(struct java_threads, 1);
	threads->heap = heap;
	threads->jvm = heap->jvm;
	threads->frames = java_frames_new(heap->jvm);
	threads->all = g_array_new(false, false, sizeof(struct thread));
	return threads;
}

void java_threads_free(struct java_threads *threads)
{
	java_frames_free(threads->frames);
	g_array_unref(threads->all);
	g_free(threads->lock_name);
	g_free(threads);
}

static s32 tid_of(struct jvm *jvm, u64 thread)
{
	return (s32)jvm_get(jvm, jvm_get(jvm, thread, os_thread_field(jvm)),
			    "OSThread::_thread_id");
}

/* The JVM makes a new list whenever a thread comes or goes. */
static void update_list(struct java_threads *threads)
{
	struct jvm *jvm = threads->jvm;
	u64 list = jvm_get(jvm, 0, "ThreadsSMRSupport::_java_thread_list");
	u64 length = jvm_get(jvm, list, "ThreadsList::_length");
	u64 first = jvm_get(jvm, list, "ThreadsList::_threads");

	if (list == threads->list.start && length == threads->list.size)
		return;
	threads->list = (struct java_range){ list, length };
	g_array_set_size(threads->all, 0);
	for (u64 i = 0; i < MIN(length, MAX_THREADS); i++) {
		struct thread thread = { .address = jvm_memory_word(jvm->memory,
								    first + i * sizeof(u64)) };

		thread.tid = tid_of(jvm, thread.address);
		thread.stack.size = jvm_get(jvm, thread.address, "JavaThread::_stack_size");
		thread.stack.start =
			jvm_get(jvm, thread.address, "JavaThread::_stack_base") - thread.stack.size;
		g_array_append_val(threads->all, thread);
	}
}

#define for_each_thread(thread, threads)                                                         \
	for (const struct thread *thread = (struct thread *)(threads)->all->data;                \
	     (thread) && (thread) < (struct thread *)(threads)->all->data + (threads)->all->len; \
	     (thread)++)

/* In a container the JVM has other numbers for its threads, but a stack is unmistakable. */
static const struct thread *find_thread(const struct java_threads *threads, u64 stack_pointer)
{
	for_each_thread(thread, threads)
	{
		if (java_range_holds(thread->stack, stack_pointer))
			return thread;
	}
	return NULL;
}

/* An owner is a JavaThread or a place on its stack; since JDK 24, a number of that thread's. */
static s32 find_owner(const struct java_threads *threads, u64 owner, bool is_of_monitor)
{
	const char *number = "JavaThread::_monitor_owner_id";
	bool is_number = is_of_monitor && jvm_has(threads->jvm, number);

	for_each_thread(thread, threads)
	{
		if (!owner)
			break;
		if (is_number ? jvm_get(threads->jvm, thread->address, number) == owner
			      : thread->address == owner || java_range_holds(thread->stack, owner))
			return thread->tid;
	}
	return 0;
}

static bool follow_field(struct java_heap *heap, const struct java_object *object, const char *name,
			 struct java_object *target)
{
	const struct java_field *field = java_class_field_named(object->class, name);

	return field &&
	       java_heap_read_object(
		       heap, java_heap_read_reference(heap, object->address + field->offset),
		       target);
}

static void describe_monitor(struct java_threads *threads, u64 monitor,
			     struct runtime_thread *answer)
{
	struct java_internal found;

	if (!java_read_monitor(threads->heap, monitor, &found))
		return;
	answer->stack.kind = WAIT_MONITOR;
	answer->stack.lock = threads->lock_name = found.name;
	answer->lock = monitor;
	answer->owner =
		find_owner(threads, jvm_get(threads->jvm, monitor, "ObjectMonitor::_owner"), true);
}

/* The locks of java.util.concurrent name themselves in the thread that they park. */
static void describe_blocker(struct java_threads *threads, const struct java_object *blocker,
			     struct runtime_thread *answer)
{
	const struct java_lock_class *lock = java_find_lock_class(blocker->class);
	const struct java_field *thread_address;
	struct java_object owner;

	answer->stack.kind = WAIT_CONDITION;
	if (!lock || lock->role == RUNTIME_MEETING)
		return;
	answer->stack.kind = lock->role == RUNTIME_LOCK ? WAIT_MUTEX : WAIT_READ_WRITE_LOCK;
	answer->stack.lock = lock->name;
	answer->lock = blocker->address;
	if (!follow_field(threads->heap, blocker, "exclusiveOwnerThread", &owner))
		return;
	thread_address = java_class_field_named(owner.class, "eetop");
	if (thread_address)
		answer->owner = find_owner(threads,
					   jvm_memory_word(threads->jvm->memory,
							   owner.address + thread_address->offset),
					   false);
}

static void describe_sleep(struct java_threads *threads, u64 thread, struct runtime_thread *answer)
{
	struct jvm *jvm = threads->jvm;
	u64 monitor = jvm_get(jvm, thread, "JavaThread::_current_pending_monitor");
	u64 handle =
		jvm_memory_word(jvm->memory, jvm_address(jvm, thread, "JavaThread::_threadObj"));
	struct java_object object, blocker;

	if (monitor)
		describe_monitor(threads, monitor, answer);
	else if (jvm_get(jvm, thread, "JavaThread::_current_waiting_monitor"))
		answer->stack.kind = WAIT_CONDITION;
	else if (java_heap_read_object(threads->heap, jvm_memory_word(jvm->memory, handle),
				       &object) &&
		 follow_field(threads->heap, &object, "parkBlocker", &blocker))
		describe_blocker(threads, &blocker, answer);
}

/* Where a thread left Java code, as it has noted for the collector. */
static struct java_frame last_java_frame(struct jvm *jvm, u64 thread)
{
	u64 anchor = jvm_address(jvm, thread, "JavaThread::_anchor");
	struct java_frame frame = {
		.pc = jvm_get(jvm, anchor, "JavaFrameAnchor::_last_Java_pc"),
		.sp = jvm_get(jvm, anchor, "JavaFrameAnchor::_last_Java_sp"),
		.fp = jvm_get(jvm, anchor, "JavaFrameAnchor::_last_Java_fp"),
	};

	frame.pc = frame.pc ?: jvm_memory_word(jvm->memory, frame.sp - sizeof(u64));
	return frame;
}

bool java_threads_describe(struct java_threads *threads, struct runtime_thread *answer)
{
	const struct cfi_frame *running = answer->frame;
	const struct thread *thread;
	u64 nr_collections;

	g_clear_pointer(&threads->lock_name, g_free);
	answer->stack = (struct attached_stack){ .kind = running ? WAIT_UNKNOWN : WAIT_IDLE,
						 .language = JAVA_LANGUAGE };
	if (!java_heap_at_rest(threads->heap, &nr_collections))
		return true;
	if (nr_collections != threads->nr_collections) {
		java_classes_doubt(threads->heap->classes);
		java_frames_forget(threads->frames);
	}
	threads->nr_collections = nr_collections;
	if (running) {
		java_frames_walk(threads->frames,
				 (struct java_frame){
					 running->pc, answer->stack_pointer,
					 running->registers[arch_host()->frame_pointer], running },
				 &answer->stack);
		return true;
	}
	update_list(threads);
	thread = find_thread(threads, answer->stack_pointer);
	if (thread) {
		describe_sleep(threads, thread->address, answer);
		java_frames_walk(threads->frames, last_java_frame(threads->jvm, thread->address),
				 &answer->stack);
	}
	for (u32 i = 0; answer->stack.kind == WAIT_CONDITION && i < answer->stack.nr_frames; i++) {
		if (!strcmp(answer->stack.frames[i].named.function, "java.lang.Thread.join"))
			answer->stack.kind = WAIT_IDLE;
	}
	return true;
}
