/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/functions.h"

#include "util/explain/numbering.h"
#include "util/symbols/types/roles.h"

/* Code without symbols or unwind tables is cut into stretches of this size. */
#define STRETCH 256
/* Unoptimized C++ has four wrappers above a mutex, whose own code calls two more functions. */
#define MAX_CALLER_DEPTH 12

struct functions {
	struct table code_numbers, function_numbers;
	GArray *by_code; /* struct known_code */
	GPtrArray *all;	 /* struct function * */
};

struct known_code {
	const struct function *function;
	u64 start; /* without a symbol: where its function starts, or else where it is */
	/* Once find_located() has looked. */
	bool located;
	bool in_library; /* all of its frames lie in library headers */
	const char *inlined;
	struct source_line source;
};

struct functions *functions_new(void)
{
	struct functions *functions = g_new0(struct functions, 1);

	functions->by_code = cleared_array_new(struct known_code);
	functions->all = g_ptr_array_new_with_free_func(g_free);
	return functions;
}

void functions_free(struct functions *functions)
{
	table_clear(&functions->code_numbers);
	table_clear(&functions->function_numbers);
	g_array_unref(functions->by_code);
	g_ptr_array_unref(functions->all);
	g_free(functions);
}

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
	while (*prefixes && !g_str_has_prefix(name, *prefixes))
		prefixes++;
	return *prefixes;
}

/* It knows a lock where there are no types to tell. */
static bool is_locking_code(const struct code *code)
{
	static const char *const anywhere[] = {
		"lll_",		 "GI___lll_", "new_sem_",    "mutex_lock", "mutex_unlock",
		"mutex_trylock", "spin_lock", "spin_unlock", "spinlock_",  NULL,
	};
	/* A program may well have a raw_write_packet() that is no lock. */
	static const char *const in_kernel[] = {
		"raw_spin_",	  "raw_read_", "raw_write_", "queued_", "native_queued_spin",
		"pv_queued_spin", "rwsem_",    "osq_",	     NULL,
	};
	const char *name = code->symbol->brief + strspn(code->symbol->brief, "_");

	return lock_of_function(code->symbol->brief) || has_any_prefix(name, anywhere) ||
	       (code->mode != PERF_RECORD_MISC_USER && has_any_prefix(name, in_kernel));
}

static bool find_start(const struct code *code, u64 *start)
{
	u64 address, end;

	if (code->dso && dso_link_address(code->dso, code->offset, &address) &&
	    dso_function_bounds(code->dso, address, start, &end))
		return true;
	*start = code->offset;
	return false;
}

static void identify(struct functions *functions, const struct code *code, struct known_code *known)
{
	u64 place = 0;
	u32 number;

	if (!code->symbol)
		place = find_start(code, &known->start) ? known->start : code->offset / STRETCH;
	number = number_of(&functions->function_numbers,
			   code->symbol ? (uintptr_t)code->symbol : (uintptr_t)code->dso, place);
	if (number == functions->all->len) {
		struct function *function = g_new(struct function, 1);

		function->number = number;
		function->stable_name =
			g_intern_string(code->symbol ? code->symbol->brief : code_object(code));
		function->locks = code->symbol && is_locking_code(code);
		g_ptr_array_add(functions->all, function);
	}
	known->function = functions->all->pdata[number];
}

static struct known_code *find_code(struct functions *functions, const struct code *code)
{
	struct known_code *known = numbered_item(
		functions->by_code, struct known_code,
		number_of(&functions->code_numbers, (uintptr_t)code->dso, code->offset));

	if (!known->function)
		identify(functions, code, known);
	return known;
}

const struct function *functions_find(struct functions *functions, const struct code *code)
{
	return find_code(functions, code)->function;
}

/* Headers of the compiler, the C library and the kernel, in which atomics and locks are inlined. */
static bool is_library_source(const char *path)
{
	static const char *const parts[] = {
		"/usr/include/", "/usr/lib/",	"/include/c++/",
		"/rustc/",	 "include/asm", "include/linux/atomic",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		if (strstr(path, parts[i]))
			return true;
	}
	return false;
}

/* The line that the user can change: the innermost one outside library headers. */
static void locate(const struct code *code, struct known_code *known)
{
	g_autoptr(GArray) frames = dso_inline_frames(code->dso, code->offset);

	for (guint i = 0; i < frames->len; i++) {
		const struct inline_frame *frame = &g_array_index(frames, struct inline_frame, i);
		bool outermost = i + 1 == frames->len;
		bool in_library = known->function->locks || !frame->source.path ||
				  is_library_source(frame->source.path);

		if (outermost || !in_library) {
			known->source = frame->source;
			known->in_library = in_library && frame->source.path;
			known->inlined = outermost ? NULL : frame->name;
			return;
		}
	}
	dso_source_line(code->dso, code->offset, &known->source);
}

static const struct known_code *find_located(struct functions *functions, const struct code *code)
{
	struct known_code *known = find_code(functions, code);

	if (code->dso && !known->located)
		locate(code, known);
	known->located = true;
	return known;
}

/* A chain holds the address to return to, which may lie on the line after the call. */
static const struct known_code *locate_call(struct functions *functions, const struct code *caller)
{
	struct code call = *caller;

	call.offset--;
	return find_located(functions, &call);
}

const struct code *functions_find_taker(struct functions *functions, struct stacks *stacks,
					const struct stack *stack)
{
	for (size_t depth = 1; depth <= MAX_CALLER_DEPTH; depth++) {
		const struct code *caller = stack_code_at(stacks, stack, depth);
		const struct known_code *call;

		/* Without frame pointers, a chain soon leaves the code. */
		if (!caller || !caller->symbol)
			return NULL;
		call = locate_call(functions, caller);
		if (!call->function->locks && !call->in_library)
			return caller;
	}
	return NULL;
}

const char *describe_source(struct findings *owner, const struct source_line *line)
{
	return line->path ? findings_format(owner, "%s:%u", line->file, line->line) : NULL;
}

void functions_name_site(struct functions *functions, struct findings *owner,
			 const struct code *code, const struct code *taker,
			 struct finding_site *site)
{
	const struct known_code *known =
		taker ? locate_call(functions, taker) : find_located(functions, code);

	if (code->symbol)
		site->function = findings_text(owner, code->symbol->brief);
	else if (!code->dso || code->offset == code->ip)
		site->function = findings_format(owner, "0x%" PRIx64, code->ip);
	else
		site->function =
			findings_format(owner, "%s+0x%" PRIx64, code->dso->name, known->start);
	site->object = findings_text(owner, code_object(code));
	if (taker)
		site->caller = findings_text(owner, known->inlined ?: taker->symbol->brief);
	else
		site->inlined = findings_text(owner, known->inlined);
	site->source = describe_source(owner, &known->source);
}
