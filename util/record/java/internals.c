/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/internals.h"

#include "util/record/java/layouts.h"
#include "util/record/java/methods.h"
#include "util/record/java/names.h"

#define MAX_PROFILE_SIZE (1 << 20)

bool java_read_monitor(struct java_heap *heap, u64 monitor, struct java_internal *found)
{
	struct jvm *jvm = heap->jvm;
	u64 handle = jvm_get(jvm, monitor, "ObjectMonitor::_object");
	struct java_object object;

	/* With a table of monitors, a mark word says only that there is one. */
	if (!java_heap_read_object(heap, jvm_memory_word(jvm->memory, handle), &object) ||
	    !object.monitor || (!heap->has_monitor_table && object.monitor != monitor))
		return false;
	*found = (struct java_internal){ { monitor, jvm_type_size(jvm, "ObjectMonitor") },
					 RUNTIME_MONITOR,
					 java_monitor_name(&object) };
	return true;
}

static bool name_profile(struct jvm *jvm, u64 address, struct java_range range,
			 struct java_internal *found)
{
	AUTO(java_methods_free) struct java_methods *methods = java_methods_new(jvm);
	const struct java_method *method = java_methods_find(methods, address);

	if (method)
		*found = (struct java_internal){ range, RUNTIME_PROFILE,
						 g_strconcat("JIT counters of ", method->function,
							     NULL) };
	return method;
}

static bool read_method_data(struct jvm *jvm, u64 start, u64 address, struct java_internal *found)
{
	struct java_range range = { start, jvm_get(jvm, start, "MethodData::_size") };
	u64 method = jvm_get(jvm, start, "MethodData::_method");

	return range.size <= MAX_PROFILE_SIZE && java_range_holds(range, address) &&
	       jvm_get(jvm, method, "Method::_method_data") == start &&
	       name_profile(jvm, method, range, found);
}

static bool read_method_counters(struct jvm *jvm, u64 method, u64 address,
				 struct java_internal *found)
{
	struct java_range range = { jvm_get(jvm, method, "Method::_method_counters"),
				    jvm_type_size(jvm, "MethodCounters") };

	return java_range_holds(range, address) && name_profile(jvm, method, range, found);
}

/* Before JDK 23, each check of an object against another interface than the last writes this. */
static bool read_type_cache(struct java_heap *heap, u64 address, struct java_internal *found)
{
	const char *cache = "Klass::_secondary_super_cache";
	const struct java_class *class =
		java_classes_find(heap->classes, address - jvm_offset(heap->jvm, cache));
	g_autofree char *name = class ? java_simple_name(class->name) : NULL;

	if (class)
		*found = (struct java_internal){ { address, jvm_field_size(heap->jvm, cache) },
						 RUNTIME_TYPE_CACHE,
						 g_strconcat("type check cache of ", name, NULL) };
	return class;
}

bool java_find_internal(struct java_heap *heap, u64 address, const u64 *pointers,
			size_t nr_pointers, u64 method, struct java_internal *found)
{
	struct jvm *jvm = heap->jvm;
	u64 monitor_size = jvm_type_size(jvm, "ObjectMonitor");

	for (size_t i = 0; i < nr_pointers; i++) {
		/* Compiled code leaves the mark word's tag on the pointer to a monitor. */
		u64 start = pointers[i] & ~(u64)(sizeof(u64) - 1), distance = address - start;

		if ((distance < monitor_size && java_read_monitor(heap, start, found)) ||
		    (distance < MAX_PROFILE_SIZE && read_method_data(jvm, start, address, found)))
			return true;
	}
	return read_method_counters(jvm, method, address, found) ||
	       read_type_cache(heap, address, found);
}
