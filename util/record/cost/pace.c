/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A candidate is the low half of a register in one stretch of code, or four bytes of memory. It is
 * a counter if it keeps going one way, and nearly stops while the thread is held. Each
 * counter gives a ratio of speeds, and the median counts.
 */
#include "util/record/cost/pace.h"

#include <math.h>

#include "util/base/numbering.h"

/* A register keeps its meaning within about this much code. */
#define CODE_SHIFT 8

#define LINE_SIZE 64
#define LANES (LINE_SIZE / sizeof(u32))
#define MAX_LINES 40
#define STACK_LINES 4
#define MAX_PLACES 1024
#define MIN_SIGHTINGS 3
#define FIRST_ADDRESS BIT(16)
#define LAST_ADDRESS BIT(47)

/*
 * An inner loop's counter starts again now and then. One in memory is read too rarely to allow
 * that.
 */
#define MAX_BACKWARD_SHARE 0.1
/*
 * A step this many times the usual one is another task's counter, or another use of the register.
 */
#define OUTLIER 8
/* It must have moved so far, in so many windows of each kind, and so often. */
#define MIN_DISTANCE 20
#define MIN_WINDOWS 2
#define MIN_STEPS 8
/* Counters that show only a small part of the time may be those of a side job. */
#define MIN_COVERAGE 0.3

/* While its thread is held, a counter keeps less of its speed. Clocks and others' data keep more.
 */
#define MOST_SPEED_HELD 0.5
/* A number that keeps less of its speed while the thread is alone depends on the held ones. */
#define LEAST_SPEED_ALONE 0.4
/* A thread that works for less of its usual time while alone is waiting for a held one. */
#define LEAST_WORK_ALONE 0.5

/* A thread's copy of a clock stops with it. It is known by its rate, to within this much. */
#define CLOCK_TOLERANCE 0.03
/* Windows differ by this, since the copy is somewhat stale and CPU time is counted in samples. */
#define STALE_TOLERANCE 0.2

struct step {
	s32 distance;
	u32 time; /* CPU time, in microseconds */
};

struct rates {
	double distance, time;
	double sum, squares; /* of the windows' rates */
	u32 count;
};

struct candidate {
	u32 value;
	u64 time;      /* the thread's CPU time at that value; 0 if there is none in this window */
	GArray *steps; /* of this window */

	u32 nr_up, nr_down;
	struct rates by_cpu_time[NR_COMPANIES];
	struct rates by_wall; /* of memory, beside the others */
	bool in_memory;
};

struct sighted_line {
	u64 line;
	u32 nr_sightings;
};

struct pace {
	s32 tid;
	const struct pace_host *host;
	u64 time; /* its CPU time, from 1 */
	u64 window_start, window_start_on_wall;

	struct table keys; /* (code, register) or (address, none) -> index in candidates */
	GArray *candidates;
	struct table lines; /* -> index in places */
	GArray *places;
	GArray *chosen; /* u64: the lines that are read */

	u64 last_registers[MAX_REGISTERS];
	u32 nr_working;	   /* this window's samples in user code that differ from the one before */
	double usual_work; /* of those in a nanosecond, when it last ran beside the others */
	u64 together_time;
};

static void clear_candidate(void *candidate)
{
	g_array_unref(((struct candidate *)candidate)->steps);
}

struct pace *pace_new(s32 tid, const struct pace_host *host)
{
	struct pace *pace = g_new(struct pace, 1);

	*pace = (struct pace){ tid,
			       host,
			       .time = 1,
			       .window_start = 1,
			       .candidates = cleared_array_new(struct candidate),
			       .places = cleared_array_new(struct sighted_line),
			       .chosen = cleared_array_new(u64) };
	g_array_set_clear_func(pace->candidates, clear_candidate);
	return pace;
}

void pace_free(struct pace *pace)
{
	table_clear(&pace->keys);
	table_clear(&pace->lines);
	g_array_unref(pace->candidates);
	g_array_unref(pace->places);
	g_array_unref(pace->chosen);
	g_free(pace);
}

static struct candidate *observe(struct pace *pace, u64 where, u64 which, u32 value)
{
	struct candidate *candidate = numbered_item(pace->candidates, struct candidate,
						    number_of(&pace->keys, where, which));
	struct step step = { (s32)(value - candidate->value),
			     (u32)((pace->time - candidate->time) / 1000) };

	if (!candidate->steps)
		candidate->steps = cleared_array_new(struct step);
	if (candidate->time)
		g_array_append_val(candidate->steps, step);
	candidate->value = value;
	candidate->time = pace->time;
	return candidate;
}

void pace_add_place(struct pace *pace, u64 address)
{
	u64 line = address - address % LINE_SIZE;
	struct sighted_line *place;

	if (address < FIRST_ADDRESS || address >= LAST_ADDRESS ||
	    (pace->lines.count >= MAX_PLACES &&
	     table_find(&pace->lines, (struct table_key){ line, 0 }) == TABLE_NONE))
		return;
	place = numbered_item(pace->places, struct sighted_line, number_of(&pace->lines, line, 0));
	*place = (struct sighted_line){ line, place->nr_sightings + 1 };
}

void pace_add_sample(struct pace *pace, u64 period, u64 ip, const u64 *registers)
{
	const struct arch *arch = arch_host();

	pace->time += period;
	if (!registers)
		return;
	pace->nr_working += !!memcmp(pace->last_registers, registers, sizeof(pace->last_registers));
	memcpy(pace->last_registers, registers, sizeof(pace->last_registers));
	for (unsigned int reg = 0; reg < arch->nr_registers; reg++) {
		observe(pace, ip >> CODE_SHIFT, reg, (u32)registers[reg]);
		pace_add_place(pace, registers[reg]);
	}
	for (u64 i = 1; i < STACK_LINES; i++)
		pace_add_place(pace, registers[arch->stack_pointer] + i * LINE_SIZE);
	pace_add_place(pace, registers[arch->frame_pointer] - LINE_SIZE);
}

void pace_read(struct pace *pace)
{
	for (guint i = 0; i < pace->chosen->len; i++) {
		u64 line = g_array_index(pace->chosen, u64, i);
		u32 lanes[LANES];

		if (!pace->host->read(pace->host->context, pace->tid, line, lanes, sizeof(lanes)))
			continue;
		for (size_t lane = 0; lane < LANES; lane++)
			observe(pace, line + lane, NO_REGISTER, lanes[lane])->in_memory = true;
	}
}

static void add_rate(struct rates *rates, double distance, double time)
{
	if (time <= 0)
		return;
	rates->distance += distance;
	rates->time += time;
	rates->sum += distance / time;
	rates->squares += distance / time * distance / time;
	rates->count++;
}

static double speed_of(struct step step)
{
	return fabs((double)step.distance) / MAX(step.time, 1);
}

static int compare_speeds(const void *a, const void *b)
{
	return COMPARE(speed_of(*(const struct step *)a), speed_of(*(const struct step *)b));
}

static void sum_window(struct candidate *candidate, enum company company, u64 wall_time)
{
	GArray *steps = candidate->steps;
	double distance = 0, time = 0, most;
	guint first_moving = 0;

	g_array_sort(steps, compare_speeds);
	for (guint i = 0; i < steps->len; i++) {
		first_moving += !g_array_index(steps, struct step, i).distance;
		candidate->nr_up += g_array_index(steps, struct step, i).distance > 0;
		candidate->nr_down += g_array_index(steps, struct step, i).distance < 0;
	}
	most = first_moving == steps->len || candidate->in_memory
		       ? INFINITY
		       : OUTLIER * speed_of(g_array_index(steps, struct step,
							  (first_moving + steps->len) / 2));
	for (guint i = 0; i < steps->len; i++) {
		struct step step = g_array_index(steps, struct step, i);

		if (speed_of(step) > most ||
		    (candidate->nr_up > candidate->nr_down ? step.distance < 0 : step.distance > 0))
			continue;
		distance += fabs((double)step.distance);
		time += step.time;
	}
	add_rate(&candidate->by_cpu_time[company], distance, time);
	if (company == TOGETHER && steps->len)
		add_rate(&candidate->by_wall, distance, (double)wall_time);
}

/* A reading of memory ends one window and starts the next. A sample belongs to one. */
static void start_window(struct pace *pace, u64 now)
{
	for (guint i = 0; i < pace->candidates->len; i++) {
		struct candidate *candidate = &g_array_index(pace->candidates, struct candidate, i);

		g_array_set_size(candidate->steps, 0);
		candidate->time = candidate->in_memory ? candidate->time : 0;
	}
	pace->nr_working = 0;
	pace->window_start_on_wall = now;
	pace->window_start = pace->time;
}

static int compare_places(const void *a, const void *b)
{
	return COMPARE(((const struct sighted_line *)b)->nr_sightings,
		       ((const struct sighted_line *)a)->nr_sightings);
}

static void choose_line(struct pace *pace, u64 address)
{
	u64 line = address - address % LINE_SIZE, word;

	for (guint i = 0; i < pace->chosen->len; i++) {
		if (g_array_index(pace->chosen, u64, i) == line)
			return;
	}
	if (pace->chosen->len < MAX_LINES &&
	    pace->host->read(pace->host->context, pace->tid, line, &word, sizeof(word)))
		g_array_append_val(pace->chosen, line);
}

/* An outer loop's counter may be in no register, but behind a pointer that a callee has saved. */
static void choose_lines(struct pace *pace)
{
	u64 stack[STACK_LINES * LINE_SIZE / sizeof(u64)];

	g_array_sort(pace->places, compare_places);
	g_array_set_size(pace->chosen, 0);
	for (guint i = 0; i < pace->places->len && pace->chosen->len < MAX_LINES / 2; i++) {
		const struct sighted_line *place =
			&g_array_index(pace->places, struct sighted_line, i);

		if (place->nr_sightings >= MIN_SIGHTINGS)
			choose_line(pace, place->line);
	}
	table_clear(&pace->lines);
	g_array_set_size(pace->places, 0);
	if (!pace->chosen->len ||
	    !pace->host->read(pace->host->context, pace->tid,
			      pace->last_registers[arch_host()->stack_pointer], stack,
			      sizeof(stack)))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(stack); i++)
		choose_line(pace, stack[i]);
}

static double work_in_window(const struct pace *pace, u64 now)
{
	return pace->nr_working / (double)MAX(now - pace->window_start_on_wall, 1);
}

bool pace_kept_working(const struct pace *pace, u64 now)
{
	return work_in_window(pace, now) >= LEAST_WORK_ALONE * pace->usual_work;
}

void pace_end_window(struct pace *pace, enum company company, u64 now)
{
	for (guint i = 0; company != CHANGING && i < pace->candidates->len; i++)
		sum_window(&g_array_index(pace->candidates, struct candidate, i), company,
			   now - pace->window_start_on_wall);
	if (company == TOGETHER) {
		pace->together_time += pace->time - pace->window_start;
		pace->usual_work = work_in_window(pace, now);
	}
	if (company == TOGETHER && !pace->chosen->len) {
		choose_lines(pace);
		pace_read(pace);
	}
	start_window(pace, now);
}

/* The standard deviation of the windows' rates, over their mean. */
static double spread_of(const struct rates *rates)
{
	double mean = rates->sum / rates->count;

	return sqrt(MAX(rates->squares - rates->sum * mean, 0) / (rates->count - 1)) / mean;
}

/* How many times as fast it moves in @company as beside the others. */
static double speed_in(const struct candidate *candidate, enum company company)
{
	const struct rates *rates = candidate->by_cpu_time;

	return rates[company].distance / rates[company].time /
	       (rates[TOGETHER].distance / rates[TOGETHER].time);
}

/* A held thread stays in one piece of code, so the registers of the others are not seen then. */
static bool stops_with_thread(const struct candidate *candidate)
{
	return candidate->by_cpu_time[HELD].count ? speed_in(candidate, HELD) < MOST_SPEED_HELD
						  : !candidate->in_memory;
}

static bool is_counter(const struct pace *pace, const struct candidate *candidate)
{
	const struct rates *rates = candidate->by_cpu_time;
	u32 forward = MAX(candidate->nr_up, candidate->nr_down);
	u32 backward = MIN(candidate->nr_up, candidate->nr_down);

	return MIN(rates[TOGETHER].count, rates[ALONE].count) >= MIN_WINDOWS &&
	       rates[TOGETHER].distance >= MIN_DISTANCE && forward >= MIN_STEPS &&
	       backward <= (candidate->in_memory ? 0 : MAX_BACKWARD_SHARE * forward) &&
	       rates[TOGETHER].time * 1000 >= MIN_COVERAGE * (double)pace->together_time &&
	       stops_with_thread(candidate);
}

static bool is_near(double value, double wanted, double tolerance)
{
	return fabs(value / wanted - 1) <= tolerance;
}

/* Clocks count cycles, or decimal parts of a second; a floating-point one, binary parts. */
static bool is_rate_of_clock(const struct pace *pace, double a_second)
{
	return is_near(a_second, pace->host->cycles_a_second, CLOCK_TOLERANCE) ||
	       is_near(a_second, pow(10, round(log10(a_second))), CLOCK_TOLERANCE) ||
	       is_near(a_second, exp2(round(log2(a_second))), CLOCK_TOLERANCE);
}

/* A clock would seem to show that the thread is no faster alone. */
static bool is_clock(const struct pace *pace, const struct candidate *candidate)
{
	const struct rates *together = &candidate->by_cpu_time[TOGETHER];

	return is_near(speed_in(candidate, ALONE), 1, STALE_TOLERANCE) &&
	       is_rate_of_clock(pace, candidate->in_memory
					      ? 1e9 * candidate->by_wall.distance /
							candidate->by_wall.time
					      : 1e6 * together->distance / together->time);
}

static int compare_speedups(const void *a, const void *b)
{
	return COMPARE(speed_in(*(void *const *)a, ALONE), speed_in(*(void *const *)b, ALONE));
}

static void describe_counter(struct attached_progress *result, const struct candidate *counter)
{
	const struct rates *rates = counter->by_cpu_time;
	/* Two standard errors of the ratio. */
	double error = 2 * hypot(spread_of(&rates[TOGETHER]) / sqrt(rates[TOGETHER].count),
				 spread_of(&rates[ALONE]) / sqrt(rates[ALONE].count));
	double speedup = speed_in(counter, ALONE) * SPEEDUP_UNIT;

	result->speedup = (u64)speedup;
	result->low = (u64)(speedup / (1 + error));
	result->high = (u64)(speedup * (1 + error));
}

struct attached_progress pace_result(const struct pace *pace)
{
	g_autoptr(GPtrArray) counters = g_ptr_array_new();
	struct attached_progress result = { .time = pace->together_time };
	bool some_stall = false;

	for (guint i = 0; i < pace->candidates->len; i++) {
		struct candidate *candidate = &g_array_index(pace->candidates, struct candidate, i);

		if (!is_counter(pace, candidate) || is_clock(pace, candidate))
			continue;
		if (speed_in(candidate, ALONE) < LEAST_SPEED_ALONE)
			some_stall = true;
		else if (candidate->by_cpu_time[ALONE].distance >= MIN_DISTANCE)
			g_ptr_array_add(counters, candidate);
	}
	g_ptr_array_sort(counters, compare_speedups);
	if (counters->len)
		describe_counter(&result, counters->pdata[(counters->len - 1) / 2]);
	else
		result.spins = some_stall;
	return result;
}
