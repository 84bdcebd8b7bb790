/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A candidate is a register or a place on the stack, as seen in one stretch of code, or a word of
 * memory. It is a counter if it keeps going one way. Each counter gives a ratio of speeds, and the
 * median counts.
 */
#include "util/record/cost/pace.h"

#include <math.h>

/* A register keeps its meaning within about this much code. Some keep it everywhere. */
#define CODE_SHIFT 8
#define ANY_CODE UINT64_MAX

/*
 * A thread that is not seen working for this much CPU time is waiting, in the kernel or in a loop.
 */
#define LONGEST_BREAK (4 * LAP_TIME)
/* A thread that spins for this share of its time beside the others is idle, and gains nothing. */
#define IDLE_SHARE 0.9
/* A counter that keeps less of its speed alone counts work that depends on the held threads. */
#define LEAST_SPEEDUP 0.5
/* No contention costs this much. A number that shows it only happened to move one way. */
#define MOST_SPEEDUP 200

/* A counter must make so many steps in each stretch, and move so far. */
#define MIN_STEPS 4
#define MIN_DISTANCE 8
/* A random number does not take so many steps in a row in one direction. */
#define CERTAIN_STEPS 10
/* Else it may be that of an inner loop, which starts again in at most this share of the steps... */
#define MOST_RESTARTS 0.3
/*
 * ...if alone it is steady: the standard deviation of its speed is at most this share of the mean.
 */
#define MOST_SPREAD 0.3

/* A copy of a clock is known by its rate, to within this share. One in memory may lag. */
#define CLOCK_TOLERANCE 0.03
#define STALE_TOLERANCE 0.12
/* A counter whose speed alone differs by no more than this share may be such a copy. */
#define UNCHANGED 0.25

/* The laps of a stretch in which the thread worked. */
struct work {
	GPtrArray *laps;
	u64 cpu_time;
	u32 nr_waiting;
};

struct steps {
	u32 count;
	double distance, time, wall_time;
	double sum, squares; /* of their speeds */
};

/* How a value moved from lap to lap. Steps that leave it as it is count in both directions. */
struct movement {
	struct steps up, down;
	u32 count;
};

struct judge {
	const struct pace_trial *trial;
	struct work together, alone;
	/*
	 * Whether it came to wait while alone. Then its waits beside the others are the program's
	 * design, and do not count. Otherwise they are what contention costs.
	 */
	bool has_to_wait;
	/* The counters' speed-ups (double). Any that changed outweigh those that may be clocks. */
	GArray *changed, *unchanged;
	bool some_stall;
};

static bool lies_in(const struct lap *lap, const struct stretch *stretch)
{
	return lap->time > stretch->start.time && lap->time <= stretch->end.time;
}

/* With @ends_at_break, only up to the first break. Returns whether there is one. */
static bool find_work(struct work *work, const struct pace_trial *trial,
		      const struct stretch *stretch, bool ends_at_break)
{
	u64 last = stretch->start.cpu_time;

	work->laps = g_ptr_array_new();
	work->cpu_time = stretch->end.cpu_time - last;
	for (const struct lap *lap = trial->laps; lap < trial->laps + trial->nr_laps; lap++) {
		if (!lies_in(lap, stretch))
			continue;
		if (ends_at_break && lap->cpu_time > last + LONGEST_BREAK)
			return true;
		work->nr_waiting += lap->waits;
		if (lap->waits)
			continue;
		g_ptr_array_add(work->laps, (void *)lap);
		last = lap->cpu_time;
	}
	return stretch->end.cpu_time > last + LONGEST_BREAK;
}

static void add_step(struct steps *steps, double distance, double time, double wall_time)
{
	steps->count++;
	steps->distance += distance;
	steps->time += time;
	steps->wall_time += wall_time;
	steps->sum += distance / time;
	steps->squares += distance / time * distance / time;
}

static struct movement follow(const struct judge *judge, const struct work *work,
			      const struct lap *model, u64 code, size_t index)
{
	struct movement movement = { 0 };
	const struct lap *last = NULL;
	guint last_number = 0;

	for (guint number = 0; number < work->laps->len; number++) {
		const struct lap *lap = work->laps->pdata[number];
		double distance, time;

		if ((code != ANY_CODE && lap->ip >> CODE_SHIFT != code) ||
		    (index >= MAX_REGISTERS && lap->stack_pointer != model->stack_pointer))
			continue;
		if (last && lap->cpu_time > last->cpu_time) {
			distance = (s32)(lap->values[index] - last->values[index]);
			time = judge->has_to_wait ? (double)(number - last_number) * LAP_TIME
						  : (double)(lap->cpu_time - last->cpu_time);
			movement.count++;
			if (distance >= 0)
				add_step(&movement.up, distance, time,
					 (double)(lap->time - last->time));
			if (distance <= 0)
				add_step(&movement.down, -distance, time,
					 (double)(lap->time - last->time));
		}
		last = lap;
		last_number = number;
	}
	return movement;
}

static bool is_steady(const struct steps *steps)
{
	double mean = steps->sum / steps->count;

	return sqrt(MAX(steps->squares / steps->count - mean * mean, 0)) <= MOST_SPREAD * mean;
}

static bool goes_one_way(const struct steps *steps, u32 nr_all)
{
	return steps->count >= MIN_STEPS && steps->distance >= MIN_DISTANCE &&
	       nr_all - steps->count <= MOST_RESTARTS * nr_all;
}

static bool is_near(double value, double wanted, double tolerance)
{
	return fabs(value / wanted - 1) <= tolerance;
}

/* Clocks count cycles, or decimal parts of a second; a floating-point one, binary parts. */
static bool is_rate_of_clock(const struct pace_trial *trial, double a_second, double tolerance)
{
	return is_near(a_second, trial->cycles_a_second, tolerance) ||
	       is_near(a_second, pow(10, round(log10(a_second))), tolerance) ||
	       is_near(a_second, exp2(round(log2(a_second))), tolerance);
}

/* A clock would seem to show that the thread is no faster alone. */
static void add_counter(struct judge *judge, const struct steps *together,
			const struct steps *alone, double clock_tolerance)
{
	double speedup = alone->distance / alone->time / (together->distance / together->time);
	double a_second = 1e9 * (together->distance + alone->distance) /
			  (together->wall_time + alone->wall_time);

	if (speedup < LEAST_SPEEDUP)
		judge->some_stall = true;
	else if (!is_near(speedup, 1, UNCHANGED) && speedup < MOST_SPEEDUP)
		g_array_append_val(judge->changed, speedup);
	else if (speedup < MOST_SPEEDUP &&
		 !is_rate_of_clock(judge->trial, a_second, clock_tolerance))
		g_array_append_val(judge->unchanged, speedup);
}

static void try_value(struct judge *judge, const struct lap *model, u64 code, size_t index)
{
	struct movement together = follow(judge, &judge->together, model, code, index);
	struct movement alone = follow(judge, &judge->alone, model, code, index);
	bool rises = together.up.count >= together.down.count;
	const struct steps *slow = rises ? &together.up : &together.down;
	const struct steps *fast = rises ? &alone.up : &alone.down;

	if (!goes_one_way(slow, together.count) || !goes_one_way(fast, alone.count))
		return;
	if (is_steady(fast) || (slow->count == together.count && fast->count == alone.count &&
				MIN(slow->count, fast->count) >= CERTAIN_STEPS))
		add_counter(judge, slow, fast,
			    index < MAX_REGISTERS ? CLOCK_TOLERANCE : STALE_TOLERANCE);
}

static void try_laps(struct judge *judge)
{
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
	const GPtrArray *laps = judge->alone.laps;

	for (guint i = 0; i < laps->len; i++) {
		const struct lap *lap = laps->pdata[i];

		if (!g_hash_table_add(tried, GSIZE_TO_POINTER(lap->ip >> CODE_SHIFT)))
			continue;
		for (size_t index = 0; index < G_N_ELEMENTS(lap->values); index++) {
			try_value(judge, lap, lap->ip >> CODE_SHIFT, index);
			if (!i)
				try_value(judge, lap, ANY_CODE, index);
		}
	}
}

static struct steps step_of_word(const struct stretch *stretch, size_t index, u32 nr_writers)
{
	return (struct steps){
		.distance = (s32)(stretch->end.words[index] - stretch->start.words[index]),
		.time = (double)(stretch->end.cpu_time - stretch->start.cpu_time) * nr_writers,
		.wall_time = (double)(stretch->end.time - stretch->start.time),
	};
}

static void try_words(struct judge *judge)
{
	const struct pace_trial *trial = judge->trial;

	for (size_t i = 0; i < MAX_WORDS; i++) {
		struct steps slow = step_of_word(&trial->together, i, trial->nr_writers[i]);
		struct steps fast = step_of_word(&trial->alone, i, 1);

		if (!trial->nr_writers[i] || slow.distance * fast.distance <= 0)
			continue;
		slow.distance = fabs(slow.distance);
		fast.distance = fabs(fast.distance);
		if (MIN(slow.distance, fast.distance) >= MIN_DISTANCE)
			add_counter(judge, &slow, &fast, STALE_TOLERANCE);
	}
	judge->some_stall = false; /* those may be the held threads' own */
}

static int compare_speedups(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static double median_of(GArray *speedups)
{
	g_array_sort(speedups, compare_speedups);
	return speedups->len ? g_array_index(speedups, double, (speedups->len - 1) / 2) : 0;
}

static void conclude(const struct judge *judge, struct pace *pace)
{
	double cpu_time = (double)judge->together.cpu_time;
	double working = judge->has_to_wait
				 ? MIN((double)judge->together.laps->len * LAP_TIME / cpu_time, 1)
				 : 1;
	double median = median_of(judge->changed) ?: median_of(judge->unchanged);

	if (median)
		pace->speedup = 1 / (1 - working + working / median);
	else if (judge->has_to_wait &&
		 (double)judge->together.nr_waiting * LAP_TIME >= IDLE_SHARE * cpu_time)
		pace->speedup = 1;
	else
		pace->was_blocked = judge->has_to_wait || judge->some_stall;
}

struct pace pace_of(const struct pace_trial *trial)
{
	g_autoptr(GArray) changed = g_array_new(false, false, sizeof(double));
	g_autoptr(GArray) unchanged = g_array_new(false, false, sizeof(double));
	struct judge judge = { trial, .changed = changed, .unchanged = unchanged };
	struct pace pace = { .worked_until = trial->alone.start.time };

	find_work(&judge.together, trial, &trial->together, false);
	judge.has_to_wait = find_work(&judge.alone, trial, &trial->alone, true);
	if (judge.alone.laps->len)
		pace.worked_until =
			((const struct lap *)judge.alone.laps->pdata[judge.alone.laps->len - 1])
				->time;
	try_laps(&judge);
	if (!changed->len && !judge.some_stall && !judge.has_to_wait &&
	    MIN(judge.together.laps->len, judge.alone.laps->len) >= MIN_STEPS)
		try_words(&judge);
	if (judge.together.cpu_time >= (u64)MIN_STEPS * LAP_TIME)
		conclude(&judge, &pace);
	g_ptr_array_unref(judge.together.laps);
	g_ptr_array_unref(judge.alone.laps);
	return pace;
}
