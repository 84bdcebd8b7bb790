/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * In the first pass, threads take turns at the finder, and each reads ahead while it waits. Once
 * there is something to unpack, one more thread takes the finder over, so that zstd's window stays
 * in one core's cache. Later passes go by the list of blocks that the first one made.
 */
#include "util/perfdata/reader.h"

#include "util/base/parallel.h"
#include "util/perfdata/finder.h"
#include "util/perfdata/frame.h"
#include "util/perfdata/private.h"

#define RING_SIZE 8
/* The unpacker sets the pace, so it is spared waking a thread for each block. */
#define BLOCKS_A_WAKE (RING_SIZE / 2)

struct unpacker {
	pthread_t thread;
	struct attempt ring[RING_SIZE]; /* an empty block is the last */
	u64 done[RING_SIZE];
	struct turns filled, emptied;
	_Atomic bool must_stop;
};

struct reader {
	const struct recording *recording;
	const struct block_list *known; /* from an earlier pass; or NULL */

	/* These belong to the thread whose turn it is. */
	struct turns turns;
	struct finder finder;	   /* unless there is an unpacker */
	struct unpacker *unpacker; /* or NULL */
	struct block_list *found;  /* or NULL */

	pthread_mutex_t lock; /* of the rest */
	size_t nr_tickets, nr_served;
	struct forecast forecast;
	u64 done, total;
	GError *error;
};

struct reader *reader_new(const struct recording *recording, enum reader_mode mode)
{
	struct reader *reader = g_new(struct reader, 1);

	*reader = (struct reader){ recording, .turns = TURNS_INIT,
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	finder_init(&reader->finder, recording, mode);
	reader->forecast = finder_forecast(&reader->finder);
	reader->total = reader->finder.total;
	if (mode == READ_DECOMPRESSED && recording->priv->blocks) {
		reader->known = recording->priv->blocks;
		reader->total = reader->known->size;
	} else if (mode == READ_DECOMPRESSED && !recording->priv->is_too_large_to_keep) {
		reader->found = block_list_new();
	}
	return reader;
}

static void *unpack_all(void *context)
{
	struct reader *reader = context;
	struct unpacker *unpacker = reader->unpacker;
	bool has_more = true;

	for (size_t i = 0; has_more; i++) {
		turns_wait(&unpacker->emptied, i < RING_SIZE ? 0 : i - RING_SIZE + 1);
		if (unpacker->must_stop)
			break;
		has_more = finder_next(&reader->finder, &unpacker->ring[i % RING_SIZE]);
		unpacker->done[i % RING_SIZE] = reader->finder.done;
		turns_pass(&unpacker->filled);
	}
	/* A thread may be waiting for blocks past the last one. */
	for (size_t i = 1; i < BLOCKS_A_WAKE; i++)
		turns_pass(&unpacker->filled);
	return NULL;
}

static void unpacker_free(struct unpacker *unpacker)
{
	for (size_t i = 0; i < RING_SIZE; i++)
		g_byte_array_unref(unpacker->ring[i].buffer);
	g_free(unpacker);
}

static void start_unpacker(struct reader *reader)
{
	struct unpacker *unpacker = reader->unpacker = g_new(struct unpacker, 1);

	*unpacker = (struct unpacker){ .filled = TURNS_INIT, .emptied = TURNS_INIT };
	for (size_t i = 0; i < RING_SIZE; i++)
		unpacker->ring[i].buffer = g_byte_array_new();
	if (pthread_create(&unpacker->thread, NULL, unpack_all, reader))
		g_clear_pointer(&reader->unpacker, unpacker_free);
}

static void stop_unpacker(struct reader *reader)
{
	if (!reader->unpacker)
		return;
	reader->unpacker->must_stop = true;
	turns_pass(&reader->unpacker->emptied);
	pthread_join(reader->unpacker->thread, NULL);
	g_clear_pointer(&reader->unpacker, unpacker_free);
}

void reader_free(struct reader *reader)
{
	stop_unpacker(reader);
	finder_clear(&reader->finder);
	g_clear_pointer(&reader->found, block_list_free);
	g_clear_error(&reader->error);
	g_free(reader);
}

/* Returns how many stored bytes are done with it. */
static u64 take_unpacked(struct unpacker *unpacker, struct attempt *attempt)
{
	size_t next = unpacker->emptied.now;
	const struct attempt *ready = &unpacker->ring[next % RING_SIZE];
	u64 done;

	if (unpacker->filled.now <= next)
		turns_wait(&unpacker->filled, next + BLOCKS_A_WAKE);
	done = unpacker->done[next % RING_SIZE];
	attempt->place = ready->place;
	attempt->block = ready->block;
	if (!ready->block.size)
		return done;
	g_byte_array_set_size(attempt->buffer, 0);
	attempt->block.records.at = g_byte_array_append(attempt->buffer, ready->block.records.at,
							(guint)ready->block.size)
					    ->data;
	turns_pass(&unpacker->emptied);
	return done;
}

static void take_turn(struct reader *reader, struct attempt *attempt)
{
	struct forecast forecast = { .fd = -1 };
	u64 done;

	if (reader->unpacker) {
		done = take_unpacked(reader->unpacker, attempt);
	} else {
		finder_next(&reader->finder, attempt);
		forecast = finder_forecast(&reader->finder);
		done = reader->finder.done;
		if (attempt->block.size && attempt->place.fd < 0)
			start_unpacker(reader);
	}
	pthread_mutex_lock(&reader->lock);
	reader->nr_served++;
	reader->forecast = forecast;
	reader->done = done;
	pthread_mutex_unlock(&reader->lock);
}

static bool find_block(struct reader *reader, GByteArray *buffer, struct block *block)
{
	struct attempt attempt = { .buffer = buffer };
	size_t ticket, nr_before;
	struct forecast forecast;
	bool is_unpacked;

	pthread_mutex_lock(&reader->lock);
	if (reader->error) {
		pthread_mutex_unlock(&reader->lock);
		return false;
	}
	ticket = reader->nr_tickets++;
	nr_before = ticket - reader->nr_served;
	forecast = reader->forecast;
	pthread_mutex_unlock(&reader->lock);

	finder_read_ahead(reader->recording, forecast, nr_before, &attempt);
	turns_wait(&reader->turns, ticket);
	take_turn(reader, &attempt);
	*block = attempt.block;
	is_unpacked = attempt.place.fd < 0;
	if (block->size && reader->found)
		block_list_add(reader->found, &attempt.place);
	turns_pass(&reader->turns);
	if (block->size && reader->found && is_unpacked)
		block_list_store(reader->found, attempt.place, block->records.at);
	return block->size;
}

static bool take_place(struct reader *reader, struct block_place *place, u32 *index)
{
	bool taken;

	pthread_mutex_lock(&reader->lock);
	taken = !reader->error && reader->nr_tickets < reader->known->places->len;
	if (taken) {
		*index = (u32)reader->nr_tickets++;
		*place = g_array_index(reader->known->places, struct block_place, *index);
		reader->done += place->size;
	}
	pthread_mutex_unlock(&reader->lock);
	return taken;
}

static bool reread_block(struct reader *reader, GByteArray *buffer, struct block *block)
{
	const struct recording *recording = reader->recording;
	struct block_place place;
	GError *error = NULL;
	u32 index;
	u8 *bytes;

	if (!take_place(reader, &place, &index))
		return false;
	bytes = room_to_read(buffer, place.offset, place.size);
	if (input_read(recording, place.fd, place.offset, bytes, place.size, &error)) {
		/*
		 * Whoever walks a block trusts its framing, and the file may have been written to.
		 */
		struct record_frame frame =
			frame_records(cursor_over(bytes, place.size, recording->swap));

		*block = block_of_frame(recording, index, &frame);
		if (frame.size == place.size)
			return true;
		fail(&error, "%s changed while it was being read", recording->name);
	}
	pthread_mutex_lock(&reader->lock);
	g_clear_error(&reader->error);
	reader->error = error;
	pthread_mutex_unlock(&reader->lock);
	/* Other threads may have later blocks, and be waiting for this one to be done. */
	*block = (struct block){ recording, .index = index };
	return true;
}

bool reader_next(struct reader *reader, GByteArray *buffer, struct block *block)
{
	return reader->known ? reread_block(reader, buffer, block)
			     : find_block(reader, buffer, block);
}

void reader_progress(struct reader *reader, u64 *done, u64 *total)
{
	pthread_mutex_lock(&reader->lock);
	*done = reader->done;
	*total = reader->total;
	pthread_mutex_unlock(&reader->lock);
}

void reader_stop(struct reader *reader)
{
	pthread_mutex_lock(&reader->lock);
	if (!reader->error)
		g_set_error(&reader->error, C2C_ERROR, C2C_ERROR_CANCELLED, "stopped reading %s",
			    reader->recording->name);
	pthread_mutex_unlock(&reader->lock);
}

bool reader_finish(struct reader *reader, GError **error)
{
	stop_unpacker(reader);
	if (!reader->error)
		reader->error = g_steal_pointer(&reader->finder.error);
	if (reader->error) {
		g_propagate_error(error, g_steal_pointer(&reader->error));
		return false;
	}
	if (reader->found && reader->found->has_gap)
		reader->recording->priv->is_too_large_to_keep = true;
	else if (reader->found)
		reader->recording->priv->blocks = g_steal_pointer(&reader->found);
	if (reader->finder.damage && reader->finder.mode == READ_DECOMPRESSED)
		notes_add(reader->recording->notes, "%s has %s: only the samples before that count",
			  reader->recording->name, reader->finder.damage);
	return true;
}
