/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libdwfl's unwinder wants a session of its own for each process and thread of ours. So libdw only
 * reads the rule for an address, once, and applying it takes no lock.
 */
#include "util/program/callchain/walk.h"

#include <pthread.h>

#include "util/base/parallel.h"
#include "util/program/callchain/cfi.h"

/* One code address in an object, and how to unwind from it. */
struct rule_site {
	struct dso *dso;
	u64 offset;
	bool has_file;
	struct cfi_rule *rule; /* or NULL */
};

struct unwinder {
	const struct session *session;
	const struct arch *arch;
	GHashTable *sites[MAX_WORKERS]; /* sets of struct rule_site */
	pthread_mutex_t lock;		/* over the objects */
};

static guint hash_site(gconstpointer key)
{
	const struct rule_site *site = key;

	return g_int64_hash(&site->offset) ^ g_direct_hash(site->dso);
}

static gboolean same_site(gconstpointer key_a, gconstpointer key_b)
{
	const struct rule_site *a = key_a, *b = key_b;

	return a->dso == b->dso && a->offset == b->offset;
}

static void site_free(gpointer data)
{
	struct rule_site *site = data;

	g_clear_pointer(&site->rule, cfi_rule_free);
	g_free(site);
}

struct unwinder *unwinder_new(struct session *session)
{
	const struct arch *arch = arch_of_elf_machine(recording_elf_machine(session->recording));
	struct unwinder *unwinder;

	if (!arch)
		return NULL;

	unwinder = g_new0(struct unwinder, 1);
	unwinder->session = session;
	unwinder->arch = arch;
	for (unsigned int i = 0; i < session->nr_workers; i++)
		unwinder->sites[i] = g_hash_table_new_full(hash_site, same_site, site_free, NULL);
	pthread_mutex_init(&unwinder->lock, NULL);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	for (unsigned int i = 0; i < unwinder->session->nr_workers; i++)
		g_hash_table_unref(unwinder->sites[i]);
	pthread_mutex_destroy(&unwinder->lock);
	g_free(unwinder);
}

static void read_site(struct rule_site *site)
{
	u64 address;

	site->has_file = dso_elf(site->dso) != NULL;
	if (site->has_file && dso_link_address(site->dso, site->offset, &address))
		site->rule = cfi_rule_new(site->dso, address);
}

/* NULL where nothing is mapped. */
static const struct rule_site *find_site(struct unwinder *unwinder, unsigned int worker,
					 const struct hop *hop)
{
	struct rule_site key = { 0 }, *site;

	if (!hop->map)
		return NULL;
	key.dso = hop->map->dso;
	key.offset = map_offset(hop->map, hop->ip);
	site = g_hash_table_lookup(unwinder->sites[worker], &key);
	if (site)
		return site;

	site = g_memdup2(&key, sizeof(key));
	pthread_mutex_lock(&unwinder->lock);
	read_site(site);
	pthread_mutex_unlock(&unwinder->lock);
	g_hash_table_add(unwinder->sites[worker], site);
	return site;
}

/* For code without CFI: its frame pointer may point to the caller's, with the return address. */
static bool follow_frame_pointer(const struct arch *arch, struct cfi_frame *frame)
{
	u64 at, next, return_address;

	if (!cfi_get(frame, arch->frame_pointer, &at) || !cfi_read(frame, at, &next) ||
	    !cfi_read(frame, at + sizeof(u64), &return_address))
		return false;
	frame->pc = return_address;
	frame->known = 0;
	cfi_set(frame, arch->frame_pointer, next);
	cfi_set(frame, arch->stack_pointer, at + 2 * sizeof(u64));
	return true;
}

/* Turns @frame into its caller's. It must move up the stack, or at least to other code. */
static bool step(const struct arch *arch, const struct cfi_rule *rule, struct cfi_frame *frame)
{
	u64 pc = frame->pc, bottom = frame->registers[arch->stack_pointer], top;

	if (!(rule ? cfi_rule_apply(rule, arch->stack_pointer, frame)
		   : follow_frame_pointer(arch, frame)))
		return false;
	frame->pc &= arch->return_address_mask;
	top = frame->registers[arch->stack_pointer];
	return frame->pc && (top > bottom || (rule && frame->pc != pc));
}

static void load_registers(const struct arch *arch, const struct sample *sample,
			   struct cfi_frame *frame)
{
	/* DWARF numbers the program counter next, and the rules of a PLT read it. */
	for (unsigned int i = 0; i < MIN(arch->nr_registers + 1U, MAX_REGISTERS); i++) {
		u64 value;

		if (sample_user_register(sample, arch->sampled_as[i], &value))
			cfi_set(frame, i, value);
	}
}

size_t unwind_stack(struct unwinder *unwinder, unsigned int worker, const struct sample *sample,
		    struct hop hops[MAX_CHAIN_DEPTH])
{
	const struct arch *arch = unwinder->arch;
	struct cfi_frame frame = { .stack = sample->user_stack };
	bool interrupted = true; /* pc is the instruction itself, and no return address */
	size_t count = 0;

	load_registers(arch, sample, &frame);
	if (sample->user_regs_abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !sample_user_register(sample, arch_sampled_pc(arch), &frame.pc) ||
	    !cfi_get(&frame, arch->stack_pointer, &frame.stack_address))
		return 0;
	/* A helper has no frame, and leaves alone what its caller's rules need. */
	if (sample->left_helper)
		frame.pc = sample->ip;

	while (count < MAX_CHAIN_DEPTH) {
		struct hop hop = hop_at(unwinder->session, sample, PERF_RECORD_MISC_USER,
					frame.pc - !interrupted);
		const struct rule_site *site = find_site(unwinder, worker, &hop);
		const struct cfi_rule *rule = site ? site->rule : NULL;

		if (site && !site->has_file)
			break;
		interrupted = rule && rule->is_signal_frame;
		if (interrupted) /* a handler returns to its start */
			hop.ip = frame.pc;
		hops[count++] = hop;
		if (!step(arch, rule, &frame))
			break;
	}
	return count;
}

bool unwind_leaf(struct unwinder *unwinder, unsigned int worker, const struct sample *sample,
		 u64 leaf, struct hop *caller)
{
	const struct arch *arch = unwinder->arch;
	const struct rule_site *site;
	struct hop hop;
	u64 link;

	if (arch->link_register == NO_REGISTER ||
	    !sample_user_register(sample, arch->link_register, &link))
		return false;
	hop = hop_at(unwinder->session, sample, PERF_RECORD_MISC_USER, leaf);
	site = find_site(unwinder, worker, &hop);
	link &= arch->return_address_mask;
	if (!link || !site || !site->rule || site->rule->is_outermost ||
	    site->rule->registers[arch->link_register])
		return false;
	*caller = hop_at(unwinder->session, sample, PERF_RECORD_MISC_USER, link - 1);
	return true;
}
