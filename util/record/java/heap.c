/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/heap.h"

#define HEAP_WORD 8
#define LENGTH_SIZE sizeof(s32) /* of an array */

static const char *const collector_options[NR_JAVA_COLLECTORS] = {
	[JAVA_SERIAL] = "UseSerialGC",
	[JAVA_PARALLEL] = "UseParallelGC",
	[JAVA_G1] = "UseG1GC",
};

static struct java_range read_mem_region(struct jvm *jvm, u64 region)
{
	return (struct java_range){ jvm_get(jvm, region, "MemRegion::_start"),
				    jvm_get(jvm, region, "MemRegion::_word_size") * HEAP_WORD };
}

static struct java_range read_card_table(struct jvm *jvm)
{
	u64 table = jvm_get(jvm, jvm_get(jvm, 0, "BarrierSet::_barrier_set"),
			    "CardTableBarrierSet::_card_table");

	return (struct java_range){ jvm_get(jvm, table, "CardTable::_byte_map"),
				    jvm_get(jvm, table, "CardTable::_byte_map_size") };
}

static u64 read_either(struct jvm *jvm, u64 object, const char *field, const char *other)
{
	return jvm_get(jvm, object, jvm_either(jvm, field, other));
}

static void read_compression(struct java_heap *heap)
{
	struct jvm *jvm = heap->jvm;

	heap->references = (struct java_compression){
		jvm_option(jvm, "UseCompressedOops", sizeof(bool)),
		read_either(jvm, 0, "CompressedOops::_base", "CompressedOops::_narrow_oop._base"),
		read_either(jvm, 0, "CompressedOops::_shift",
			    "CompressedOops::_narrow_oop._shift") %
			32,
	};
	heap->class_pointers = (struct java_compression){
		jvm_option(jvm, "UseCompressedClassPointers", sizeof(bool)),
		read_either(jvm, 0, "CompressedKlassPointers::_base",
			    "CompressedKlassPointers::_narrow_klass._base"),
		read_either(jvm, 0, "CompressedKlassPointers::_shift",
			    "CompressedKlassPointers::_narrow_klass._shift") %
			32,
	};
}

static const char *class_field(const struct java_heap *heap)
{
	return heap->class_pointers.used ? "oopDesc::_metadata._compressed_klass"
					 : "oopDesc::_metadata._klass";
}

struct java_heap *java_heap_open(struct jvm *jvm, GError **error)
{
	struct java_heap heap = { .jvm = jvm,
				  .address = jvm_get(jvm, 0, "Universe::_collectedHeap") };

	while (!jvm_option(jvm, collector_options[heap.collector], sizeof(bool))) {
		if (++heap.collector == NR_JAVA_COLLECTORS) {
			fail(error,
			     "its collector is not Serial, Parallel or G1, so its data has no names; run it with -XX:+UseG1GC");
			return NULL;
		}
	}
	heap.reserved =
		read_mem_region(jvm, jvm_address(jvm, heap.address, "CollectedHeap::_reserved"));
	heap.card_table = read_card_table(jvm);
	heap.alignment = jvm_option(jvm, "ObjectAlignmentInBytes", sizeof(u32));
	heap.alignment = MAX(heap.alignment, HEAP_WORD);
	read_compression(&heap);
	heap.compact_headers = jvm_option(jvm, "UseCompactObjectHeaders", sizeof(bool));
	heap.has_monitor_table = jvm_option(jvm, "UseObjectMonitorTable", sizeof(bool));
	heap.mark_size = jvm_field_size(jvm, "oopDesc::_mark");
	heap.header_size = heap.compact_headers ? heap.mark_size
						: jvm_offset(jvm, class_field(&heap)) +
							  jvm_field_size(jvm, class_field(&heap));
	heap.classes = java_classes_new(jvm, heap.references.used ? sizeof(u32) : sizeof(u64));
	return g_memdup2(&heap, sizeof(heap));
}

void java_heap_free(struct java_heap *heap)
{
	java_classes_free(heap->classes);
	g_free(heap);
}

bool java_heap_at_rest(struct java_heap *heap, u64 *nr_collections)
{
	struct jvm *jvm = heap->jvm;
	const char *flag =
		jvm_either(jvm, "CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active");
	u8 is_active;

	/*
	 * A collection sets the flag and then counts itself, so they are read the other way round.
	 */
	jvm_memory_forget(jvm->memory);
	*nr_collections = jvm_get(jvm, heap->address, "CollectedHeap::_total_collections");
	jvm_memory_forget(jvm->memory);
	return jvm_memory_read(jvm->memory, jvm_address(jvm, heap->address, flag), &is_active,
			       sizeof(is_active)) &&
	       !is_active;
}

static bool is_in_old_region(struct java_heap *heap, u64 address)
{
	/* JDK 23 put G1 before these names. */
	static const struct {
		const char *regions, *type, *tag, *old, *humongous;
	} spellings[] = {
		{ "HeapRegionManager::_regions", "HeapRegion::_type", "HeapRegionType::_tag",
		  "HeapRegionType::OldMask", "HeapRegionType::HumongousMask" },
		{ "G1HeapRegionManager::_regions", "G1HeapRegion::_type", "G1HeapRegionType::_tag",
		  "G1HeapRegionType::OldMask", "G1HeapRegionType::HumongousMask" },
	};
	struct jvm *jvm = heap->jvm;
	const typeof(*spellings) *names = &spellings[jvm_has(jvm, spellings[1].regions)];
	u64 table = jvm_address(jvm, jvm_address(jvm, heap->address, "G1CollectedHeap::_hrm"),
				names->regions);
	u64 index = address >> jvm_get(jvm, table, "G1HeapRegionTable::_shift_by") % 64;
	u64 region = jvm_memory_word(jvm->memory,
				     jvm_get(jvm, table, "G1HeapRegionTable::_biased_base") +
					     index * sizeof(u64));

	return jvm_get(jvm, jvm_address(jvm, region, names->type), names->tag) &
	       (jvm_constant(jvm, names->old) | jvm_constant(jvm, names->humongous));
}

bool java_heap_is_old(struct java_heap *heap, u64 address)
{
	struct jvm *jvm = heap->jvm;
	u64 old;

	if (heap->collector == JAVA_G1)
		return is_in_old_region(heap, address);
	if (heap->collector == JAVA_SERIAL) {
		old = read_either(jvm, heap->address, "SerialHeap::_old_gen",
				  "GenCollectedHeap::_old_gen");
		return java_range_holds(
			read_mem_region(jvm, jvm_address(jvm, old, "Generation::_reserved")),
			address);
	}
	old = jvm_get(jvm, jvm_get(jvm, 0, "ParallelScavengeHeap::_old_gen"),
		      "PSOldGen::_virtual_space");
	return address >= jvm_get(jvm, old, "PSVirtualSpace::_reserved_low_addr") &&
	       address < jvm_get(jvm, old, "PSVirtualSpace::_reserved_high_addr");
}

static u64 expand(const struct java_compression *compression, u64 pointer)
{
	return compression->used ? compression->base + (pointer << compression->shift) : pointer;
}

u64 java_heap_read_reference(struct java_heap *heap, u64 address)
{
	u64 pointer = jvm_memory_number(heap->jvm->memory, address,
					heap->references.used ? sizeof(u32) : sizeof(u64));

	return pointer ? expand(&heap->references, pointer) : 0;
}

static u64 read_klass(struct java_heap *heap, u64 address, u64 mark)
{
	struct jvm *jvm = heap->jvm;
	u64 pointer = heap->compact_headers
			      ? mark >> jvm_constant(jvm, "markWord::klass_shift") % 64
			      : jvm_get(jvm, address, class_field(heap));

	return pointer ? expand(&heap->class_pointers, pointer) : 0;
}

/* The bits of an unlocked mark word that have no use are 0. */
static bool is_sound_mark(struct java_heap *heap, u64 mark, u64 state)
{
	struct jvm *jvm = heap->jvm;
	u64 used = jvm_constant(jvm, "markWord::lock_mask_in_place") |
		   jvm_constant(jvm, "markWord::age_mask_in_place") |
		   jvm_constant(jvm, "markWord::hash_mask_in_place");
	const char *biased = "markWord::biased_lock_bit_in_place";

	/* What a collector leaves of an object that it has moved. */
	if (state == jvm_constant(jvm, "markWord::marked_value"))
		return false;
	if (heap->compact_headers)
		return !(mark & ~used & (BIT(jvm_constant(jvm, "markWord::klass_shift") % 64) - 1));
	return state != jvm_constant(jvm, "markWord::unlocked_value") || !(mark & ~used) ||
	       (jvm_has(jvm, biased) && mark & jvm_constant(jvm, biased));
}

static u64 read_size(struct java_heap *heap, struct java_object *object)
{
	const struct java_class *class = object->class;
	struct jvm *jvm = heap->jvm;

	if (class->element_size)
		return class->size +
		       class->element_size * jvm_memory_number(jvm->memory,
							       object->address + heap->header_size,
							       LENGTH_SIZE);
	if (strcmp(class->name, "java/lang/Class") != 0)
		return class->size;
	object->statics =
		java_classes_find(heap->classes, java_mirrored_klass(jvm, object->address));
	return HEAP_WORD *
	       jvm_memory_number(jvm->memory,
				 object->address +
					 jvm_get(jvm, 0, "java_lang_Class::_oop_size_offset"),
				 sizeof(u32));
}

bool java_heap_read_object(struct java_heap *heap, u64 address, struct java_object *object)
{
	struct jvm *jvm = heap->jvm;
	u64 mark, state;

	if (!java_range_holds(heap->reserved, address) || address % heap->alignment)
		return false;
	mark = jvm_get(jvm, address, "oopDesc::_mark");
	state = mark & jvm_constant(jvm, "markWord::lock_mask_in_place");
	if (!is_sound_mark(heap, mark, state))
		return false;
	*object = (struct java_object){
		.address = address,
		.class = java_classes_find(heap->classes, read_klass(heap, address, mark)),
		.is_locked = state != jvm_constant(jvm, "markWord::unlocked_value"),
	};
	if (!object->class)
		return false;
	if (state == jvm_constant(jvm, "markWord::monitor_value"))
		object->monitor = mark - state;
	object->size = read_size(heap, object);
	return object->size && java_range_holds(heap->reserved, address + object->size - 1);
}

const struct java_field *java_object_field_at(const struct java_object *object, u64 offset)
{
	return java_class_field_at(object->statics, true, offset)
		       ?: java_class_field_at(object->class, false, offset);
}

bool java_heap_expects(const struct java_heap *heap, const struct java_object *object, u64 offset,
		       u32 size)
{
	const struct java_class *class = object->class;
	const struct java_field *field;

	if (offset + size > object->size)
		return false;
	if (offset + size <= heap->header_size + (class->element_size ? LENGTH_SIZE : 0))
		return true;
	if (class->element_size)
		return offset >= class->size && (offset - class->size) % class->element_size == 0;
	field = java_object_field_at(object, offset);
	return field && offset + size <= field->offset + field->size;
}

bool java_heap_find_object(struct java_heap *heap, u64 address, u32 size, const u64 *pointers,
			   size_t nr_pointers, struct java_object *object)
{
	bool found = false;

	for (size_t i = 0; i < 2 * nr_pointers; i++) {
		u64 start =
			i % 2 ? expand(&heap->references, (u32)pointers[i / 2]) : pointers[i / 2];
		struct java_object other;

		if (start > address || !java_range_holds(heap->reserved, start) ||
		    (found && start == object->address) ||
		    !java_heap_read_object(heap, start, &other) || address - start >= other.size)
			continue;
		if (found)
			return false;
		*object = other;
		found = true;
	}
	return found && java_heap_expects(heap, object, address - object->address, size);
}
