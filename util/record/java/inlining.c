/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/inlining.h"

#include "util/record/java/bytecodes.h"

#define MAX_NODES 1024
#define MAX_USES 65536

/*
 * The JVM lists an inlined method only if code can stop in it: at a call, a loop or a check. The
 * others are small, and do not nest deeply. The size is the default of -XX:FreqInlineSize.
 */
#define MAX_UNLISTED_SIZE 325
#define MAX_UNLISTED_DEPTH 6

/* The index of a bytecode that is not known. */
#define SOMEWHERE UINT32_MAX

/* A method that may be part of the code. */
struct node {
	const struct java_method *method;
	u32 depth;	    /* of the shortest chain of calls to it */
	u32 unlisted_depth; /* the unlisted methods at the end of that chain */
	GArray *callers;    /* struct bytecode_place */
};

struct bytecode_place {
	struct node *node;
	u32 index;
};

/* What a call of Unsafe, a VarHandle or a field updater does. It does not say to which field. */
struct raw_access {
	bool reads, writes, is_atomic;
	bool to_fields, to_elements;
	char letter; /* as in struct java_bytecode; 0 if unknown */
};

struct use {
	struct bytecode_place place;
	struct java_bytecode bytecode;
	struct raw_access raw; /* of a call */
};

struct java_inlining {
	struct jvm *jvm;
	struct java_classes *classes;
	struct java_methods *methods;
	GPtrArray *nodes;	   /* the compiled method first */
	GHashTable *by_method;	   /* struct java_method -> struct node */
	GPtrArray *listed_methods; /* struct java_method */
	GArray *listed_klasses;	   /* u64 */
	GArray *uses;		   /* struct use */
	size_t nr_calls;
	bool is_complete;
};

static GArray *new_places(void)
{
	return g_array_new(false, false, sizeof(struct bytecode_place));
}

static void free_node(void *node)
{
	g_array_unref(((struct node *)node)->callers);
	g_free(node);
}

static struct node *add_node(struct java_inlining *inlining, const struct java_method *method,
			     u32 depth, u32 unlisted_depth)
{
	struct node *node = g_new(struct node, 1);

	*node = (struct node){ method, depth, unlisted_depth, new_places() };
	g_ptr_array_add(inlining->nodes, node);
	g_hash_table_insert(inlining->by_method, (void *)method, node);
	return node;
}

static void add_callee(struct java_inlining *inlining, struct bytecode_place call, u64 address)
{
	const struct java_method *method = java_methods_find(inlining->methods, address);
	struct node *node = g_hash_table_lookup(inlining->by_method, method);

	if (!method)
		return;
	if (!node) {
		bool is_listed = g_ptr_array_find(inlining->listed_methods, method, NULL);

		if (!is_listed && (method->size > MAX_UNLISTED_SIZE ||
				   call.node->unlisted_depth == MAX_UNLISTED_DEPTH))
			return;
		node = add_node(inlining, method, call.node->depth + 1,
				is_listed ? 0 : call.node->unlisted_depth + 1);
	}
	g_array_append_val(node->callers, call);
	inlining->nr_calls++;
}

/* To inline a virtual call, the compiler checks for a class or relies on one, and lists it. */
static void add_callees(struct java_inlining *inlining, struct bytecode_place call,
			const struct java_bytecode *bytecode)
{
	u64 name = bytecode->name, descriptor = bytecode->descriptor;

	add_callee(inlining, call,
		   java_methods_resolve(inlining->methods, bytecode->klass, name, descriptor));
	if (bytecode->action != JAVA_VIRTUAL_CALL)
		return;
	for (guint i = 0; i < inlining->listed_klasses->len; i++) {
		u64 klass = g_array_index(inlining->listed_klasses, u64, i);

		add_callee(inlining, call,
			   java_methods_resolve(inlining->methods, klass, name, descriptor));
	}
	for (guint i = 0; i < inlining->listed_methods->len; i++) {
		const struct java_method *method = inlining->listed_methods->pdata[i];

		if (method->name_symbol == name && method->descriptor_symbol == descriptor)
			add_callee(inlining, call, method->address);
	}
}

static char letter_of_unsafe(const char *name)
{
	static const struct {
		const char *word;
		char letter;
	} types[] = { { "Long", 'J' }, { "Int", 'I' }, { "Object", 'L' }, { "Reference", 'L' } };

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		if (strstr(name, types[i].word))
			return types[i].letter;
	}
	return 0;
}

static bool is_raw_access(struct java_inlining *inlining, const struct java_bytecode *call,
			  struct raw_access *raw)
{
	const struct java_class *class = java_classes_find(inlining->classes, call->klass);
	g_autofree char *name = NULL, *descriptor = NULL;
	bool is_unsafe, is_handle;

	if (!class)
		return false;
	is_unsafe = !strcmp(class->name, "jdk/internal/misc/Unsafe") ||
		    !strcmp(class->name, "sun/misc/Unsafe");
	is_handle = !strcmp(class->name, "java/lang/invoke/VarHandle");
	if (!is_unsafe && !is_handle &&
	    !g_pattern_match_simple("java/util/concurrent/atomic/*FieldUpdater", class->name))
		return false;
	name = jvm_symbol(inlining->jvm, call->name) ?: g_strdup("");
	descriptor = jvm_symbol(inlining->jvm, call->descriptor) ?: g_strdup("");
	raw->is_atomic = strstr(name, "And");
	raw->reads = raw->is_atomic || g_str_has_prefix(name, "get");
	raw->writes = raw->is_atomic || g_str_has_prefix(name, "put") ||
		      g_str_has_prefix(name, "set") || !strcmp(name, "lazySet");
	raw->to_elements = is_unsafe || (is_handle && g_str_has_prefix(descriptor, "(["));
	raw->to_fields = is_unsafe || !raw->to_elements;
	raw->letter = is_unsafe ? letter_of_unsafe(name) : 0;
	return true;
}

static bool read_node(struct java_inlining *inlining, struct node *node)
{
	g_autoptr(GArray) bytecodes = java_bytecodes_read(inlining->jvm, node->method);
	struct use entry = { .place.node = node, .bytecode.action = JAVA_ENTER_MONITOR };

	if (node->method->is_synchronized)
		g_array_append_val(inlining->uses, entry);
	for (guint i = 0; bytecodes && i < bytecodes->len; i++) {
		struct use use = { .bytecode = g_array_index(bytecodes, struct java_bytecode, i) };
		bool is_call = use.bytecode.action == JAVA_CALL ||
			       use.bytecode.action == JAVA_VIRTUAL_CALL;

		use.place = (struct bytecode_place){ node, use.bytecode.index };
		if (is_call && !is_raw_access(inlining, &use.bytecode, &use.raw))
			add_callees(inlining, use.place, &use.bytecode);
		else
			g_array_append_val(inlining->uses, use);
		if (inlining->nodes->len > MAX_NODES ||
		    inlining->uses->len + inlining->nr_calls > MAX_USES ||
		    java_methods_exhausted(inlining->methods))
			return false;
	}
	return bytecodes;
}

static void read_lists(struct java_inlining *inlining, const struct java_code *code)
{
	g_autoptr(GArray) addresses = java_code_metadata(inlining->jvm, code);

	for (guint i = 0; i < addresses->len; i++) {
		u64 address = g_array_index(addresses, u64, i);
		const struct java_method *method;

		if (java_classes_find(inlining->classes, address))
			g_array_append_val(inlining->listed_klasses, address);
		else if ((method = java_methods_find(inlining->methods, address)))
			g_ptr_array_add(inlining->listed_methods, (void *)method);
	}
}

/* What a raw access expands to. Its call stands for all of that. */
static bool is_plumbing(const struct java_method *method)
{
	return g_str_has_prefix(method->class_name, "java/lang/invoke/") ||
	       g_str_has_suffix(method->class_name, "/misc/Unsafe") ||
	       g_pattern_match_simple("java/util/concurrent/atomic/*FieldUpdater*",
				      method->class_name);
}

static bool read_nodes(struct java_inlining *inlining)
{
	struct bytecode_place somewhere = { inlining->nodes->pdata[0], SOMEWHERE };
	guint next_listed = 0;

	for (guint i = 0; i < inlining->nodes->len; i++) {
		if (!read_node(inlining, inlining->nodes->pdata[i]))
			return false;
		/* No bytecode names what is called through a method handle. */
		while (i + 1 == inlining->nodes->len &&
		       next_listed < inlining->listed_methods->len) {
			const struct java_method *method =
				inlining->listed_methods->pdata[next_listed++];

			if (!g_hash_table_contains(inlining->by_method, method) &&
			    !is_plumbing(method))
				add_callee(inlining, somewhere, method->address);
		}
	}
	return true;
}

struct java_inlining *java_inlining_read(struct java_heap *heap, const struct java_code *code)
{
	struct java_inlining *inlining = g_new(struct java_inlining, 1);
	const struct java_method *root;

	*inlining = (struct java_inlining){
		.jvm = heap->jvm,
		.classes = heap->classes,
		.methods = java_methods_new(heap->jvm),
		.nodes = g_ptr_array_new_with_free_func(free_node),
		.by_method = g_hash_table_new(NULL, NULL),
		.listed_methods = g_ptr_array_new(),
		.listed_klasses = g_array_new(false, false, sizeof(u64)),
		.uses = g_array_new(false, false, sizeof(struct use)),
	};
	root = java_methods_find(inlining->methods, code->method);
	if (root) {
		add_node(inlining, root, 0, 0);
		read_lists(inlining, code);
		inlining->is_complete = read_nodes(inlining);
	}
	return inlining;
}

void java_inlining_free(struct java_inlining *inlining)
{
	g_array_unref(inlining->uses);
	g_array_unref(inlining->listed_klasses);
	g_ptr_array_unref(inlining->listed_methods);
	g_hash_table_unref(inlining->by_method);
	g_ptr_array_unref(inlining->nodes);
	java_methods_free(inlining->methods);
	g_free(inlining);
}

static char letter_of(const struct java_access *access)
{
	const char *descriptor =
		access->field ? access->field->descriptor : access->class->name + 1;

	if (*descriptor == '[')
		return 'L';
	return (char)(*descriptor == 'Z' ? 'B' : *descriptor);
}

static bool names_field(struct java_inlining *inlining, const struct java_bytecode *bytecode,
			const struct java_field *field)
{
	g_autofree char *name = jvm_symbol(inlining->jvm, bytecode->name);

	return !g_strcmp0(name, field->name) &&
	       java_class_field_named(java_classes_find(inlining->classes, bytecode->klass),
				      name) == field;
}

static bool is_direct_match(struct java_inlining *inlining, const struct java_bytecode *bytecode,
			    const struct java_access *access)
{
	if (access->target == JAVA_TO_MONITOR)
		return bytecode->action == JAVA_ENTER_MONITOR;
	if (access->is_atomic)
		return false;
	if (access->target == JAVA_TO_ELEMENT)
		return bytecode->action == (access->writes ? JAVA_PUT_ELEMENT : JAVA_GET_ELEMENT) &&
		       bytecode->letter == letter_of(access);
	return bytecode->action == (access->writes ? JAVA_PUT_FIELD : JAVA_GET_FIELD) &&
	       names_field(inlining, bytecode, access->field);
}

static bool is_raw_match(const struct raw_access *raw, const struct java_access *access)
{
	if (access->target == JAVA_TO_MONITOR ||
	    !(access->target == JAVA_TO_FIELD ? raw->to_fields : raw->to_elements) ||
	    (raw->letter && raw->letter != letter_of(access)))
		return false;
	return access->writes ? raw->writes && raw->is_atomic == access->is_atomic : raw->reads;
}

/*
 * A class hands out no handle on its fields but to itself, its heirs and the classes nested with
 * it.
 */
static bool is_related(const struct java_method *method, const struct java_class *class)
{
	size_t length = strcspn(method->class_name, "$");

	for (; class; class = class->super) {
		if (strcspn(class->name, "$") == length &&
		    !strncmp(class->name, method->class_name, length))
			return true;
	}
	return false;
}

static GArray *find_candidates(struct java_inlining *inlining, const struct java_access *access)
{
	g_autoptr(GArray) likely = new_places();
	g_autoptr(GArray) others = new_places();

	for (guint i = 0; i < inlining->uses->len; i++) {
		const struct use *use = &g_array_index(inlining->uses, struct use, i);

		if (is_direct_match(inlining, &use->bytecode, access))
			g_array_append_val(likely, use->place);
		else if (is_raw_match(&use->raw, access))
			g_array_append_val(
				!access->field || is_related(use->place.node->method, access->class)
					? likely
					: others,
				use->place);
	}
	return g_array_ref(likely->len ? likely : others);
}

static u32 line_of(const struct jvm *jvm, struct bytecode_place place)
{
	if (place.index == SOMEWHERE)
		return java_method_only_line(jvm, place.node->method);
	return java_position_line(jvm, (struct java_position){ place.node->method, place.index });
}

/* False unless all @places are in one method. */
static bool find_common_frame(const struct jvm *jvm, const GArray *places,
			      struct runtime_frame *frame)
{
	struct bytecode_place first = g_array_index(places, struct bytecode_place, 0);

	*frame = (struct runtime_frame){ first.node->method->function, first.node->method->path,
					 line_of(jvm, first) };
	for (guint i = 1; i < places->len; i++) {
		struct bytecode_place place = g_array_index(places, struct bytecode_place, i);

		if (place.node != first.node)
			return false;
		if (frame->line && line_of(jvm, place) != frame->line)
			frame->line = 0;
	}
	return true;
}

/* Puts its callers for the deepest method among @places. False if that is the compiled one. */
static bool step_outward(GArray *places, GHashTable *passed)
{
	struct node *deepest = g_array_index(places, struct bytecode_place, 0).node;
	guint kept = 0;

	for (guint i = 1; i < places->len; i++) {
		struct node *node = g_array_index(places, struct bytecode_place, i).node;

		if (node->depth > deepest->depth)
			deepest = node;
	}
	if (!deepest->depth)
		return false;
	g_hash_table_add(passed, deepest);
	g_array_append_vals(places, deepest->callers->data, deepest->callers->len);
	/* The callers of a method that was passed before are among the places already. */
	for (guint i = 0; i < places->len; i++) {
		struct bytecode_place place = g_array_index(places, struct bytecode_place, i);

		if (!g_hash_table_contains(passed, place.node))
			g_array_index(places, struct bytecode_place, kept++) = place;
	}
	g_array_set_size(places, kept);
	return true;
}

u32 java_inlining_trace(struct java_inlining *inlining, const struct java_access *access,
			struct runtime_frame *frames)
{
	g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) places = inlining->is_complete ? find_candidates(inlining, access) : NULL;
	u32 count = 0;

	while (places && places->len && count < RUNTIME_MAX_FRAMES) {
		count += find_common_frame(inlining->jvm, places, &frames[count]);
		if (!step_outward(places, passed))
			return count;
	}
	return 0;
}
