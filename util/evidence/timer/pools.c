/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines of a large array have too few timer samples to be judged one by one. So their samples
 * are pooled by the instruction that made them, and each pool is judged.
 */
#include "util/evidence/timer/coincidences.h"

#include "util/base/numbering.h"
#include "util/base/sort.h"

/* The samples of one piece of code on sparse lines which other threads use too. */
struct pool {
	struct meetings on_line, in_region;
	u64 nr_overlaps; /* samples to bytes that are written, and that another thread uses */
	double chance_overlaps;
	u64 nr_stays; /* parallel samples whose thread was on the line at its last sample too */
	u32 nr_lines, last_line;
	bool locked;
};

struct judge {
	const struct crowd *crowd;
	const struct timer_samples *samples;
	u64 nr_parallel;

	/* For each thread, on the line at hand; zeros between two lines. */
	u64 *thread_bytes;
	u32 *thread_samples;

	struct table codes; /* -> index in pools */
	GArray *pools;
	GArray *pooled; /* struct line_use: those that are in a pool, line by line */
};

/* What a use of a sparse line is judged by. */
struct touch {
	u64 bytes; /* BIT(offset) of each */
	bool locked;
};

static const struct timer_sample *sample_of(const struct judge *judge, struct line_use use)
{
	return &judge->crowd->ticks.all[use.sample];
}

static struct timer_access *access_of(const struct judge *judge, struct line_use use)
{
	return &judge->crowd->ticks.accesses[use.access];
}

static struct touch touch_of(const struct judge *judge, struct line_use use)
{
	const struct timer_sample *sample = sample_of(judge, use);
	const struct sample_site *site = timer_sample_site(judge->samples, sample);
	const struct timer_access *first = access_of(judge, use);
	struct touch touch = { 0 };

	for (const struct timer_access *access = first;
	     access < timer_access_at(&judge->crowd->ticks, sample, sample->nr_accesses);
	     access++) {
		if (access->line != first->line)
			continue;
		touch.locked |= site->accesses[access->in_site].instruction->locked;
		touch.bytes |= timer_access_bytes(access, judge->samples->line_shift);
	}
	return touch;
}

/* The copies of an instruction in an unrolled loop differ only in their displacements. */
static u64 job_of(const struct decoded_function *function, const struct site_access *access)
{
	const struct memory_operand *memory = access->memory;

	if (memory->pc_relative || function->is_excerpt)
		return access->instruction->address;
	return (uintptr_t)function ^ (u64)memory->base << 56 ^ (u64)memory->writes << 63;
}

static struct pool *pool_of(struct judge *judge, struct line_use use)
{
	const struct sample_site *site = timer_sample_site(judge->samples, sample_of(judge, use));
	u64 job = job_of(site->function, &site->accesses[access_of(judge, use)->in_site]);

	return numbered_item(judge->pools, struct pool, number_of(&judge->codes, job, 0));
}

/*
 * For each use of @line, how many other threads' uses could conflict with it, at any time. For
 * g_free().
 */
static u32 *count_others(const struct judge *judge, struct group line)
{
	struct window window = window_over(judge->crowd, 0, line, UINT64_MAX);
	u32 *counts = g_new(u32, line.count);

	for (size_t i = 0; i < line.count; i++)
		counts[i] = window_count(&window, i).all;
	window_close(&window);
	return counts;
}

struct line_bytes {
	u64 used, shared, written;
};

/* Which bytes of @line are used, by several threads, and written. Fills judge->thread_bytes. */
static struct line_bytes survey_bytes(struct judge *judge, struct group line)
{
	struct line_bytes bytes = { 0 };

	for (size_t i = 0; i < line.count; i++) {
		u64 *own = &judge->thread_bytes[sample_of(judge, line.uses[i])->thread];
		u64 touched = touch_of(judge, line.uses[i]).bytes;

		bytes.shared |= touched & bytes.used & ~*own;
		bytes.used |= touched;
		bytes.written |= line.uses[i].writes ? touched : 0;
		*own |= touched;
	}
	return bytes;
}

/*
 * Whether the threads have so many samples on the line that many would coincide if they came at
 * random times. Then few do because a task moves between threads, and not for want of samples.
 */
static bool is_busy_in_turns(const struct judge *judge, struct group line, const u32 *nr_others)
{
	u64 period = judge->crowd->period;
	double length = (double)(sample_of(judge, line.uses[line.count - 1])->time -
				 sample_of(judge, line.uses[0])->time + period);
	double nr_pairs = 0;

	for (size_t i = 0; i < line.count; i++)
		nr_pairs += nr_others[i];
	return nr_pairs * (double)period / length >= SPARSE_LINE;
}

static bool stays(const struct judge *judge, struct group line, size_t index)
{
	const struct timer_sample *sample = sample_of(judge, line.uses[index]);
	const struct timer_sample *last = index ? sample_of(judge, line.uses[index - 1]) : NULL;

	return last && sample->parallel && last->thread == sample->thread &&
	       sample->time - last->time < STEADY_PERIODS * judge->crowd->period;
}

/* Adds the uses of the sparse @line to the pools of their instructions. */
static void pool_line(struct judge *judge, struct group line)
{
	g_autofree u32 *nr_others = count_others(judge, line);
	struct line_bytes bytes;
	struct sweep sweep;

	if (is_busy_in_turns(judge, line, nr_others))
		return;
	bytes = survey_bytes(judge, line);
	sweep = sweep_open(judge->crowd, line, 0);
	for (size_t i = 0; i < line.count; i++) {
		struct meetings meetings = meetings_of(judge->crowd, &sweep, i);
		struct touch touch = touch_of(judge, line.uses[i]);
		u64 own = judge->thread_bytes[sample_of(judge, line.uses[i])->thread];
		struct pool *pool;

		if (!nr_others[i])
			continue;
		g_array_append_val(judge->pooled, line.uses[i]);
		pool = pool_of(judge, line.uses[i]);
		add_meetings(&pool->on_line, &meetings);
		pool->nr_overlaps += !!(touch.bytes & bytes.shared & bytes.written);
		pool->chance_overlaps +=
			(double)count_bits(bytes.shared | (bytes.used & ~own)) / TIMER_LINE_SIZE;
		pool->nr_stays += stays(judge, line, i);
		pool->locked |= touch.locked;
		pool->nr_lines += pool->last_line != access_of(judge, line.uses[i])->line;
		pool->last_line = access_of(judge, line.uses[i])->line;
	}
	sweep_close(&sweep);
	for (size_t i = 0; i < line.count; i++)
		judge->thread_bytes[sample_of(judge, line.uses[i])->thread] = 0;
}

static void survey_region(struct judge *judge, struct group region)
{
	struct sweep sweep = sweep_open(judge->crowd, region, 0);

	for (size_t i = 0; i < region.count; i++) {
		struct meetings meetings = meetings_of(judge->crowd, &sweep, i);

		add_meetings(&pool_of(judge, region.uses[i])->in_region, &meetings);
	}
	sweep_close(&sweep);
}

/* Counts for each pool how often threads were in one region of memory at the same time. */
static void survey_regions(struct judge *judge)
{
	size_t count = judge->pooled->len;
	g_autofree struct keyed *order = allocate_large(2 * count, sizeof(*order));
	g_autofree struct line_use *uses = allocate_large(count, sizeof(*uses));
	SCOPED_TABLE(regions);

	for (size_t i = 0; i < count; i++) {
		const struct line_use *use = &g_array_index(judge->pooled, struct line_use, i);
		struct table_key key =
			timer_line(judge->samples, access_of(judge, *use)->line)->key;
		u64 region = number_of(regions, key.a >> REGION_SHIFT, key.b);

		order[i] = (struct keyed){ region << 32 | use->access, use };
	}
	sort_keyed(order, order + count, count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		for (; end < count && order[end].key >> 32 == order[first].key >> 32; end++)
			uses[end] = *(const struct line_use *)order[end].item;
		survey_region(judge, (struct group){ uses + first, end - first });
	}
}

static bool keeps_to_own_bytes(const struct pool *pool)
{
	return pool->chance_overlaps >= MIN_CHANCE_OVERLAPS &&
	       (double)pool->nr_overlaps <= MAX_OVERLAP_RATIO * pool->chance_overlaps;
}

/*
 * A thread that roams an array comes back to its last line no more often than it meets another
 * there. One that does so far more often owns the line for a while, as it would a job.
 */
static bool dwells(const struct pool *pool)
{
	return (double)pool->nr_stays >
	       (double)pool->on_line.all.now + MIN_STAYS + pool->on_line.all.predicted;
}

static bool pool_is_contended(const struct pool *pool, u64 nr_parallel)
{
	if (pool->nr_lines < MIN_ARRAY_LINES || dwells(pool) ||
	    (!pool->locked && !keeps_to_own_bytes(pool)))
		return side_by_side(&pool->on_line, MIN_POOL_COINCIDENCES) &&
		       (double)pool->on_line.all.now >= MIN_HAND_OVER_SHARE * (double)nr_parallel;
	/*
	 * In a large array threads are rarely caught on one line. It is enough that they come to
	 * the same lines shortly after each other, and are in the array at the same time.
	 */
	return pool->on_line.all.around >= MIN_POOL_COINCIDENCES &&
	       !disproves(pool->on_line.steady) &&
	       side_by_side(&pool->in_region, MIN_POOL_COINCIDENCES);
}

/*
 * Where a pool is contended, a thread's samples on a line are conflicts, but no more of them than
 * the others have samples there: a rare reader cannot take the line away more often than it comes.
 */
static void mark_pooled_line(struct judge *judge, struct group line)
{
	g_autofree u32 *nr_others = count_others(judge, line);
	double owed = 0.5; /* so that it rounds */

	for (size_t i = 0; i < line.count; i++)
		judge->thread_samples[sample_of(judge, line.uses[i])->thread]++;
	for (size_t i = 0; i < line.count; i++) {
		const struct timer_sample *sample = sample_of(judge, line.uses[i]);
		struct timer_access *access = access_of(judge, line.uses[i]);

		if (!sample->parallel ||
		    !pool_is_contended(pool_of(judge, line.uses[i]), judge->nr_parallel))
			continue;
		owed += MIN(nr_others[i] / (double)judge->thread_samples[sample->thread], 1);
		access->conflict |= owed >= 1;
		owed -= access->conflict;
	}
	for (size_t i = 0; i < line.count; i++)
		judge->thread_samples[sample_of(judge, line.uses[i])->thread] = 0;
}

static void mark_pooled_lines(struct judge *judge)
{
	struct line_use *uses = (struct line_use *)judge->pooled->data;

	for (size_t first = 0, end = 0; first < judge->pooled->len; first = end) {
		while (end < judge->pooled->len &&
		       access_of(judge, uses[end])->line == access_of(judge, uses[first])->line)
			end++;
		mark_pooled_line(judge, (struct group){ uses + first, end - first });
	}
}

void pools_judge(const struct timer_samples *samples, const struct crowd *crowd, u64 nr_parallel)
{
	g_autofree u64 *thread_bytes = g_new0(u64, samples->threads.count);
	g_autofree u32 *thread_samples = g_new0(u32, samples->threads.count);
	g_autoptr(GArray) pools = cleared_array_new(struct pool);
	g_autoptr(GArray) pooled = cleared_array_new(struct line_use);
	struct judge judge = { crowd,	       samples,	       nr_parallel,	thread_bytes,
			       thread_samples, .pools = pools, .pooled = pooled };
	struct use_list list = use_list_of(samples);

	use_list_fill(&list, &crowd->ticks);
	for (size_t i = 0; i < list.groups.count; i++)
		pool_line(&judge, use_list_group(&list, i));
	use_list_clear(&list);
	survey_regions(&judge);
	mark_pooled_lines(&judge);
	table_clear(&judge.codes);
}
