/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user parts of chains that the kernel recorded later, on its way back to user mode. */
#include "util/program/callchain/walk.h"

struct deferred_chains {
	GHashTable *all; /* a set of struct deferred_chain */
};

struct deferred_chain {
	u64 cookie;
	s32 tid;
	struct cursor addresses; /* over bytes */
	u8 bytes[];
};

static guint hash_chain(gconstpointer key)
{
	const struct deferred_chain *chain = key;

	return g_int64_hash(&chain->cookie) + (guint)chain->tid;
}

static gboolean same_chain(gconstpointer key_a, gconstpointer key_b)
{
	const struct deferred_chain *a = key_a, *b = key_b;

	return a->cookie == b->cookie && a->tid == b->tid;
}

bool deferred_chains_present(const struct recording *recording)
{
	for (unsigned int i = 0; i < recording->nr_events; i++)
		if (recording->events[i]->attr.flags & ATTR_DEFER_CALLCHAIN)
			return true;
	return false;
}

static void keep_chain(struct deferred_chains *chains, const struct recording *recording,
		       struct record *record)
{
	struct record_origin origin = record_take_origin(recording, record);
	u64 cookie = cursor_u64(&record->body);
	u64 count = cursor_u64(&record->body);
	struct cursor addresses = cursor_slice(&record->body, count, sizeof(u64));
	struct deferred_chain *chain;

	if (addresses.overrun)
		return;
	chain = g_malloc(sizeof(*chain) + addresses.left);
	chain->cookie = cookie;
	chain->tid = origin.tid;
	chain->addresses = cursor_over(chain->bytes, addresses.left, addresses.swap);
	memcpy(chain->bytes, addresses.at, addresses.left);
	g_hash_table_add(chains->all, chain);
}

static void visit_block(void *context, unsigned int worker G_GNUC_UNUSED, struct block *block)
{
	struct record record;

	while (block_next_other(block, &record))
		if (record.type == RECORD_CALLCHAIN_DEFERRED)
			keep_chain(context, block->recording, &record);
}

struct deferred_chains *deferred_chains_read(struct session *session, GError **error)
{
	struct deferred_chains *chains = g_new(struct deferred_chains, 1);

	chains->all = g_hash_table_new_full(hash_chain, same_chain, g_free, NULL);
	if (!session_scan_serial(session, visit_block, chains, error))
		g_clear_pointer(&chains, deferred_chains_free);
	return chains;
}

void deferred_chains_free(struct deferred_chains *chains)
{
	g_hash_table_unref(chains->all);
	g_free(chains);
}

const struct cursor *deferred_chains_find(const struct deferred_chains *chains, s32 tid, u64 cookie)
{
	const struct deferred_chain key = { .cookie = cookie, .tid = tid };
	const struct deferred_chain *chain = g_hash_table_lookup(chains->all, &key);

	return chain ? &chain->addresses : NULL;
}
