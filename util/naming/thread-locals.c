/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The program's own block lies next to the thread pointer, which our recorder stores. */
#include "util/naming/thread-locals.h"

#include <gelf.h>
#include <sys/mman.h>

/* Edges of maps below the program. Libraries lie there too if the stack has no limit. */
#define MAX_STEPS_TO_PROGRAM 4096
/* So that addresses far from any thread pointer need no look at the program. */
#define MAX_BLOCK_SIZE (16 << 20)

struct pointer {
	s32 pid, tid;
	u64 address, time;
};

struct thread_locals {
	const struct machine *machine;
	const struct arch *arch;
	GArray *pointers; /* by process and address */
};

static int compare_pointers(const void *a, const void *b)
{
	const struct pointer *left = a, *right = b;

	return COMPARE(left->pid, right->pid) ?: COMPARE(left->address, right->address);
}

struct thread_locals *thread_locals_new(const struct session *session)
{
	const struct machine *machine = session->machine;
	const struct arch *arch = arch_of_elf_machine(recording_elf_machine(session->recording));
	const GArray *stored = machine_attachments(machine, ATTACHMENT_THREAD_POINTER);
	struct thread_locals *locals = g_new(struct thread_locals, 1);

	*locals = (struct thread_locals){ machine, arch,
					  g_array_new(false, false, sizeof(struct pointer)) };
	for (guint i = 0; arch_decodes(arch) && i < stored->len; i++) {
		const struct attachment *attachment = &g_array_index(stored, struct attachment, i);
		struct pointer pointer = { attachment->pid, attachment->tid,
					   cursor_peek_u64(&attachment->data, 0),
					   attachment->time };

		g_array_append_val(locals->pointers, pointer);
	}
	g_array_sort(locals->pointers, compare_pointers);
	return locals;
}

void thread_locals_free(struct thread_locals *locals)
{
	g_array_unref(locals->pointers);
	g_free(locals);
}

/* The nearest on the side of @place where the ABI puts it; or NULL. */
static const struct pointer *nearest_pointer(const struct thread_locals *locals,
					     struct pointer place)
{
	const GArray *pointers = locals->pointers;
	guint low = 0, high = pointers->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (compare_pointers(&g_array_index(pointers, struct pointer, middle), &place) > 0)
			high = middle;
		else
			low = middle + 1;
	}
	low -= pointers->len && locals->arch->thread_locals_follow;
	return low < pointers->len ? &g_array_index(pointers, struct pointer, low) : NULL;
}

/* A position-independent program differs from a library in its entry for the debugger. */
static bool is_program(struct dso *dso)
{
	Elf *elf = dso_elf(dso);
	GElf_Ehdr header;
	GElf_Shdr section;
	GElf_Dyn entry;

	if (!gelf_getehdr(elf, &header))
		return false;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		if (!gelf_getshdr(scn, &section) || section.sh_type != SHT_DYNAMIC)
			continue;
		for (int i = 0; gelf_getdyn(elf_getdata(scn, NULL), i, &entry); i++) {
			if (entry.d_tag == DT_DEBUG)
				return true;
		}
	}
	return header.e_type == ET_EXEC;
}

static struct dso *find_program(const struct machine *machine, const struct access *access)
{
	u64 address = 0;

	for (int step = 0; step < MAX_STEPS_TO_PROGRAM; step++) {
		struct map_extent extent = machine_find_live_extent(
			machine, PERF_RECORD_MISC_USER, access->pid, access->time, address);

		if (extent.map && dso_is_file(extent.map->dso) &&
		    extent.map->protection & PROT_EXEC && is_program(extent.map->dso))
			return extent.map->dso;
		address = extent.last_address + 1;
		if (!address)
			break;
	}
	return NULL;
}

static bool find_segment(struct dso *program, GElf_Phdr *segment)
{
	for (int i = 0; dso_elf(program) && gelf_getphdr(dso_elf(program), i, segment); i++) {
		if (segment->p_type == PT_TLS)
			return true;
	}
	return false;
}

/*
 * The stack of a thread that has ended may have made way for other memory. But a pointer has the
 * time of the thread's first sample, when the loader may still have had something else there.
 */
static bool is_current(const struct machine *machine, const struct pointer *pointer,
		       const struct access *access, u64 address)
{
	if (machine_last_thread_name(machine, pointer->tid, access->time) &&
	    machine_thread_pointer(machine, pointer->tid, access->time) == pointer->address)
		return true;
	return !machine_find_map(machine, PERF_RECORD_MISC_USER, access->pid, pointer->time,
				 address) ||
	       machine_memory_key(machine, access->pid, pointer->time, address).b ==
		       machine_memory_key(machine, access->pid, access->time, address).b;
}

bool thread_locals_find(struct thread_locals *locals, const struct access *access, u64 address,
			struct thread_local_block *block)
{
	const struct pointer *pointer =
		nearest_pointer(locals, (struct pointer){ access->pid, .address = address });
	GElf_Phdr segment;

	if (!pointer || pointer->pid != access->pid ||
	    pointer->address - address + MAX_BLOCK_SIZE > 2 * MAX_BLOCK_SIZE)
		return false;
	if (!is_current(locals->machine, pointer, access, address))
		return false;
	block->program = find_program(locals->machine, access);
	if (!block->program || !find_segment(block->program, &segment))
		return false;
	block->start = pointer->address + (u64)locals->arch->thread_locals_offset(segment.p_vaddr,
										  segment.p_memsz,
										  segment.p_align);
	return address - block->start < segment.p_memsz;
}
