/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/locks/readings.h"

#include "util/base/numbering.h"
#include "util/naming/flow/callers.h"
#include "util/program/function.h"

/* A function on a stack, inlined or not. */
struct level {
	struct user_call call;
	bool is_library;
	u32 frame;
};

struct reading {
	bool has_kind, has_waiting;
	u32 first_caller; /* the frame after those of the lock's own code */
	struct waiting waiting;
	GArray *holdings;
};

struct readings {
	struct session *session;
	struct naming *naming;
	struct sections *sections;
	GPtrArray *all; /* struct reading, by the stack's number */
};

static void clear_holding(void *holding)
{
	g_free(((struct holding *)holding)->callees);
}

static void free_reading(void *item)
{
	struct reading *reading = item;

	if (reading)
		g_clear_pointer(&reading->holdings, g_array_unref);
	g_free(reading);
}

struct readings *readings_new(struct session *session, struct naming *naming)
{
	struct readings *readings = g_new(struct readings, 1);

	*readings = (struct readings){ session, naming, sections_new(naming_flows(naming)),
				       g_ptr_array_new_with_free_func(free_reading) };
	return readings;
}

void readings_free(struct readings *readings)
{
	g_ptr_array_unref(readings->all);
	sections_free(readings->sections);
	g_free(readings);
}

static struct reading *reading_of(struct readings *readings, const struct wait_stack *stack)
{
	if (stack->number >= readings->all->len)
		g_ptr_array_set_size(readings->all, (int)stack->number + 1);
	if (!readings->all->pdata[stack->number])
		readings->all->pdata[stack->number] = g_new0(struct reading, 1);
	return readings->all->pdata[stack->number];
}

/* Of a caller, the last byte of its call: what follows may be another line's. */
static const struct code *code_at(struct readings *readings, const struct wait_stack *stack,
				  u32 frame)
{
	return session_code(readings->session, PERF_RECORD_MISC_USER, stack->pid, stack->time,
			    stack->frames[frame].address - (frame > 0));
}

static bool find_point(struct readings *readings, const struct wait_stack *stack, u32 frame,
		       struct code_point *point)
{
	const struct code *code = code_at(readings, stack, frame);
	u64 address = 0;

	point->dso = code->dso;
	point->function = code_decode(code, &address);
	point->instruction = instruction_before(point->function, address + 1);
	return point->instruction;
}

static const char *symbol_of(const struct code *code)
{
	return code->symbol ? code->symbol->brief : "";
}

static bool is_library_code(const struct code *code)
{
	return !code->dso || is_runtime_library(code->dso->name) ||
	       code->dso->origin.kind == DSO_VDSO || code_function(code)->locks ||
	       function_has_role(symbol_of(code), FUNCTION_OF_LIBRARY) ||
	       function_has_role(symbol_of(code), FUNCTION_MANAGES_HEAP) ||
	       wait_rule_of(symbol_of(code))->kind;
}

/* What the code in @frame calls. A library without symbols still has names for its entries. */
static const char *callee_of(struct readings *readings, const struct wait_stack *stack, u32 frame)
{
	struct code_point call;

	return frame && find_point(readings, stack, frame, &call) ? sections_callee(&call) : "";
}

static const struct reading *read_kind(struct readings *readings, const struct wait_stack *stack)
{
	struct reading *reading = reading_of(readings, stack);
	const struct wait_rule *rule = wait_rule_of("");
	struct code_point call;

	if (reading->has_kind)
		return reading;
	for (u32 i = 0; !stack->language && !rule->kind && i < stack->nr_frames; i++) {
		const struct code *code = code_at(readings, stack, i);
		bool is_last = !is_library_code(code);

		reading->first_caller = i + !is_last;
		rule = wait_rule_of(is_last ? callee_of(readings, stack, i) : symbol_of(code));
		if (is_last)
			break;
	}
	reading->has_kind = true;
	reading->waiting.rule = rule;
	reading->waiting.kind = rule->kind ?: stack->kind;
	/* A wrapper that jumps into such a library leaves no frame. */
	if (!reading->waiting.kind && !stack->language && reading->first_caller &&
	    reading->first_caller < stack->nr_frames &&
	    find_point(readings, stack, reading->first_caller, &call))
		reading->waiting.kind = sections_takes_lock(readings->sections, &call);
	return reading;
}

enum wait_kind readings_kind(struct readings *readings, const struct wait_stack *stack)
{
	return read_kind(readings, stack)->waiting.kind;
}

static const char *name_code(const struct code *code)
{
	const struct function *function = code_function(code);

	if (code->symbol || !code->dso)
		return intern_string(code->symbol ? code->symbol->brief : "[unknown]");
	return intern_take(g_strdup_printf("%s+0x%" PRIx64, code->dso->name,
					   function->has_start ? function->start : code->offset));
}

/* The start of the brackets that close at @last in @name; @name itself if they do not open. */
static const char *opening_of(const char *name, const char *last, char open, char close)
{
	for (int depth = 0; last > name; last--) {
		depth += (*last == close) - (*last == open);
		if (!depth)
			break;
	}
	return last;
}

/* As a symbol's brief name: without the parameters, nor the return type of a template. */
static const char *brief_name(const char *name)
{
	const char *last = strrchr(name, ')'), *end, *start;
	int depth = 0;

	if (!last || strchr(last, ':') || strchr(last, '>') || g_str_has_suffix(name, "operator()"))
		return intern_string(name);
	end = opening_of(name, last, '(', ')');
	for (start = end; start > name && (depth || start[-1] != ' ' || end[-1] != '>'); start--)
		depth += !!strchr(">)}", start[-1]) - !!strchr("<({", start[-1]);
	return start < end ? intern_take(g_strndup(start, end - start)) : intern_string(name);
}

/* Appends the levels at @offset of the function of @code. */
static void add_levels(GArray *levels, const struct code *code, u64 offset, u32 frame)
{
	g_autoptr(GArray) inlined = code->dso && !is_runtime_library(code->dso->name)
					    ? dso_inline_frames(code->dso, offset)
					    : cleared_array_new(struct inline_frame);
	struct level level = { { .function = name_code(code) }, is_library_code(code), frame };

	for (guint i = 0; i < inlined->len; i++) {
		const struct inline_frame *inner = &g_array_index(inlined, struct inline_frame, i);
		struct level next = level;

		next.call.source = inner->source;
		if (i + 1 < inlined->len) {
			next.call.function = brief_name(inner->name);
			next.is_library = false;
		}
		next.is_library |= is_library_source(inner->source.path);
		g_array_append_val(levels, next);
	}
	if (!inlined->len)
		g_array_append_val(levels, level);
}

static struct level named_level(const struct stack_frame *frame, u32 number)
{
	const char *path = *frame->named.path && frame->named.line ? frame->named.path : NULL;
	const char *slash = path ? strrchr(path, '/') : NULL;

	return (struct level){ { frame->named.function,
				 { path, slash ? slash + 1 : path, frame->named.line } },
			       is_library_source(frame->named.path),
			       number };
}

/* Those of the frames from @first up to @end, the innermost first. */
static GArray *read_levels(struct readings *readings, const struct wait_stack *stack, u32 first,
			   u32 end)
{
	GArray *levels = cleared_array_new(struct level);

	for (u32 i = first; i < MIN(end, stack->nr_frames); i++) {
		const struct code *code =
			stack->frames[i].address ? code_at(readings, stack, i) : NULL;

		if (code)
			add_levels(levels, code, code->offset, i);
		else
			*numbered_item(levels, struct level, levels->len) =
				named_level(&stack->frames[i], i);
	}
	return levels;
}

#define level_at(levels, index) (&g_array_index(levels, struct level, index))

/*
 * The first level, from @frame outward, that is the program's and that @is_wrapper does not pass
 * over. Its function is NULL if there is none. Sets @library to the last one before it.
 */
static struct level find_user_level(struct readings *readings, const struct wait_stack *stack,
				    u32 frame, bool (*is_wrapper)(const char *function),
				    const char **library)
{
	struct level wrapper = { .frame = stack->nr_frames };

	for (; frame < stack->nr_frames; frame++) {
		g_autoptr(GArray) levels = read_levels(readings, stack, frame, frame + 1);

		for (guint i = 0; i < levels->len; i++) {
			const struct level *level = level_at(levels, i);

			if (level->is_library && library)
				*library = level->call.function;
			if (!level->is_library && !(is_wrapper && is_wrapper(level->call.function)))
				return *level;
			wrapper = level->is_library ? wrapper : *level;
		}
	}
	return wrapper;
}

static bool name_matches(const char *function, const char *const *patterns)
{
	g_autofree char *name = g_ascii_strdown(function, -1);

	return matches_any(patterns, name);
}

static bool speaks_of_locks(const struct level *level)
{
	return name_matches(level->call.function,
			    LIST("*lock*", "*mutex*", "*guard*", "*latch*", "*sem*", "*crit*",
				 "*::~*", "*acquire*", "*release*", "*enter*", "*leave*", "*take*",
				 "*give*"));
}

/*
 * The two ends of a section are in different inlined guards or wrappers, and the taker is what they
 * have in common. But a compiler also lets different functions share one end, so names count too.
 */
static struct level find_taker(struct readings *readings, const struct wait_stack *stack, u32 frame,
			       const struct section *section, const char **library)
{
	g_autoptr(GArray) start = cleared_array_new(struct level);
	g_autoptr(GArray) end = cleared_array_new(struct level);
	const struct code *code = code_at(readings, stack, frame);
	u64 start_offset = code->offset, end_offset = code->offset;
	const struct level *taker = NULL;

	dso_offset(code->dso, section->start.instruction->address, &start_offset);
	dso_offset(code->dso, section->release->address, &end_offset);
	add_levels(start, code, start_offset, frame);
	add_levels(end, code, end_offset, frame);
	for (guint depth = 1; depth <= start->len; depth++) {
		const struct level *own = level_at(start, start->len - depth);
		const struct level *other =
			depth <= end->len ? level_at(end, end->len - depth) : NULL;

		if (own->is_library)
			continue;
		if (taker && (other ? other->call.function != own->call.function &&
					      (speaks_of_locks(own) ||
					       (!other->is_library && speaks_of_locks(other)))
				    : speaks_of_locks(own)))
			break;
		taker = own;
	}
	if (taker)
		return *taker;
	*library = level_at(start, start->len - 1)->call.function;
	return find_user_level(readings, stack, frame + 1, NULL, library);
}

/* Without a release to go by, only their names tell wrappers. */
static bool sounds_like_wrapper(const char *function)
{
	return name_matches(function,
			    LIST("*cond*wait*", "*condvar*", "*mutex*lock*", "*mutex*enter*",
				 "*futex*", "*semaphore*", "*sem_*wait*", "*::lock", "*::wait"));
}

static struct level find_waiter(struct readings *readings, const struct wait_stack *stack,
				struct reading *reading)
{
	struct waiting *waiting = &reading->waiting;

	for (u32 i = reading->first_caller;
	     wait_is_for_lock(waiting->kind) && !stack->language && i < stack->nr_frames; i++) {
		const struct code *code = code_at(readings, stack, i);
		struct code_point call;

		if (!i || wait_rule_of(symbol_of(code))->kind ||
		    !find_point(readings, stack, i, &call) || call.instruction->flow != FLOW_CALL)
			continue;
		waiting->ends_condition |=
			wait_rule_of(sections_callee(&call))->kind == WAIT_CONDITION;
		waiting->section = sections_learn(readings->sections, &call, waiting->kind);
		if (waiting->section)
			return find_taker(readings, stack, i, waiting->section, &waiting->library);
		/* Wrappers are few. Beyond them, any release would be another lock's. */
		if (!is_library_code(code) && !sections_may_wrap(call.function))
			break;
	}
	return find_user_level(readings, stack, reading->first_caller,
			       stack->language ? NULL : sounds_like_wrapper, NULL);
}

const struct waiting *readings_waiting(struct readings *readings, const struct wait_stack *stack)
{
	struct reading *reading = (struct reading *)read_kind(readings, stack);
	struct waiting *waiting = &reading->waiting;

	if (!reading->has_waiting) {
		waiting->call = find_waiter(readings, stack, reading).call;
		waiting->language = stack->language ? language_named(stack->language)
						    : language_of_file(waiting->call.source.path);
		reading->has_waiting = true;
	}
	return waiting;
}

/* The name by which the program called into a library, if the frame there has none. */
static const char *name_entry(struct readings *readings, const struct wait_stack *stack,
			      const struct level *level)
{
	const char *callee = "";

	if (!stack->language && level->frame + 1 < stack->nr_frames &&
	    code_at(readings, stack, level->frame)->dso !=
		    code_at(readings, stack, level->frame + 1)->dso)
		callee = callee_of(readings, stack, level->frame + 1);
	/* A template's arguments only make it long. */
	callee = *callee ? callee : level->call.function;
	return intern_take(
		g_strndup(callee, *callee == '<' ? strlen(callee) : strcspn(callee, "@(<")));
}

static void add_holding(struct readings *readings, const struct wait_stack *stack,
			struct holding holding, struct level taker)
{
	g_autoptr(GArray) levels = read_levels(readings, stack, 0, taker.frame + 1);
	guint own = levels->len;

	if (!taker.call.function)
		return;
	/*
	 * If the taker was inlined, the thread may be in code of its caller that was moved there.
	 */
	for (guint i = levels->len; i-- && level_at(levels, i)->frame == taker.frame;) {
		if (own == levels->len || level_at(levels, i)->call.function == taker.call.function)
			own = i;
	}
	holding.call = taker.call;
	holding.callees = g_new(const char *, own + 1);
	while (own--) {
		const struct level *level = level_at(levels, own);

		/* Below a function of the program's, a container's method is a mere detail. */
		if (level->is_library && holding.nr_callees && level->call.source.path)
			break;
		holding.callees[holding.nr_callees++] = level->is_library
								? name_entry(readings, stack, level)
								: level->call.function;
		if (level->is_library)
			break;
	}
	/*
	 * No section tells that a runtime's thread is only about to get the lock, or to leave it.
	 */
	if (stack->language && holding.nr_callees &&
	    (wait_rule_of(*holding.callees)->kind || function_unlocks(*holding.callees)))
		clear_holding(&holding);
	else
		g_array_append_val(reading_of(readings, stack)->holdings, holding);
}

static void add_holdings(struct readings *readings, const struct wait_stack *stack, u32 frame)
{
	g_autoptr(GPtrArray) sections = g_ptr_array_new();
	struct code_point point;
	const char *library;

	if (stack->frames[frame].takes_lock)
		add_holding(readings, stack, (struct holding){ 0 },
			    find_user_level(readings, stack, frame, NULL, NULL));
	if (stack->frames[frame].address && find_point(readings, stack, frame, &point))
		sections_around(readings->sections, &point, sections);
	for (guint i = 0; i < sections->len; i++)
		add_holding(readings, stack, (struct holding){ .section = sections->pdata[i] },
			    find_taker(readings, stack, frame, sections->pdata[i], &library));
}

const GArray *readings_holdings(struct readings *readings, const struct wait_stack *stack)
{
	struct reading *reading = reading_of(readings, stack);

	if (reading->holdings)
		return reading->holdings;
	reading->holdings = cleared_array_new(struct holding);
	g_array_set_clear_func(reading->holdings, clear_holding);
	for (u32 i = 0; i < stack->nr_frames; i++)
		add_holdings(readings, stack, i);
	add_holding(readings, stack, (struct holding){ .is_guess = true },
		    find_user_level(readings, stack, 0, NULL, NULL));
	return reading->holdings;
}

static void try_name(struct readings *readings, const struct access *access, struct value pointer,
		     const struct data_field **best)
{
	const struct data_field *field = naming_name_lock(readings->naming, access, &pointer);
	const struct data_object *known = (*best)->object;

	if (field->is_lock && (!(*best)->is_lock || field->object->size >= known->size ||
			       field->object->kind < known->kind))
		*best = field;
}

const struct data_field *readings_name_lock(struct readings *readings,
					    const struct thread_look *look, u64 address)
{
	const struct wait_stack *stack = look->stack;
	const struct section *section = readings_waiting(readings, stack)->section;
	struct access access = { .time = look->time,
				 .address = address,
				 .pid = look->pid,
				 .tid = look->tid,
				 .mode = PERF_RECORD_MISC_USER };
	const struct data_field *best = naming_name_lock(readings->naming, &access, NULL);

	/* Each caller, up to the one that also releases it, may know the lock as part of more. */
	for (u32 i = MAX(read_kind(readings, stack)->first_caller, 1);
	     !stack->language && i < stack->nr_frames; i++) {
		struct code_point call;

		if (!find_point(readings, stack, i, &call) ||
		    !sections_takes_lock(readings->sections, &call))
			break;
		access.ip = stack->frames[i].address - call.instruction->length;
		/* A guard's constructor is passed the lock after the guard. */
		if (sections_argument(readings->sections, &call, 0).on_stack)
			try_name(readings, &access, sections_argument(readings->sections, &call, 1),
				 &best);
		try_name(readings, &access, sections_lock_of(readings->sections, &call), &best);
		if (section ? call.function == section->start.function
			    : !is_library_code(code_at(readings, stack, i)))
			break;
	}
	return best;
}
