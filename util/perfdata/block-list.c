/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/block-list.h"

#include <unistd.h>

#include "util/perfdata/temporary.h"

struct block_list *block_list_new(void)
{
	struct block_list *list = g_new0(struct block_list, 1);

	list->places = g_array_new(false, false, sizeof(struct block_place));
	list->unpacked = -1;
	return list;
}

void block_list_free(struct block_list *list)
{
	if (list->unpacked >= 0)
		close(list->unpacked);
	g_array_unref(list->places);
	g_free(list);
}

static void find_room(struct block_list *list, struct block_place *place)
{
	if (list->unpacked < 0 && !list->has_gap) {
		list->unpacked = temporary_open(NULL);
		list->room = temporary_room(list->unpacked);
	}
	place->offset = list->unpacked_size;
	list->unpacked_size += place->size;
	if (list->unpacked_size > list->room)
		list->has_gap = true;
	if (!list->has_gap)
		place->fd = list->unpacked;
}

void block_list_add(struct block_list *list, struct block_place *place)
{
	if (place->fd < 0)
		find_room(list, place);
	g_array_append_val(list->places, *place);
	list->size += place->size;
}

void block_list_store(struct block_list *list, struct block_place place, const void *data)
{
	if (place.fd >= 0 && !temporary_write(place.fd, place.offset, data, place.size))
		list->has_gap = true;
}
