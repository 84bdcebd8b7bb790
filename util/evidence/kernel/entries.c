/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A sample has lost the number of its system call, so that is read from the code which made the
 * call. Where the number came from memory, the call goes by the name of its wrapper.
 */
#include "util/evidence/kernel/entries.h"

#include "util/arch/kernel.h"
#include "util/base/numbering.h"
#include "util/base/sort.h"
#include "util/evidence/thresholds.h"
#include "util/perfdata/kernel-facts.h"
#include "util/program/callchain/walk.h"
#include "util/program/languages/language.h"

/* The longest instruction of any CPU, in bytes. */
#define MAX_INSTRUCTION_LENGTH 15

/* One chain of calls in user code that leads into the kernel. */
struct way {
	GBytes *hops; /* struct hop, as in struct frames_in_user */
	u64 nr_ticks;
	struct kernel_entry named; /* its call and its caller, once they are asked for */
};

struct reader {
	struct session *session;
	const struct arch *arch;
	struct unwinder *unwinder;
	GArray *burst_edges; /* u64: the start and the end of each */
	GHashTable *ways;    /* by their hops */
	u64 nr_ticks;
	struct table keys; /* (way, function) -> index in entries */
	GArray *entries;
};

/* The innermost first. Each but the first is inside its call instruction. */
struct frames_in_user {
	const struct code *codes[MAX_CHAIN_DEPTH];
	size_t count;
};

static GBytes *unwind(const struct reader *reader, const struct attachment *attachment,
		      const struct attached_entry *entry)
{
	const struct arch *arch = reader->arch;
	const struct event event = { .attr.sample_regs_user = UINT64_MAX };
	u64 registers[64] = { 0 };
	const struct sample sample = {
		.event = &event,
		.time = attachment->time,
		.pid = attachment->pid,
		.user_regs = cursor_over(registers, sizeof(registers), false),
		.user_regs_abi = PERF_SAMPLE_REGS_ABI_64,
		.user_stack = cursor_over(entry->stack, sizeof(entry->stack), false),
	};
	struct hop hops[MAX_CHAIN_DEPTH];
	size_t count = 1, nr_hops;

	registers[arch_sampled_pc(arch)] = entry->pc;
	registers[arch->sampled_as[arch->stack_pointer]] = entry->stack_pointer;
	registers[arch->sampled_as[arch->frame_pointer]] = entry->frame_pointer;
	if (arch->link_register != NO_REGISTER)
		registers[arch->sampled_as[arch->link_register]] = entry->link_register;
	nr_hops = unwind_stack(reader->unwinder, 0, &sample, hops);
	hops[0] = hop_at(reader->session, &sample, PERF_RECORD_MISC_USER, entry->pc);
	while (count < nr_hops && hops[count].map)
		count++;
	return g_bytes_new(hops, count * sizeof(*hops));
}

/* The instruction that ends @after bytes past @code, and its @function; or NULL. */
static const struct instruction *instruction_ending(const struct code *code, u64 after,
						    const struct decoded_function **function)
{
	const struct instruction *found = NULL;
	u64 end;

	if (!code->dso || !dso_link_address(code->dso, code->offset + after, &end))
		return NULL;
	*function = dso_decode(code->dso, end - 1);
	if (*function && (*function)->is_excerpt)
		*function = dso_decode(code->dso, end);
	for (u64 length = 1; *function && !found && length <= MAX_INSTRUCTION_LENGTH; length++)
		found = instruction_at(*function, end - length);
	return found;
}

/* Follows the number from the @call in @function out through the frames that passed it on. */
static const char *name_by_number(const struct arch *arch, const struct frames_in_user *frames,
				  const struct decoded_function *function,
				  const struct instruction *call)
{
	struct register_source source =
		register_source(function, call, arch->kernel->call_register);

	for (size_t i = 1; source.kind == SOURCE_CALLER && i < frames->count; i++) {
		const struct code *callee = frames->codes[i - 1];
		u64 start = function->start;

		call = instruction_ending(frames->codes[i], 1, &function);
		/* A function that jumped to the callee has left no frame, but had its say. */
		if (!call || (callee->dso == frames->codes[i]->dso && call->target != start))
			return NULL;
		source = register_source(function, call, source.reg);
	}
	return source.kind == SOURCE_CONSTANT ? system_call_name(arch, source.constant) : NULL;
}

/* Such as syscall(), glibc's __syscall_cancel() and Go's RawSyscall6(), which make any call. */
static bool makes_any_call(const struct code *code)
{
	const char *name = code->symbol ? code->symbol->brief : "";

	return matches_any(LIST("*syscall*", "*Syscall*"), strrchr(name, '.') ?: name);
}

/* "__libc_read" and "syscall.read" give "read". */
static const char *bare_name(const struct symbol *symbol)
{
	const char *name = symbol->brief, *dot = strrchr(name, '.');

	name = dot ? dot + 1 : name;
	name += g_str_has_prefix(name, "__GI_") ? strlen("__GI_") : 0;
	name += strspn(name, "_");
	return name + (g_str_has_prefix(name, "libc_") ? strlen("libc_") : 0);
}

static const char *name_by_wrapper(const struct frames_in_user *frames)
{
	for (size_t i = 0; i < frames->count; i++) {
		const struct code *code = frames->codes[i];

		if (code->symbol && !makes_any_call(code))
			return intern_string(bare_name(code->symbol));
		if (!code->symbol && !(code->dso && is_runtime_library(code->dso->name)))
			break;
	}
	return intern_string("an unknown call");
}

static const char *name_call(const struct arch *arch, const struct frames_in_user *frames)
{
	const struct decoded_function *function = NULL;
	const struct instruction *call = instruction_ending(frames->codes[0], 0, &function);

	if (!function)
		return intern_string("an unknown call");
	if (!call || call->operation != OP_SYSTEM_CALL)
		return intern_string(NO_SYSTEM_CALL);
	return name_by_number(arch, frames, function, call) ?: name_by_wrapper(frames);
}

/*
 * A static program has the C library's wrappers among its own functions, and only names tell:
 * lseek64() makes lseek, and open_nocancel() makes openat.
 */
static bool wraps(const struct symbol *function, const char *call)
{
	const char *name = bare_name(function),
		   *suffix = strstr(name, "64") ?: strstr(name, "_nocancel");

	return !strncmp(call, name, suffix ? (size_t)(suffix - name) : strlen(name));
}

static bool is_own_code(const struct code *code, const char *call)
{
	g_autoptr(GArray) inlined = NULL;

	if (!code->dso || is_runtime_library(code->dso->name) || makes_any_call(code) ||
	    code->dso->origin.kind == DSO_VDSO)
		return false;
	inlined = dso_inline_frames(code->dso, code->offset);
	for (guint i = 0; i < inlined->len; i++) {
		if (!is_library_source(g_array_index(inlined, struct inline_frame, i).source.path))
			return true;
	}
	return !inlined->len && !(code->symbol && wraps(code->symbol, call));
}

/* Without any of the program's own, the outermost frame says most. */
static const struct code *find_caller(const struct frames_in_user *frames, const char *call)
{
	size_t at = 0;

	while (at + 1 < frames->count && !is_own_code(frames->codes[at], call))
		at++;
	return frames->codes[at];
}

static void free_way(void *way)
{
	g_bytes_unref(((struct way *)way)->hops);
	g_free(way);
}

/* Leaves the ticks in @data. NULL if that is damaged. */
static struct way *find_way(struct reader *reader, const struct attachment *attachment,
			    struct cursor *data)
{
	g_autoptr(GBytes) hops = NULL;
	struct attached_entry entry;
	struct way *way;

	if (!take_entry(data, &entry))
		return NULL;
	hops = unwind(reader, attachment, &entry);
	way = g_hash_table_lookup(reader->ways, hops);
	if (!way) {
		way = g_new0(struct way, 1);
		way->hops = g_steal_pointer(&hops);
		g_hash_table_insert(reader->ways, way->hops, way);
	}
	way->nr_ticks += data->left / sizeof(struct attached_tick);
	reader->nr_ticks += data->left / sizeof(struct attached_tick);
	return way;
}

/* Names take symbols and debug information, and so are not sought for every helper that starts. */
static void name_way(const struct reader *reader, struct way *way)
{
	const struct hop *hops = g_bytes_get_data(way->hops, NULL);
	struct frames_in_user frames = { .count = g_bytes_get_size(way->hops) / sizeof(*hops) };

	if (way->named.call || way->nr_ticks < MIN_WAY_TICKS ||
	    (double)way->nr_ticks < MIN_WAY_SHARE * (double)reader->nr_ticks)
		return;
	for (size_t i = 0; i < frames.count; i++)
		frames.codes[i] = codes_find(reader->session->codes, hops[i].map,
					     PERF_RECORD_MISC_USER, hops[i].ip);
	way->named.call = name_call(reader->arch, &frames);
	way->named.caller = find_caller(&frames, way->named.call);
}

static void count_ticks(struct reader *reader, const struct way *way, struct cursor ticks)
{
	const GArray *edges = reader->burst_edges;

	while (ticks.left >= sizeof(struct attached_tick)) {
		u64 time = cursor_u64(&ticks), ip = cursor_u64(&ticks);
		struct kernel_entry entry = way->named;
		u32 index;

		/* That is the time of our own traps. */
		if (count_up_to((const u64 *)edges->data, edges->len, time) % 2)
			continue;
		if (ip)
			entry.function = code_function(session_code(
				reader->session, PERF_RECORD_MISC_KERNEL, -1, time, ip));
		index = number_of(&reader->keys, entry.call ? (uintptr_t)way : 0,
				  (uintptr_t)entry.function);
		if (index == reader->entries->len)
			g_array_append_val(reader->entries, entry);
		g_array_index(reader->entries, struct kernel_entry, index).nr_ticks++;
	}
}

static void read_entries(struct reader *reader, const GArray *stored)
{
	g_autofree struct way **ways = g_new(struct way *, stored->len);
	g_autofree struct cursor *ticks = g_new(struct cursor, stored->len);

	for (guint i = 0; i < stored->len; i++) {
		const struct attachment *attachment = &g_array_index(stored, struct attachment, i);

		ticks[i] = attachment->data;
		ways[i] = find_way(reader, attachment, &ticks[i]);
	}
	for (guint i = 0; i < stored->len; i++) {
		if (ways[i]) {
			name_way(reader, ways[i]);
			count_ticks(reader, ways[i], ticks[i]);
		}
	}
}

GArray *burst_edges_read(const struct machine *machine)
{
	const GArray *bursts = machine_attachments(machine, ATTACHMENT_BURST);
	GArray *edges = cleared_array_new(u64);

	for (guint i = 0; i < bursts->len; i++) {
		const struct attachment *burst = &g_array_index(bursts, struct attachment, i);

		g_array_append_vals(edges, ((u64[]){ burst->time, take_burst(burst).end }), 2);
	}
	return edges;
}

GArray *kernel_entries_read(struct session *session)
{
	const GArray *stored = machine_attachments(session->machine, ATTACHMENT_KERNEL_ENTRY);
	g_autoptr(GArray) edges = burst_edges_read(session->machine);
	g_autoptr(GHashTable) ways =
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, free_way);
	struct reader reader = {
		.session = session,
		.arch = arch_of_elf_machine(recording_elf_machine(session->recording)),
		.burst_edges = edges,
		.ways = ways,
		.entries = cleared_array_new(struct kernel_entry),
	};

	if (!stored->len || !arch_decodes(reader.arch) || !reader.arch->kernel)
		return reader.entries;
	reader.unwinder = unwinder_new(session);
	read_entries(&reader, stored);
	unwinder_free(reader.unwinder);
	table_clear(&reader.keys);
	return reader.entries;
}

const char *kernel_limit_read(const struct machine *machine)
{
	const GArray *stored = machine_attachments(machine, ATTACHMENT_KERNEL_LIMIT);
	struct cursor data;

	if (!stored->len)
		return NULL;
	data = g_array_index(stored, struct attachment, 0).data;
	return take_interned_name(&data);
}
