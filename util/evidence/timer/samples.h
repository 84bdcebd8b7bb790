/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A recording's timer samples, with the addresses that each used. A large machine gives millions a
 * second, so they are held packed, and each step unpacks only the stretch of time that it works on.
 */
#pragma once

#include "util/base/packed.h"
#include "util/evidence/evidence.h"
#include "util/evidence/timer/places.h"

/* Accesses are cut at this size, and bursts watch no more. A machine's lines may be longer. */
#define TIMER_LINE_SIZE 64

/* The index of a line that stands for all those which just one thread was seen to use. */
#define PRIVATE_LINE 0

/* One access, or its part on one line. */
struct timer_access {
	u64 address;
	u32 line;   /* index in the samples' lines */
	u8 in_site; /* index in its site's accesses */
	u8 size;
	bool blamed : 1, writes : 1;
	union {
		u8 marks; /* what may change once it is packed: see ticks_save_marks() */
		struct {
			bool is_shared : 1; /* its line is written, and has several threads */
			bool is_use : 1;    /* it is its sample's first on such a line */
			bool coincides : 1; /* with another thread's use */
			bool conflict : 1;
		};
	};
};

#define MAX_TIMER_ACCESSES (1 << 30)

struct sampled_line {
	struct table_key key; /* the line's number, and in which memory */
	u32 first_thread;
	u32 nr_blamed;	 /* accesses */
	u32 nr_stalls;	 /* uses that are blamed */
	u32 first_stall; /* the index of its sample */
	bool has_other_thread, written;
	bool side_by_side;  /* enough of its uses coincide to make those conflicts */
	bool meets_closely; /* of those: see MIN_CLOSE_PAIRS */
	_Atomic bool is_contended;
	bool trapped;  /* a watchpoint caught an access to it */
	bool was_held; /* in a burst that showed nothing, as it held up a loop of exclusives */
};

struct timer_sample {
	u64 time;
	u32 first_access;
	u32 place;  /* index in the places */
	u32 thread; /* index in the threads */
	u16 cpu;    /* or ACCESS_NO_CPU */
	u8 nr_accesses;
	union {
		u8 marks; /* as in an access */
		struct {
			bool is_alone : 1;	/* as in struct access */
			bool lacks_address : 1; /* it likely waited for memory, at no known place */
			bool parallel : 1;	/* another thread was running on another CPU */
			bool steady : 1;	/* and also just before and after it */
		};
	};
};

G_STATIC_ASSERT(sizeof(struct timer_sample) == 24); /* or its flags have outgrown its marks */

/* Some samples with their accesses, unpacked. Zeroed ticks are empty. */
struct ticks {
	struct timer_sample *all;
	const struct stack **stacks; /* by sample; NULL without call chains */
	struct timer_access *accesses;
	size_t count, nr_accesses;
	size_t first_sample, first_access; /* their indexes among those of the recording */

	/* Private. */
	size_t room, access_room;
};

/* Samples that follow each other in time. */
struct pack {
	const u8 *piece; /* NULL once it is discarded */
	u64 first_time, last_time;
	u32 count, nr_accesses;
	u32 first_sample, first_access; /* as in ticks */
};

/* An access that a watchpoint caught: that of the `trapped` instruction of its place's site. */
struct trap {
	u64 time, address;
	const struct stack *stack;
	u32 place, thread, line; /* as in a sample and an access */
	u16 cpu;
	u8 size;
	bool writes;
	bool was_held;	 /* its thread got no further until the watchpoint was spent */
	bool was_joined; /* of those: another thread came to the line meanwhile */
};

/* A stretch of time in which watchpoints were armed. */
struct burst {
	u64 start, end;
	u64 length;	 /* of the time in which they caught every access of their threads */
	u8 words;	 /* BIT(offset / 8) of those that they covered */
	bool is_partial; /* threads that they did not watch may have used the line */
};

struct timer_samples {
	unsigned int nr_workers;
	size_t count, nr_accesses; /* of every sample in user code, or in the kernel with a site */
	struct sorter *sorter;	   /* has them until their lines are found; then the packs do */
	GArray *packs;		   /* in time order */
	u8 *sample_marks, *access_marks;
	GArray *lines;		 /* struct sampled_line */
	unsigned int line_shift; /* of the size of those, which is at least TIMER_LINE_SIZE */
	struct timer_places *places;
	struct table threads; /* numbers each pid and tid */

	/*
	 * Both in time order. Timer samples during a burst are left out: they would fall on the
	 * traps.
	 */
	GArray *traps, *bursts;
	double trap_time; /* nanoseconds: the shortest common gap between a thread's traps */
	u64 nr_in_kernel, nr_alone_in_kernel;
	GHashTable *kernel_functions; /* const struct function * -> how many of those it has */
};

struct timer_samples *timer_samples_new(unsigned int nr_workers);
void timer_samples_free(struct timer_samples *samples);
DEFINE_AUTO(struct timer_samples, timer_samples_free)

/* Scans the samples of @event, which has all general registers. Notes code that it cannot read. */
struct timer_samples *timer_samples_decode(struct session *session, const struct event *event,
					   struct stacks *stacks, GError **error);

/* Fills the lines, tells each access and trap its line, and moves the samples to the packs. */
void timer_samples_find_lines(struct timer_samples *samples, const struct session *session);

/* Takes over @packs, the next in time. After the last, timer_samples_seal() gives them marks. */
void timer_samples_add_packs(struct timer_samples *samples, GArray *packs);
void timer_samples_seal(struct timer_samples *samples);

/* Gets the ticks of one pack. Of what it changes, the marks are kept. */
typedef void ticks_visitor(void *context, struct ticks *ticks);

/* Visits each pack, on several threads. */
void timer_samples_visit(const struct timer_samples *samples, ticks_visitor *visit, void *context);

/* The same one at a time, in time order. Only the unpacking is done side by side. */
void timer_samples_visit_in_order(const struct timer_samples *samples, ticks_visitor *visit,
				  void *context);

void pack_discard(struct pack *pack);

static inline struct pack *timer_pack(const struct timer_samples *samples, size_t index)
{
	return &g_array_index(samples->packs, struct pack, index);
}

void ticks_clear(struct ticks *ticks);
DEFINE_AUTO(struct ticks, ticks_clear)

/* Declares a pointer to empty ticks, which are cleared when it leaves scope. */
#define SCOPED_TICKS(name)                                     \
	AUTO(ticks_clear) struct ticks *name = &(struct ticks) \
	{                                                      \
		0                                              \
	}

/* Sets @ticks to the packs from @first up to @end, as they were before any marks were saved. */
void ticks_load_unmarked(struct ticks *ticks, const struct timer_samples *samples, size_t first,
			 size_t end);
/* To the pack @index, with its marks. */
void ticks_load(struct ticks *ticks, const struct timer_samples *samples, size_t index);

/* Keeps for later loads the marks of @pack, whose samples and accesses are among the @ticks. */
void ticks_save_marks(const struct ticks *ticks, const struct timer_samples *samples,
		      const struct pack *pack);

/* Packs all @ticks, which are in time order, and leaves them empty. Returns their struct pack. */
GArray *ticks_make_packs(struct ticks *ticks, struct packer *packer);

/* The same into one piece, if they fit: for ticks_unpack(), which adds them to others. */
const u8 *ticks_pack(struct ticks *ticks, struct packer *packer);
void ticks_unpack(struct ticks *ticks, const u8 *piece);

/* For so many more. */
void ticks_make_room(struct ticks *ticks, size_t count, size_t nr_accesses, bool with_stacks);

/* There must be room for it. */
static inline void ticks_add(struct ticks *ticks, const struct timer_sample *sample,
			     const struct timer_access *accesses, const struct stack *stack)
{
	size_t index = ticks->count++, first = ticks->nr_accesses, count = sample->nr_accesses;

	if (ticks->stacks)
		ticks->stacks[index] = stack;
	ticks->nr_accesses += count;
	ticks->all[index] = *sample;
	ticks->all[index].first_access = (u32)first;
	for (size_t i = 0; i < count; i++)
		ticks->accesses[first + i] = accesses[i];
}

static inline void ticks_empty(struct ticks *ticks)
{
	ticks->count = ticks->nr_accesses = 0;
}

/* NULL if the sample's code is unknown. */
static inline const struct sample_site *timer_sample_site(const struct timer_samples *samples,
							  const struct timer_sample *sample)
{
	return place_at(&samples->places->known, sample->place)->site;
}

static inline struct timer_access *
timer_access_at(const struct ticks *ticks, const struct timer_sample *sample, unsigned int number)
{
	return &ticks->accesses[sample->first_access + number];
}

/* BIT(offset) of each that it touches. On a line of over 64 bytes, a bit stands for several. */
static inline u64 timer_access_bytes(const struct timer_access *access, unsigned int line_shift)
{
	unsigned int coarser = line_shift - __builtin_ctz(TIMER_LINE_SIZE);
	u64 first = access->address >> coarser,
	    last = (access->address + access->size - 1) >> coarser;

	return UINT64_MAX >> (TIMER_LINE_SIZE - 1 - (last - first)) << first % TIMER_LINE_SIZE;
}

/* The key of the line at @address, which @pid has in @map or in none. */
static inline struct table_key timer_line_key(const struct timer_samples *samples,
					      const struct map *map, s32 pid, u64 address)
{
	struct table_key key = memory_key(map, pid, address);

	key.a >>= samples->line_shift;
	return key;
}

static inline bool line_is_shared(const struct sampled_line *line)
{
	return line->has_other_thread & line->written;
}

static inline struct sampled_line *timer_line(const struct timer_samples *samples, u32 index)
{
	return &g_array_index(samples->lines, struct sampled_line, index);
}
