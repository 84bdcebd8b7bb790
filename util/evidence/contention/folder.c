/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each worker finds its own models, so an access may have one for each. Their numbers differ from
 * run to run, and mean nothing.
 */
#include "util/evidence/contention/folder.h"

#include <stdatomic.h>

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/evidence/contention/kept.h"

/* An access is compared by its bytes, so that no member can be forgotten. */
#define NR_WORDS (sizeof(struct access) / sizeof(u64))
#define TIME_WORDS 1 /* they come first */

struct model {
	u64 words[NR_WORDS]; /* of an access without its time */
	u32 number;
};

struct modeller {
	struct table hashes; /* -> index in models */
	struct pile models;
} WORKER_LOCAL;

struct folder {
	unsigned int nr_workers;
	struct modeller *modellers;
	struct kept *repeats;
	size_t nr_lines;
	atomic_uint nr_models;
	struct access *models; /* of all workers, once they are dealt */
};

struct folder *folder_new(unsigned int nr_workers, size_t nr_lines)
{
	struct folder *folder = g_new0(struct folder, 1);

	folder->nr_workers = nr_workers;
	folder->nr_lines = nr_lines;
	folder->modellers = workers_new(struct modeller, nr_workers);
	folder->repeats = kept_new(nr_workers, nr_lines, sizeof(struct repeat));
	return folder;
}

void folder_free(struct folder *folder)
{
	for (unsigned int i = 0; i < folder->nr_workers; i++) {
		table_clear(&folder->modellers[i].hashes);
		g_free(folder->modellers[i].models.items);
	}
	free(folder->modellers);
	kept_free(folder->repeats);
	free(folder->models);
	g_free(folder);
}

static u32 find_model(struct folder *folder, struct modeller *modeller, const struct access *access)
{
	struct table_key key = { 0 };
	u64 words[NR_WORDS] = { 0 };

#pragma GCC unroll 8
	for (size_t i = TIME_WORDS; i < NR_WORDS; i++) {
		memcpy(&words[i], (const u64 *)access + i, sizeof(u64));
		key.a += (words[i] ^ words[i] >> 32) * (hash_bits(i + 1, 64) | 1);
	}
	for (;; key.b++) {
		u32 index = table_number(&modeller->hashes, key);
		struct model *model;
		u64 difference = 0;

		if (index == modeller->models.count) {
			model = pile_add(&modeller->models, struct model);
			memcpy(model->words, words, sizeof(words));
			model->number = folder->nr_models++;
		}
		model = (struct model *)modeller->models.items + index;
#pragma GCC unroll 8
		for (size_t i = 0; i < NR_WORDS; i++)
			difference |= model->words[i] ^ words[i];
		if (!difference)
			return model->number;
	}
}

void folder_add(struct folder *folder, unsigned int worker, u32 run, u32 line,
		const struct access *access)
{
	u32 model = find_model(folder, &folder->modellers[worker], access);
	struct repeat *repeat = kept_add(folder->repeats, worker, run, line);

	*repeat = (struct repeat){ access->time, model };
}

void folder_deal(struct folder *folder, struct contended_line *lines)
{
	struct access *models = allocate_large(folder->nr_models, sizeof(*models));

	for (unsigned int worker = 0; worker < folder->nr_workers; worker++) {
		const struct pile *pile = &folder->modellers[worker].models;
		const struct model *found = pile->items;

		for (size_t i = 0; i < pile->count; i++)
			memcpy(&models[found[i].number], found[i].words, sizeof(*models));
	}
	folder->models = models;
	kept_deal(folder->repeats, lines);
	for (size_t i = 0; i < folder->nr_lines; i++)
		lines[i].stored = models;
}
