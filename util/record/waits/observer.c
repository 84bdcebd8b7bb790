/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Notes where threads sleep, and who keeps them waiting, in rounds of looks at random moments.
 *
 * An event for each context switch would tell the same, but it needs privilege and slows the very
 * programs that switch most. Looks cost the program nothing, and the scheduler's own sums make the
 * time asleep exact: the looks only divide it among its causes.
 */
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "util/record/recorder/proc.h"
#include "util/record/waits/probes.h"
#include "util/record/waits/stacks.h"

#define MEAN_INTERVAL (10 * MILLISECOND)
/* Rounds get 1/80 of a CPU. They may save up time, or overdraw it and then pause, within limits. */
#define TIME_SHARE 80
#define MAX_CREDIT ((s64)(30 * MILLISECOND))
#define MAX_DEBT ((s64)(3 * MILLISECOND))

/* A thread that has slept for 16 s is next looked at after 1 s, and so on. */
#define PATIENCE_DIVISOR 16
/* A thread that got a CPU no more often than this since the last look has only just woken. */
#define TURNS_OF_WAKING 3
/* A thread counts as busy for this long after a timer sample. */
#define BUSY_TIME (1000 * MILLISECOND)
/* For so many threads that are not dormant, the files in /proc stay open. */
#define MAX_THREADS_WITH_FILES 48

/* If a thread has slept this long in all and no look caught it asleep, see leave_this_cpu(). */
#define MAX_MISSED_SLEEP (20 * MILLISECOND)
#define MIN_STAY_ON_A_CPU (50 * MILLISECOND)

/* Holders are looked for this long after a thread went to sleep on a word. */
#define HOLDER_SEARCH (200 * MILLISECOND)
#define PROBES_IN_A_ROUND 3
/* With more threads than a round looks at, it also draws so many of them at random. */
#define CROWD 48
#define DRAWS_IN_A_ROUND 12
/* A thread that ends before this age may never be seen, or only for a part of its life. */
#define YOUTH (3 * MEAN_INTERVAL)

#define LOOKS_IN_AN_ATTACHMENT 1000
/* A few looks are refused for a mere helper, such as sudo. So many deserve a note. */
#define NOTEWORTHY_REFUSALS 200

/* Each queue has its quota, so thousands of sleeping threads cannot crowd out the few that work. */
enum pace {
	PACE_BUSY,    /* it has had a timer sample lately */
	PACE_AWAKE,   /* it is new, or has run since the look before */
	PACE_DORMANT, /* it slept from one look to the next */
	NR_PACES
};

static const guint quotas[NR_PACES] = { 24, 12, 12 };

struct subject {
	struct live_thread *thread;
	struct peek peek;
	enum pace pace;
	GList link;  /* in the queue of its pace */
	guint index; /* in the array of all */

	u64 last_tick;
	u64 last_look;	  /* 0 before the first */
	u64 still_since;  /* the first look that found it in this sleep */
	s64 missed_sleep; /* since a look last found it asleep */
	struct thread_times times;
	bool has_times, was_dormant;
	enum {
		IDS_UNKNOWN,
		IDS_OURS,
		IDS_FOREIGN
	} ids;		  /* by which its locks name their owners */
	struct look look; /* the last */
	u64 round;	  /* of that */
};

struct looker {
	struct recorder *recorder;
	GHashTable *subjects; /* by tid */
	GPtrArray *all;
	GQueue queues[NR_PACES];
	guint nr_with_files;
	struct look_stacks *stacks;
	struct probes *probes;
	GRand *random;

	GArray *looks; /* of the last round, which is stored once its probes have fired */
	u64 round, round_time, interval;
	s64 credit;
	u64 search_until; /* for holders */
	u64 missed_lives; /* the time of the threads that have ended unseen since the last round */
	u64 nr_refusals;
	u64 next_move; /* to another CPU */
	bool misses_sleeps;
};

static void *create(struct recorder *recorder)
{
	struct looker *looker;

	if (!waits_are_recorded(recorder->request, recorder->options))
		return NULL;
	looker = g_new0(struct looker, 1);
	looker->recorder = recorder;
	looker->subjects = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	looker->all = g_ptr_array_new();
	looker->stacks = look_stacks_new(recorder);
	looker->probes = probes_new();
	looker->random = g_rand_new_with_seed(1);
	looker->looks = g_array_new(false, false, sizeof(struct look));
	looker->credit = MAX_CREDIT;
	looker->round_time = recorder_now();
	return looker;
}

static struct subject *find_subject(const struct looker *looker, s32 tid)
{
	return g_hash_table_lookup(looker->subjects, GINT_TO_POINTER(tid));
}

static void close_files(struct looker *looker, struct subject *subject)
{
	looker->nr_with_files -= subject->peek.keeps_files;
	peek_close(&subject->peek);
}

/* Puts it at the end of that queue. */
static void set_pace(struct looker *looker, struct subject *subject, enum pace pace)
{
	g_queue_unlink(&looker->queues[subject->pace], &subject->link);
	g_queue_push_tail_link(&looker->queues[pace], &subject->link);
	subject->pace = pace;
	if (pace == PACE_DORMANT) {
		close_files(looker, subject);
	} else if (!subject->peek.keeps_files && looker->nr_with_files < MAX_THREADS_WITH_FILES) {
		subject->peek.keeps_files = true;
		looker->nr_with_files++;
	}
}

static void on_thread(void *state, struct live_thread *thread)
{
	struct looker *looker = state;
	struct subject *subject;

	if (thread->process->pid == getpid())
		return;
	subject = g_new(struct subject, 1);
	*subject = (struct subject){ thread, PEEK_AT(thread->process->pid, thread->tid), PACE_AWAKE,
				     .link.data = subject, .index = looker->all->len };
	g_ptr_array_add(looker->all, subject);
	g_hash_table_insert(looker->subjects, GINT_TO_POINTER(thread->tid), subject);
	g_queue_push_tail_link(&looker->queues[PACE_AWAKE], &subject->link);
}

static struct look unseen_look(const struct subject *subject, u64 span)
{
	return (struct look){ subject->peek.pid, subject->peek.tid, span,
			      UNKNOWN_TIME,	 UNKNOWN_TIME,	    .call = NO_CALL };
}

static void add_last_look(struct looker *looker, const struct subject *subject, u64 end)
{
	struct look look = unseen_look(subject, end - MIN(end, subject->last_look));

	if (subject->last_look)
		g_array_append_val(looker->looks, look);
	else if (subject->thread->born)
		looker->missed_lives += end - MIN(end, subject->thread->born);
}

static void on_thread_exit(void *state, struct live_thread *thread)
{
	struct looker *looker = state;
	struct subject *subject = find_subject(looker, thread->tid);

	if (!subject)
		return;
	add_last_look(looker, subject, thread->ended);
	probes_forget(looker->probes, thread->tid);
	close_files(looker, subject);
	g_queue_unlink(&looker->queues[subject->pace], &subject->link);
	((struct subject *)looker->all->pdata[looker->all->len - 1])->index = subject->index;
	g_ptr_array_remove_index_fast(looker->all, subject->index);
	g_hash_table_remove(looker->subjects, GINT_TO_POINTER(thread->tid));
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct subject *subject = thread ? find_subject(state, thread->tid) : NULL;

	if (!subject)
		return;
	subject->last_tick = sample->time;
	if (subject->pace != PACE_BUSY)
		set_pace(state, subject, PACE_BUSY);
}

static bool has_run(const struct thread_times *before, const struct thread_times *after)
{
	return before->nr_turns != after->nr_turns || before->running != after->running;
}

/* A stack is of use only if the thread has not run while it was read. */
static void add_stack(struct looker *looker, struct subject *subject,
		      const struct thread_call *call, struct look *look)
{
	struct thread_times after;
	struct look checked = *look;

	look_stacks_add_sleeping(looker->stacks, subject->thread, call, &checked);
	if (!subject->has_times ||
	    (peek_times(&subject->peek, &after) && !has_run(&subject->times, &after)))
		*look = checked;
}

static void count_refusal(struct looker *looker)
{
	if (++looker->nr_refusals == NOTEWORTHY_REFUSALS)
		recorder_note(
			looker->recorder,
			"what threads sleep on is not recorded for a process whose memory may not be read; " HOW_TO_READ_MEMORY);
}

/* In a container, a lock names its owner by a number that here means another thread, or none. */
static bool knows_owner(const struct looker *looker, struct subject *waiter, s32 owner)
{
	if (owner == waiter->peek.tid || !find_subject(looker, owner))
		return false;
	if (waiter->ids == IDS_UNKNOWN)
		waiter->ids = proc_shares_our_ids(waiter->peek.tid) ? IDS_OURS : IDS_FOREIGN;
	return waiter->ids == IDS_OURS;
}

/* @is_still: it has not run since the last look, which found it asleep. */
static void read_state(struct looker *looker, struct subject *subject, bool is_still,
		       struct look *look)
{
	struct thread_call call = peek_call(&subject->peek);

	look->state = call.state;
	look->call = call.number;
	look->word = call.word;
	look->owner = call.owner;
	look->stack = is_still && call.state == subject->look.state ? subject->look.stack : 0;
	if (call.is_refused)
		count_refusal(looker);
	if (call.state == LOOK_ON_WORD && !is_still)
		looker->search_until = looker->round_time + HOLDER_SEARCH;
	if (call.state < LOOK_ASLEEP || !call.pc)
		return;
	/* A runtime's lock is not the futex, so its word and its owner have to be read anew. */
	if (look->stack ? look->word != subject->look.word
			: call.state == LOOK_ON_WORD || looker->round_time < looker->search_until)
		add_stack(looker, subject, &call, look);
	if (!knows_owner(looker, subject, look->owner))
		look->owner = 0;
}

/* Sets the times of @look. Returns whether the thread may have run since the last. */
static bool read_times(struct subject *subject, struct look *look)
{
	struct thread_times before = subject->times;
	bool had_times = subject->has_times || (!subject->last_look && subject->thread->born);

	subject->has_times = peek_times(&subject->peek, &subject->times);
	if (!had_times || !subject->has_times)
		return true;
	look->running = subject->times.running - MIN(before.running, subject->times.running);
	look->runnable = subject->times.runnable - MIN(before.runnable, subject->times.runnable);
	return has_run(&before, &subject->times);
}

/*
 * A dormant thread was left alone for some time, and what it does now says nothing of that. If it
 * has only just woken, as a timer sample and its few @nr_turns show, its old sleep lasted until
 * now. Otherwise that ended halfway, on average.
 */
static void split_off_past(struct looker *looker, const struct subject *subject, u64 nr_turns,
			   struct look *look)
{
	struct look unseen = unseen_look(subject, look->span - looker->interval);
	struct look old = subject->look;
	bool has_just_woken =
		subject->last_tick > subject->last_look && nr_turns <= TURNS_OF_WAKING;

	if (look->running != UNKNOWN_TIME) {
		unseen.running = look->running - MIN(look->running, looker->interval);
		unseen.runnable = look->runnable - MIN(look->runnable, looker->interval);
		look->running -= unseen.running;
		look->runnable -= unseen.runnable;
		old.span = unseen.span - MIN(unseen.running + unseen.runnable, unseen.span);
		old.span /= has_just_woken ? 1 : 2;
		old.owner = 0;
		unseen.span -= old.span;
		g_array_append_val(looker->looks, old);
	}
	look->span = looker->interval;
	g_array_append_val(looker->looks, unseen);
}

static enum pace choose_pace(const struct subject *subject, bool is_still, u64 now)
{
	if (subject->last_tick && now < subject->last_tick + BUSY_TIME)
		return PACE_BUSY;
	return is_still ? PACE_DORMANT : PACE_AWAKE;
}

static void count_missed_sleep(struct looker *looker, struct subject *subject,
			       const struct look *look)
{
	if (look->state != LOOK_RUNNING || look->running == UNKNOWN_TIME)
		subject->missed_sleep = 0;
	else
		subject->missed_sleep += (s64)(look->span - look->running - look->runnable);
	if (subject->missed_sleep > (s64)MAX_MISSED_SLEEP) {
		looker->misses_sleeps = true;
		subject->missed_sleep = 0;
	}
}

/*
 * With no CPU free, a thread that shares ours is woken before we get to look, and then waits for
 * us. So its brief sleeps show only from another CPU.
 */
static void leave_this_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t allowed, others;

	if (cpu < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	others = allowed;
	CPU_CLR(cpu, &others);
	if (!sched_setaffinity(0, sizeof(others), &others))
		sched_setaffinity(0, sizeof(allowed), &allowed);
}

static void look_at(struct looker *looker, struct subject *subject)
{
	u64 now = recorder_now(), since = subject->last_look ?: subject->thread->born ?: now;
	struct look look = unseen_look(subject, now - MIN(since, now));
	u64 nr_turns = subject->times.nr_turns;
	bool is_still = !read_times(subject, &look) && subject->look.state >= LOOK_ASLEEP;

	if (is_still && subject->pace == PACE_DORMANT && !subject->look.owner &&
	    (subject->look.stack || now > looker->search_until)) {
		subject->look.span = look.span;
		subject->look.running = subject->look.runnable = 0;
		look = subject->look;
	} else {
		read_state(looker, subject, is_still, &look);
	}
	if (!is_still && subject->was_dormant && look.span > looker->interval)
		split_off_past(looker, subject, subject->times.nr_turns - nr_turns, &look);
	count_missed_sleep(looker, subject, &look);
	g_array_append_val(looker->looks, look);
	subject->look = look;
	subject->round = looker->round;
	subject->last_look = now;
	subject->still_since = is_still ? subject->still_since : now;
	set_pace(looker, subject, choose_pace(subject, is_still, now));
	subject->was_dormant = subject->pace == PACE_DORMANT;
}

static bool is_due(const struct looker *looker, const struct subject *subject)
{
	u64 patience = (subject->last_look - subject->still_since) / PATIENCE_DIVISOR;

	return subject->round != looker->round &&
	       (subject->pace != PACE_DORMANT ||
		looker->round_time >= subject->last_look + patience);
}

static void serve_queue(struct looker *looker, enum pace pace)
{
	GQueue *queue = &looker->queues[pace];

	for (guint left = MIN(queue->length, quotas[pace]); left && queue->head; left--) {
		struct subject *subject = queue->head->data;

		if (is_due(looker, subject))
			look_at(looker, subject);
		else
			g_queue_push_tail_link(queue, g_queue_pop_head_link(queue));
	}
}

static struct look *look_number(const struct looker *looker, guint index)
{
	return &g_array_index(looker->looks, struct look, index);
}

static void draw(struct looker *looker, struct subject *subject, u64 stands_for)
{
	look_at(looker, subject);
	look_number(looker, looker->looks->len - 1)->stands_for = stands_for;
}

/* The queues favour some threads and may never get to others. Here each has the same chance. */
static void draw_from_crowd(struct looker *looker)
{
	guint count = looker->all->len, first = g_rand_int(looker->random) % count;

	for (guint i = 0; i < DRAWS_IN_A_ROUND; i++)
		draw(looker, looker->all->pdata[(first + i * count / DRAWS_IN_A_ROUND) % count],
		     looker->interval * count / DRAWS_IN_A_ROUND);
}

/* The young threads that this moment happens to have speak for those that come and go unseen. */
static void draw_the_young(struct looker *looker)
{
	for (guint i = 0; i < looker->all->len; i++) {
		struct subject *subject = looker->all->pdata[i];

		if (subject->thread->born + YOUTH > looker->round_time)
			draw(looker, subject, looker->interval);
	}
}

/* Most locks do not say who has them. Then only its stack gives the holder away. */
static void seek_holders(struct looker *looker)
{
	guint count = looker->looks->len, nr_probes = 0;
	guint first = g_rand_int(looker->random) % MAX(count, 1);
	bool lacks_owner = false;

	for (guint i = 0; i < count; i++) {
		const struct look *waiter = look_number(looker, (first + i) % count);
		struct subject *owner = find_subject(looker, waiter->owner);

		lacks_owner |= waiter->state == LOOK_ON_WORD && !owner;
		if (!owner)
			continue;
		looker->search_until = looker->round_time + HOLDER_SEARCH;
		if (owner->round != looker->round)
			look_at(looker, owner);
		if (owner->look.state == LOOK_RUNNING && nr_probes < PROBES_IN_A_ROUND)
			nr_probes += probes_arm(looker->probes, owner->peek.tid) == PROBE_ARMED;
	}
	if ((nr_probes && !lacks_owner) || looker->round_time >= looker->search_until)
		return;
	for (guint i = 0; i < count && nr_probes < PROBES_IN_A_ROUND; i++) {
		const struct look *look = look_number(looker, (first + i) % count);

		if (look->state == LOOK_RUNNING)
			nr_probes += probes_arm(looker->probes, look->tid) == PROBE_ARMED;
	}
}

static void store_round(struct looker *looker)
{
	struct look missed = {
		0, 0, looker->missed_lives, UNKNOWN_TIME, UNKNOWN_TIME, .call = NO_CALL
	};

	if (missed.span)
		g_array_append_val(looker->looks, missed);
	looker->missed_lives = 0;
	for (guint i = 0; i < looker->looks->len; i++) {
		struct look *look = look_number(looker, i);
		struct subject *subject =
			look->state == LOOK_RUNNING ? find_subject(looker, look->tid) : NULL;
		struct cfi_frame frame;

		if (subject && probes_take(looker->probes, look->tid, &frame))
			look_stacks_add_running(looker->stacks, subject->thread, &frame, look);
	}
	for (guint i = 0; i < looker->looks->len; i += LOOKS_IN_AN_ATTACHMENT) {
		NATIVE_BYTES(data);

		put_looks(&data, look_number(looker, i),
			  MIN(looker->looks->len - i, LOOKS_IN_AN_ATTACHMENT));
		recorder_attach(looker->recorder, ATTACHMENT_LOOKS, -1, -1, looker->round_time,
				&data);
	}
	g_array_set_size(looker->looks, 0);
}

static u64 tick(void *state, u64 now)
{
	struct looker *looker = state;
	u64 start = own_cpu_time(), pause = MEAN_INTERVAL;

	store_round(looker);
	looker->interval = looker->round ? now - looker->round_time : 0;
	looker->round_time = now;
	looker->round++;
	if (looker->all->len > CROWD)
		draw_from_crowd(looker);
	else
		draw_the_young(looker);
	for (enum pace pace = 0; pace < NR_PACES; pace++)
		serve_queue(looker, pace);
	seek_holders(looker);
	probes_end_round(looker->probes);
	if (looker->misses_sleeps && now >= looker->next_move) {
		leave_this_cpu();
		looker->next_move = now + MIN_STAY_ON_A_CPU;
	}
	looker->misses_sleeps = false;

	looker->credit += (s64)(looker->interval / TIME_SHARE) - (s64)(own_cpu_time() - start);
	looker->credit = CLAMP(looker->credit, -MAX_DEBT, MAX_CREDIT);
	if (looker->credit < 0)
		pause = MAX(pause, (u64)-looker->credit * TIME_SHARE);
	return now + (u64)((double)pause * g_rand_double_range(looker->random, 0.5, 1.5));
}

static void finish(void *state)
{
	struct looker *looker = state;

	for (guint i = 0; i < looker->all->len; i++) {
		add_last_look(looker, looker->all->pdata[i], recorder_now());
		close_files(looker, looker->all->pdata[i]);
	}
	store_round(looker);
	g_clear_pointer(&looker->probes, probes_free);
}

static void destroy(void *state)
{
	struct looker *looker = state;

	g_clear_pointer(&looker->probes, probes_free);
	look_stacks_free(looker->stacks);
	g_ptr_array_unref(looker->all);
	g_hash_table_unref(looker->subjects);
	g_array_unref(looker->looks);
	g_rand_free(looker->random);
	g_free(looker);
}

const struct observer wait_observer = {
	.create = create,
	.sample = on_sample,
	.thread = on_thread,
	.thread_exit = on_thread_exit,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
