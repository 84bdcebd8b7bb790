/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/routines.h"

#include "util/record/java/names.h"

/* Between collections the JVM takes far longer than this to free running code and use its place. */
#define RECHECK_INTERVAL (50 * MILLISECOND)
/* The samples of different CPUs may come out of order by this much. */
#define DISORDER MILLISECOND

#define MAX_LOGGED_BYTES (256 << 20)
#define MAX_DECODED_INSTRUCTIONS 500000
#define MAX_SITES 50000
#define MAX_INLININGS 16

struct java_routines {
	struct jvm *jvm;
	struct runtime_log *log;
	struct java_code_cache *cache;
	bool notes_all_places; /* -XX:+DebugNonSafepoints */
	GTree *by_address;     /* none overlap */
	GPtrArray *replaced;   /* the caller may still hold them */
	u64 round;	       /* counts the calls of java_routines_tidy() */
	size_t logged_bytes, nr_instructions, nr_sites, nr_inlinings;
};

static void free_site(void *site)
{
	if (site)
		sample_site_free(site);
}

static void forget_decoding(struct java_routine *routine)
{
	g_hash_table_remove_all(routine->sites);
	g_clear_pointer(&routine->function, decoded_function_free);
}

static void free_routine(void *item)
{
	struct java_routine *routine = item;

	forget_decoding(routine);
	g_clear_pointer(&routine->inlining, java_inlining_free);
	g_hash_table_unref(routine->sites);
	g_hash_table_unref(routine->sourced);
	g_free(routine->name);
	g_free(routine->brief);
	g_free(routine->bytes);
	g_free(routine);
}

static int compare_addresses(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

struct java_routines *java_routines_new(struct jvm *jvm, struct runtime_log *log)
{
	struct java_routines *routines = g_new(struct java_routines, 1);

	*routines = (struct java_routines){
		.jvm = jvm,
		.log = log,
		.cache = java_code_cache_open(jvm),
		.notes_all_places = jvm_option(jvm, "DebugNonSafepoints", sizeof(bool)),
		.by_address = g_tree_new_full(compare_addresses, NULL, NULL, free_routine),
		.replaced = g_ptr_array_new_with_free_func(free_routine),
	};
	return routines;
}

void java_routines_free(struct java_routines *routines)
{
	g_ptr_array_unref(routines->replaced);
	g_tree_unref(routines->by_address);
	java_code_cache_free(routines->cache);
	g_free(routines);
}

void java_routines_tidy(struct java_routines *routines)
{
	bool decodings = routines->nr_instructions > MAX_DECODED_INSTRUCTIONS ||
			 routines->nr_sites > MAX_SITES;

	routines->round++;
	g_ptr_array_set_size(routines->replaced, 0);
	if (!decodings && routines->nr_inlinings <= MAX_INLININGS)
		return;
	for (GTreeNode *node = g_tree_node_first(routines->by_address); node;
	     node = g_tree_node_next(node)) {
		struct java_routine *routine = g_tree_node_value(node);

		g_clear_pointer(&routine->inlining, java_inlining_free);
		if (decodings)
			forget_decoding(routine);
	}
	routines->nr_inlinings = 0;
	if (decodings)
		routines->nr_instructions = routines->nr_sites = 0;
}

/* The last one that overlaps @range, or NULL. */
static struct java_routine *find_overlap(struct java_routines *routines, struct java_range range)
{
	u64 last = range.start + range.size - 1;
	GTreeNode *node = g_tree_upper_bound(routines->by_address, &last);
	struct java_routine *routine;

	node = node ? g_tree_node_previous(node) : g_tree_node_last(routines->by_address);
	routine = node ? g_tree_node_value(node) : NULL;
	return routine && routine->code.instructions.start + routine->code.instructions.size >
				       range.start
		       ? routine
		       : NULL;
}

static void log_source(struct java_routines *routines, const struct java_routine *routine,
		       struct java_range range, const struct runtime_frame *frames, u32 count)
{
	runtime_log_source(routines->log,
			   &(struct runtime_source){ routine->id,
						     range.start - routine->code.instructions.start,
						     range.size, frames, count });
}

/* A method that is all on one line gives that line to all of its code. */
static bool name_method(struct java_routines *routines, struct java_routine *routine)
{
	AUTO(java_methods_free) struct java_methods *methods = java_methods_new(routines->jvm);
	const struct java_method *method = java_methods_find(methods, routine->code.method);
	g_autofree char *parameters = NULL;
	struct runtime_frame frame;

	if (!method)
		return false;
	parameters = java_parameters(method->descriptor);
	routine->brief = g_strdup(method->function);
	routine->name = g_strdup_printf("%s(%s)", method->function, parameters);
	frame = (struct runtime_frame){ method->function, method->path,
					java_method_only_line(routines->jvm, method) };
	if (frame.line)
		log_source(routines, routine, routine->code.instructions, &frame, 1);
	return true;
}

static bool name_routine(struct java_routines *routines, struct java_routine *routine)
{
	g_autofree char *stub = NULL;

	if (routine->code.kind == JAVA_COMPILED)
		return name_method(routines, routine);
	if (routine->code.kind == JAVA_STUB)
		stub = java_code_stub_name(routines->jvm, &routine->code);
	routine->name =
		stub ? g_strdup_printf("[Java stub: %s]", stub) : g_strdup("[Java interpreter]");
	routine->brief = g_strdup(routine->name);
	return true;
}

static struct java_routine *add_routine(struct java_routines *routines,
					const struct java_code *code)
{
	struct java_routine *routine = g_new0(struct java_routine, 1), *other;

	routine->code = *code;
	routine->id = runtime_log_new_id(routines->log);
	routine->sites = g_hash_table_new_full(NULL, NULL, NULL, free_site);
	routine->sourced = g_hash_table_new(NULL, NULL);
	if (!name_routine(routines, routine)) {
		free_routine(routine);
		return NULL;
	}
	while ((other = find_overlap(routines, code->instructions))) {
		g_tree_steal(routines->by_address, &other->code.instructions.start);
		g_ptr_array_add(routines->replaced, other);
	}
	g_tree_insert(routines->by_address, &routine->code.instructions.start, routine);
	return routine;
}

static bool is_same_code(const struct java_code *a, const struct java_code *b)
{
	return a->instructions.start == b->instructions.start &&
	       a->instructions.size == b->instructions.size && a->identity == b->identity &&
	       a->method == b->method;
}

/* The JVM patches code: with the addresses of objects that have moved, for one. */
static bool update_bytes(struct java_routines *routines, struct java_routine *routine, u64 time)
{
	struct java_range range = routine->code.instructions;
	g_autofree u8 *bytes = jvm_memory_copy(routines->jvm->memory, range.start, range.size,
					       RUNTIME_MAX_CODE_SIZE);

	if (!bytes || (routine->bytes && !memcmp(bytes, routine->bytes, range.size)))
		return bytes;
	forget_decoding(routine);
	g_free(routine->bytes);
	routine->bytes = g_steal_pointer(&bytes);
	runtime_log_code(routines->log, time - MIN(time, DISORDER),
			 &(struct runtime_code){ routine->id, range.start, routine->bytes,
						 range.size, routine->name, routine->brief });
	routines->logged_bytes += range.size;
	if (routines->logged_bytes > MAX_LOGGED_BYTES)
		routines->log->note(
			routines->log,
			"its sampled code came to 256 MB, and later code has no names; record for a shorter time");
	return true;
}

/* Past the limit, new code still has to end the names of the code whose place it takes. */
static void withdraw(struct java_routines *routines, struct java_routine *routine, u64 time)
{
	struct java_range range = routine->code.instructions;

	runtime_log_no_code(routines->log, time - MIN(time, DISORDER), range.start, range.size);
	g_tree_steal(routines->by_address, &range.start);
	g_ptr_array_add(routines->replaced, routine);
}

/* One that is in use stays as it is, because new bytes would free its sites. */
static bool is_checked(const struct java_routines *routines, const struct java_routine *routine,
		       u64 time, u64 epoch)
{
	return routine->bytes && (routine->used_round == routines->round ||
				  (routine->checked_epoch == epoch &&
				   time < routine->checked_time + RECHECK_INTERVAL));
}

struct java_routine *java_routines_find(struct java_routines *routines, u64 ip, u64 time, u64 epoch)
{
	struct java_routine *routine;
	struct java_code code;
	bool is_full = routines->logged_bytes > MAX_LOGGED_BYTES;

	if (!java_code_cache_holds(routines->cache, ip))
		return NULL;
	routine = find_overlap(routines, (struct java_range){ ip, 1 });
	if (routine && is_checked(routines, routine, time, epoch)) {
		routine->used_round = routines->round;
		return routine;
	}
	if ((is_full && !routine) || !java_code_cache_find(routines->cache, ip, &code))
		return NULL;
	if (routine && (is_full || !is_same_code(&routine->code, &code))) {
		withdraw(routines, routine, time);
		routine = NULL;
	}
	if (!routine && !is_full)
		routine = add_routine(routines, &code);
	if (!routine || !update_bytes(routines, routine, time))
		return NULL;
	routine->checked_time = time;
	routine->checked_epoch = epoch;
	routine->used_round = routines->round;
	return routine;
}

const struct sample_site *java_routine_site(struct java_routines *routines,
					    struct java_routine *routine, u64 ip)
{
	struct java_range range = routine->code.instructions;
	void *key = GUINT_TO_POINTER(ip - range.start), *site;

	if (g_hash_table_lookup_extended(routine->sites, key, NULL, &site))
		return site;
	if (!routine->function) {
		routine->function =
			decoded_function_new(arch_host(), routine->bytes, range.size, range.start);
		routines->nr_instructions += routine->function->nr_instructions;
	}
	site = sample_site_new(routine->function, ip, NULL);
	g_hash_table_insert(routine->sites, key, site);
	routines->nr_sites++;
	return site;
}

void java_routine_log_noted(struct java_routines *routines, struct java_routine *routine, u64 end,
			    u32 size)
{
	AUTO(java_methods_free) struct java_methods *methods = NULL;
	struct runtime_frame frames[RUNTIME_MAX_FRAMES];
	struct java_scope scope;

	if (routine->code.kind != JAVA_COMPILED ||
	    !g_hash_table_add(routine->sourced,
			      GUINT_TO_POINTER(end - routine->code.instructions.start)))
		return;
	methods = java_methods_new(routines->jvm);
	if (!java_code_scope(routines->jvm, methods, &routine->code, end,
			     routines->notes_all_places, &scope))
		return;
	for (size_t i = 0; i < scope.depth; i++) {
		struct java_position position = scope.positions[i];

		frames[i] =
			(struct runtime_frame){ position.method->function, position.method->path,
						java_position_line(routines->jvm, position) };
	}
	log_source(routines, routine, (struct java_range){ end - size, size }, frames, scope.depth);
}

bool java_routines_note_all(const struct java_routines *routines)
{
	return routines->notes_all_places;
}

void java_routine_log_traced(struct java_routines *routines, struct java_routine *routine,
			     struct java_heap *heap, const struct instruction *instruction,
			     const struct java_access *access)
{
	struct runtime_frame frames[RUNTIME_MAX_FRAMES];
	u32 count;

	if (!routine->inlining) {
		routine->inlining = java_inlining_read(heap, &routine->code);
		routines->nr_inlinings++;
	}
	count = java_inlining_trace(routine->inlining, access, frames);
	if (count)
		log_source(routines, routine,
			   (struct java_range){ instruction->address, instruction->length }, frames,
			   count);
}
