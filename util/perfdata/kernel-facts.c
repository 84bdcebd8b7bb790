/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/kernel-facts.h"

void put_entry(struct bytes *out, const struct attached_entry *entry)
{
	u64 count = 0;

	put_u64(out, entry->pc);
	put_u64(out, entry->stack_pointer);
	put_u64(out, entry->frame_pointer);
	put_u64(out, entry->link_register);
	for (size_t i = 0; i < G_N_ELEMENTS(entry->stack); i++)
		count += entry->stack[i] != 0;
	put_u64(out, count);
	for (size_t i = 0; i < G_N_ELEMENTS(entry->stack); i++) {
		if (entry->stack[i]) {
			put_u64(out, i);
			put_u64(out, entry->stack[i]);
		}
	}
}

bool take_entry(struct cursor *data, struct attached_entry *entry)
{
	*entry = (struct attached_entry){ .pc = cursor_u64(data) };
	entry->stack_pointer = cursor_u64(data);
	entry->frame_pointer = cursor_u64(data);
	entry->link_register = cursor_u64(data);
	for (u64 left = cursor_u64(data); left && !data->overrun; left--) {
		u64 index = cursor_u64(data), word = cursor_u64(data);

		if (index < G_N_ELEMENTS(entry->stack))
			entry->stack[index] = word;
	}
	return !data->overrun;
}

void put_slab(struct bytes *out, const struct attached_slab *slab)
{
	put_u64(out, slab->page);
	put_u64(out, slab->first_object);
	put_u64(out, slab->stride);
	put_u64(out, slab->object_size);
	put_u64(out, slab->is_merged);
	put_name(out, slab->cache);
}

bool take_slab(struct cursor data, struct attached_slab *slab)
{
	slab->page = cursor_u64(&data);
	slab->first_object = cursor_u64(&data);
	slab->stride = cursor_u64(&data);
	slab->object_size = cursor_u64(&data);
	slab->is_merged = cursor_u64(&data);
	slab->cache = take_interned_name(&data);
	return !data.overrun;
}

/* Most caches are made by KMEM_CACHE(), which names them after their struct. */
const char *slab_struct_name(const char *cache)
{
	static const char *const others[][2] = {
		{ "filp", "file" },
		{ "files_cache", "files_struct" },
		{ "fs_cache", "fs_struct" },
		{ "signal_cache", "signal_struct" },
		{ "sighand_cache", "sighand_struct" },
		{ "cred_jar", "cred" },
		{ "mnt_cache", "mount" },
		{ "inode_cache", "inode" },
		{ "shmem_inode_cache", "shmem_inode_info" },
		{ "sock_inode_cache", "socket_alloc" },
		{ "skbuff_head_cache", "sk_buff" },
		{ "eventpoll_epi", "epitem" },
		{ "TCP", "tcp_sock" },
		{ "TCPv6", "tcp6_sock" },
		{ "UDP", "udp_sock" },
		{ "UDPv6", "udp6_sock" },
		{ "UNIX", "unix_sock" },
		{ "UNIX-STREAM", "unix_sock" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
		if (!strcmp(cache, others[i][0]))
			return others[i][1];
	}
	return cache;
}
