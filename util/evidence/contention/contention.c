/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/memory.h"
#include "util/evidence/contention/gather.h"

/* The address tells whose memory it is: the kernel's code uses user memory too. */
static struct key_extent find_memory_keys(const struct machine *machine, u8 mode G_GNUC_UNUSED,
					  s32 pid, u64 time, u64 address)
{
	bool in_kernel = address & BIT(63);
	struct key_extent found = {
		.extent = machine_find_extent(
			machine, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, pid,
			time, address),
	};

	if (in_kernel)
		found.extent.first_address = MAX(found.extent.first_address, BIT(63));
	else
		found.extent.last_address = MIN(found.extent.last_address, BIT(63) - 1);
	found.origin = memory_key(found.extent.map, pid, address);
	found.origin.a -= address;
	return found;
}

struct contention *contention_new(struct access_source *source, bool double_lines, GError **error)
{
	const struct gather_rules rules = { find_memory_keys, double_lines, .with_support = true };

	return contention_gather(source, &rules, error);
}

struct contention *contention_recode(const struct contention *contention, code_placer *place,
				     void *context)
{
	struct contention *copy = g_memdup2(contention, sizeof(*copy));
	struct contended_line *lines =
		g_memdup2(contention->lines, contention->nr_lines * sizeof(*lines));
	struct access *next;
	size_t count = 0;

	for (size_t id = 0; id < contention->nr_lines; id++)
		count += lines[id].nr_accesses;
	copy->accesses = next = allocate_large(count, sizeof(*next));
	copy->lines = lines;
	copy->coverage.doubt_text = g_strdup(contention->coverage.doubt_text);
	for (size_t id = 0; id < contention->nr_lines; id++) {
		lines[id].accesses = next;
		for (size_t i = 0; i < lines[id].nr_accesses; i++, next++) {
			*next = contention->lines[id].accesses[i];
			next->ip = place(context, next);
		}
	}
	return copy;
}

void contention_free(struct contention *contention)
{
	coverage_clear(&contention->coverage);
	free((void *)contention->accesses);
	g_free((void *)contention->lines);
	g_free(contention);
}

struct table_key contention_key(const struct contention *contention, const struct access *access)
{
	struct table_key key = machine_memory_key(contention->session->machine, access->pid,
						  access->time, access->address);

	key.a &= ~(u64)(contention->line_size - 1);
	return key;
}
