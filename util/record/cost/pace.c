/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A candidate is the low half of a register in one stretch of code, or four bytes of memory. It is
 * a counter if it keeps going one way. Each counter gives a ratio of speeds, and the median counts.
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

/* A clock moves with the wall to within this much: in every window, or over all of them. */
#define CLOCK_TOLERANCE 0.03
/* A copy of a clock goes stale while its thread waits for the CPU, so windows differ by this. */
#define STALE_TOLERANCE 0.2

/*
 * A thread spins if, on one CPU, this share more of its samples repeat all registers of the last.
 */
#define MAX_MORE_STANDSTILLS 0.15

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
	u64 wall_time; /* what they took */

	u32 nr_up, nr_down;
	struct rates by_cpu_time[NR_COMPANIES], by_wall[NR_COMPANIES];
	bool in_memory;
};

struct place {
	u64 line;
	u32 nr_sightings;
};

struct pace {
	s32 tid;
	const struct pace_host *host;
	u64 time; /* its CPU time, from 1 */
	u64 window_start, last_reading;

	struct table keys; /* (code, register) or (address, none) -> index in candidates */
	GArray *candidates;
	struct table lines; /* -> index in places */
	GArray *places;
	GArray *chosen; /* u64: the lines that are read */

	u64 last_registers[MAX_REGISTERS];
	u32 nr_samples, nr_standstills; /* in this window */
	u64 together_time;
	struct {
		u32 nr_samples, nr_standstills;
	} totals[NR_COMPANIES];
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
			       .places = cleared_array_new(struct place),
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
	struct place *place;

	if (address < FIRST_ADDRESS || address >= LAST_ADDRESS ||
	    (pace->lines.count >= MAX_PLACES &&
	     table_find(&pace->lines, (struct table_key){ line, 0 }) == TABLE_NONE))
		return;
	place = numbered_item(pace->places, struct place, number_of(&pace->lines, line, 0));
	*place = (struct place){ line, place->nr_sightings + 1 };
}

void pace_add_sample(struct pace *pace, u64 period, u64 ip, const u64 *registers)
{
	const struct arch *arch = arch_host();

	pace->time += period;
	if (!registers)
		return;
	pace->nr_samples++;
	pace->nr_standstills +=
		!memcmp(pace->last_registers, registers, sizeof(pace->last_registers));
	memcpy(pace->last_registers, registers, sizeof(pace->last_registers));
	for (unsigned int reg = 0; reg < arch->nr_registers; reg++) {
		observe(pace, ip >> CODE_SHIFT, reg, (u32)registers[reg]);
		pace_add_place(pace, registers[reg]);
	}
	for (u64 i = 1; i < STACK_LINES; i++)
		pace_add_place(pace, registers[arch->stack_pointer] + i * LINE_SIZE);
	pace_add_place(pace, registers[arch->frame_pointer] - LINE_SIZE);
}

void pace_read(struct pace *pace, u64 now)
{
	for (guint i = 0; i < pace->chosen->len; i++) {
		u64 line = g_array_index(pace->chosen, u64, i);
		u32 lanes[LANES];

		if (!pace->host->read(pace->host->context, pace->tid, line, lanes, sizeof(lanes)))
			continue;
		for (size_t lane = 0; lane < LANES; lane++) {
			struct candidate *candidate =
				observe(pace, line + lane, NO_REGISTER, lanes[lane]);

			candidate->in_memory = true;
			candidate->wall_time +=
				candidate->steps->len ? now - pace->last_reading : 0;
		}
	}
	pace->last_reading = now;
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

static void sum_window(struct candidate *candidate, enum company company)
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
	add_rate(&candidate->by_wall[company], distance, (double)candidate->wall_time);
}

/* A reading of memory ends one window and starts the next. A sample belongs to one. */
static void start_window(struct pace *pace)
{
	for (guint i = 0; i < pace->candidates->len; i++) {
		struct candidate *candidate = &g_array_index(pace->candidates, struct candidate, i);

		g_array_set_size(candidate->steps, 0);
		candidate->wall_time = 0;
		candidate->time = candidate->in_memory ? candidate->time : 0;
	}
	pace->nr_samples = pace->nr_standstills = 0;
	pace->window_start = pace->time;
}

static int compare_places(const void *a, const void *b)
{
	return COMPARE(((const struct place *)b)->nr_sightings,
		       ((const struct place *)a)->nr_sightings);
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
		const struct place *place = &g_array_index(pace->places, struct place, i);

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

void pace_end_window(struct pace *pace, enum company company)
{
	if (company == CHANGING) {
		start_window(pace);
		return;
	}
	for (guint i = 0; i < pace->candidates->len; i++)
		sum_window(&g_array_index(pace->candidates, struct candidate, i), company);
	pace->totals[company].nr_samples += pace->nr_samples;
	pace->totals[company].nr_standstills += pace->nr_standstills;
	if (company == TOGETHER)
		pace->together_time += pace->time - pace->window_start;
	if (!pace->chosen->len) {
		choose_lines(pace);
		pace_read(pace, pace->last_reading);
	}
	start_window(pace);
}

void pace_skip(struct pace *pace, u64 now)
{
	choose_lines(pace);
	pace_read(pace, now);
	start_window(pace);
}

/* The standard deviation of the windows' rates, over their mean. */
static double spread_of(const struct rates *rates)
{
	double mean = rates->sum / rates->count;

	return sqrt(MAX(rates->squares - rates->sum * mean, 0) / (rates->count - 1)) / mean;
}

static bool is_counter(const struct candidate *candidate)
{
	u32 forward = MAX(candidate->nr_up, candidate->nr_down);
	u32 backward = MIN(candidate->nr_up, candidate->nr_down);

	for (enum company company = 0; company < NR_COMPANIES; company++) {
		if (candidate->by_cpu_time[company].count < MIN_WINDOWS ||
		    candidate->by_cpu_time[company].distance < MIN_DISTANCE)
			return false;
	}
	return forward >= MIN_STEPS &&
	       backward <= (candidate->in_memory ? 0 : MAX_BACKWARD_SHARE * forward);
}

static double speedup_of(const struct candidate *candidate)
{
	const struct rates *rates = candidate->by_cpu_time;

	return rates[ALONE].distance / rates[ALONE].time /
	       (rates[TOGETHER].distance / rates[TOGETHER].time);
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

/* A clock would seem to run as many times as fast as there are threads on the one CPU. */
static bool is_clock(const struct pace *pace, const struct candidate *candidate)
{
	const struct rates *alone = &candidate->by_wall[ALONE],
			   *together = &candidate->by_wall[TOGETHER];
	double change;

	if (!candidate->in_memory) {
		together = &candidate->by_cpu_time[TOGETHER];
		return speedup_of(candidate) > 1 + STALE_TOLERANCE &&
		       is_rate_of_clock(pace, 1e6 * together->distance / together->time);
	}
	change = alone->distance / alone->time / (together->distance / together->time);
	if (is_near(change, 1, CLOCK_TOLERANCE) && spread_of(together) <= CLOCK_TOLERANCE)
		return true;
	return is_near(change, 1, STALE_TOLERANCE) &&
	       is_rate_of_clock(pace, 1e9 * (alone->distance + together->distance) /
					      (alone->time + together->time));
}

static int compare_speedups(const void *a, const void *b)
{
	return COMPARE(speedup_of(*(void *const *)a), speedup_of(*(void *const *)b));
}

static const struct candidate *median_counter(const struct pace *pace)
{
	g_autoptr(GPtrArray) counters = g_ptr_array_new();

	for (guint i = 0; i < pace->candidates->len; i++) {
		struct candidate *candidate = &g_array_index(pace->candidates, struct candidate, i);

		if (is_counter(candidate) && !is_clock(pace, candidate) &&
		    candidate->by_cpu_time[TOGETHER].time * 1000 >=
			    MIN_COVERAGE * (double)pace->together_time)
			g_ptr_array_add(counters, candidate);
	}
	g_ptr_array_sort(counters, compare_speedups);
	return counters->len ? counters->pdata[(counters->len - 1) / 2] : NULL;
}

static double standstill_share(const struct pace *pace, enum company company)
{
	return percent_of(pace->totals[company].nr_standstills, pace->totals[company].nr_samples) /
	       100;
}

struct attached_progress pace_take_result(struct pace *pace)
{
	const struct candidate *counter = median_counter(pace);
	struct attached_progress result = {
		.time = pace->together_time,
		.spins = standstill_share(pace, ALONE) - standstill_share(pace, TOGETHER) >
			 MAX_MORE_STANDSTILLS,
	};

	if (counter) {
		const struct rates *rates = counter->by_cpu_time;
		/* Two standard errors of the ratio. */
		double error = 2 * hypot(spread_of(&rates[TOGETHER]) / sqrt(rates[TOGETHER].count),
					 spread_of(&rates[ALONE]) / sqrt(rates[ALONE].count));
		double speedup = speedup_of(counter) * SPEEDUP_UNIT;

		result.speedup = (u64)speedup;
		result.low = (u64)(speedup / (1 + error));
		result.high = (u64)(speedup * (1 + error));
	}
	table_clear(&pace->keys);
	g_array_set_size(pace->candidates, 0);
	memset(pace->totals, 0, sizeof(pace->totals));
	pace->together_time = 0;
	return result;
}
