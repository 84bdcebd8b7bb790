/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/layouts.h"

#include "util/record/java/names.h"

#define CONCURRENT "java/util/concurrent/"

struct java_layouts {
	struct java_heap *heap;
	struct runtime_log *log;
	GHashTable *of_classes[2][2]; /* [is a mirror][is locked]: struct java_class -> id */
	GHashTable *of_internals;     /* "size name" -> id */
};

/* A type in the making. */
struct draft {
	GArray *members; /* struct runtime_member */
	GStringChunk *names;
};

/*
 * Most of the JDK's locks keep their state in an object of a nested class. Programmers know only
 * the outer one, so all of that object's fields go by its name.
 */
static const struct java_lock_class lock_classes[] = {
	{ CONCURRENT "locks/ReentrantLock$*Sync", "ReentrantLock", RUNTIME_LOCK },
	{ CONCURRENT "locks/ReentrantReadWriteLock$*Sync", "ReentrantReadWriteLock",
	  RUNTIME_READ_WRITE_LOCK },
	{ CONCURRENT "locks/StampedLock", "StampedLock", RUNTIME_READ_WRITE_LOCK },
	{ CONCURRENT "locks/*$ConditionObject", "Condition", RUNTIME_MEETING },
	{ CONCURRENT "Semaphore$*Sync", "Semaphore", RUNTIME_MEETING },
	{ CONCURRENT "CountDownLatch$Sync", "CountDownLatch", RUNTIME_MEETING },
};

struct java_layouts *java_layouts_new(struct java_heap *heap, struct runtime_log *log)
{
	struct java_layouts *layouts = g_new(struct java_layouts, 1);

	layouts->heap = heap;
	layouts->log = log;
	for (int i = 0; i < 4; i++)
		layouts->of_classes[i / 2][i % 2] = g_hash_table_new(NULL, NULL);
	layouts->of_internals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return layouts;
}

void java_layouts_free(struct java_layouts *layouts)
{
	for (int i = 0; i < 4; i++)
		g_hash_table_unref(layouts->of_classes[i / 2][i % 2]);
	g_hash_table_unref(layouts->of_internals);
	g_free(layouts);
}

static char *name_object(const struct java_object *object)
{
	g_autofree char *name = java_simple_name((object->statics ?: object->class)->name);

	return g_strconcat(name, object->statics ? ".class" : "", NULL);
}

char *java_monitor_name(const struct java_object *object)
{
	g_autofree char *name = name_object(object);

	return g_strconcat("monitor of ", name, NULL);
}

/* Takes @text over. */
static const char *keep(struct draft *draft, char *text)
{
	const char *kept = g_string_chunk_insert(draft->names, text);

	g_free(text);
	return kept;
}

static void add(struct draft *draft, struct runtime_member member)
{
	if (member.size)
		g_array_append_val(draft->members, member);
}

static void add_header(struct draft *draft, const struct java_heap *heap,
		       const struct java_object *object, const char *name)
{
	u32 lock_size = object->is_locked ? heap->mark_size : 0;

	add(draft, (struct runtime_member){ keep(draft, java_monitor_name(object)), "", 0,
					    lock_size, RUNTIME_MONITOR, true });
	add(draft, (struct runtime_member){ keep(draft, g_strconcat("header of ", name, NULL)), "",
					    lock_size, heap->header_size - lock_size,
					    RUNTIME_HEADER, true });
}

static void add_elements(struct draft *draft, const struct java_heap *heap,
			 const struct java_class *class, const char *name)
{
	add(draft, (struct runtime_member){ keep(draft, g_strconcat(name, ".length", NULL)), "int",
					    heap->header_size, sizeof(s32), RUNTIME_HEADER, true });
	add(draft,
	    (struct runtime_member){ name, keep(draft, java_type_name(class->name + 1)),
				     class->size, class->element_size, RUNTIME_ELEMENT, false });
}

static enum runtime_role role_of(const struct java_field *field)
{
	if (field->is_static)
		return RUNTIME_STATIC;
	if (g_pattern_match_simple(CONCURRENT "locks/Abstract*Synchronizer", field->holder->name))
		return RUNTIME_LOCK;
	return g_str_has_prefix(field->holder->name, CONCURRENT "atomic/Atomic") &&
			       !strcmp(field->name, "value")
		       ? RUNTIME_ATOMIC
		       : RUNTIME_FIELD;
}

static void add_fields(struct draft *draft, const struct java_class *class, bool statics)
{
	g_autofree char *holder = java_simple_name(class->name);

	for (guint i = 0; i < class->fields->len; i++) {
		const struct java_field *field =
			&g_array_index(class->fields, struct java_field, i);

		if (field->is_static == statics)
			add(draft,
			    (struct runtime_member){
				    keep(draft, g_strconcat(holder, ".", field->name, NULL)),
				    keep(draft, java_type_name(field->descriptor)), field->offset,
				    field->size, role_of(field), java_is_library(class->name) });
	}
}

const struct java_lock_class *java_find_lock_class(const struct java_class *class)
{
	for (size_t i = 0; i < G_N_ELEMENTS(lock_classes); i++) {
		if (g_pattern_match_simple(lock_classes[i].pattern, class->name))
			return &lock_classes[i];
	}
	return NULL;
}

static void add_members(struct draft *draft, const struct java_heap *heap,
			const struct java_object *object, const char *name)
{
	const struct java_class *class = object->class;
	const struct java_lock_class *lock = java_find_lock_class(class);

	if (lock) {
		add(draft, (struct runtime_member){ lock->name, lock->name, 0, class->size,
						    lock->role, true });
		return;
	}
	add_header(draft, heap, object, name);
	if (class->element_size)
		add_elements(draft, heap, class, name);
	for (; class; class = class->super)
		add_fields(draft, class, false);
	if (object->statics)
		add_fields(draft, object->statics, true);
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(((const struct runtime_member *)a)->offset,
		       ((const struct runtime_member *)b)->offset);
}

static u32 log_object_type(struct java_layouts *layouts, const struct java_object *object)
{
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct runtime_member));
	g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
	g_autofree char *name = name_object(object);
	struct runtime_type type = { .id = runtime_log_new_id(layouts->log),
				     .language = JAVA_LANGUAGE,
				     .name = name,
				     .size = object->statics ? object->size : object->class->size };

	add_members(&(struct draft){ members, names }, layouts->heap, object, name);
	g_array_sort(members, compare_offsets);
	type.members = (struct runtime_member *)members->data;
	type.nr_members = members->len;
	runtime_log_type(layouts->log, &type);
	return type.id;
}

u32 java_layouts_object(struct java_layouts *layouts, const struct java_object *object)
{
	GHashTable *ids = layouts->of_classes[object->statics != NULL][object->is_locked];
	void *class = (void *)(object->statics ?: object->class);

	if (!g_hash_table_contains(ids, class))
		g_hash_table_insert(ids, class, GUINT_TO_POINTER(log_object_type(layouts, object)));
	return GPOINTER_TO_UINT(g_hash_table_lookup(ids, class));
}

u32 java_layouts_internal(struct java_layouts *layouts, const char *name, u32 size,
			  enum runtime_role role)
{
	g_autofree char *key = g_strdup_printf("%u %s", size, name);
	struct runtime_member whole = { name, "", 0, size, role, true };
	u32 id = GPOINTER_TO_UINT(g_hash_table_lookup(layouts->of_internals, key));

	if (!id) {
		id = runtime_log_new_id(layouts->log);
		runtime_log_type(layouts->log, &(struct runtime_type){ id, JAVA_LANGUAGE, name,
								       size, &whole, 1, role });
		g_hash_table_insert(layouts->of_internals, g_steal_pointer(&key),
				    GUINT_TO_POINTER(id));
	}
	return id;
}
