/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A place is a code address, in one map, at which timer samples fell. Its site says which accesses
 * lie around it, and is decoded once for all the processes that map that code.
 */
#pragma once

#include "util/arch/site.h"
#include "util/base/notes.h"
#include "util/evidence/timer/calibration.h"
#include "util/program/session.h"

/* The index of a place without code, for samples that are not of 64-bit code. */
#define NO_PLACE 0

struct timer_place {
	const struct sample_site *site; /* NULL if the code cannot be read */
	u64 bias;			/* its address, less the one in the ELF file */
	bool is_in_helper;		/* as its site says */
	bool teaches;			/* a sample tells more than that it was here: see hints.h */
	bool needs_hints;		/* to know its accesses */
	struct dso *dso;
	u64 nr_samples;
	u64 nr_lacking; /* of those: they waited for memory, but do not show where */
};

struct place_list {
	struct table keys; /* see place_key() */
	GArray *all;	   /* struct timer_place */
};

struct timer_places {
	struct place_list known;
	struct timer_sight sight; /* set it before any place is added */

	/* Private. */
	struct table site_keys; /* an object and an offset, which many processes may map */
	GPtrArray *sites;
};

struct timer_places *timer_places_new(void);
void timer_places_free(struct timer_places *places);

/* Returns the index of the place at @ip in @map, which may be NULL. Not thread-safe. */
u32 timer_places_add(struct timer_places *places, const struct map *map, u64 ip);

/* Notes the objects in which many of @nr_samples samples could not be decoded. */
void timer_places_note_unreadable(const struct timer_places *places, u64 nr_samples,
				  struct notes *notes);

/* Notes it if so many of @nr_samples samples lack an address that a busy line may be missed. */
void timer_places_note_hidden(const struct timer_places *places, u64 nr_samples,
			      struct session *session);

/* Brings @copy, which may be zeroed, up to date: one thread can search that while another adds. */
void place_list_update(struct place_list *copy, const struct place_list *original);
void place_list_clear(struct place_list *list);

static inline struct table_key place_key(const struct map *map, u64 ip)
{
	return (struct table_key){ map ? ip : 0, (uintptr_t)map };
}

static inline struct timer_place *place_at(const struct place_list *list, u32 index)
{
	return &g_array_index(list->all, struct timer_place, index);
}
