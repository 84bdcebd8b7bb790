/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/waits.h"

#include <math.h>

#include "util/arch/kernel.h"
#include "util/base/numbering.h"
#include "util/base/sort.h"
#include "util/evidence/kernel/entries.h"
#include "util/evidence/thresholds.h"

#define SECONDS(nanoseconds) ((double)(nanoseconds) / 1e9)

/* One thread's time, in seconds. */
struct account {
	double span, running, runnable; /* of all looks with the kernel's sums */
	double untimed, untimed_asleep; /* of the others: all, and those that found it asleep */
	double unseen_end;		/* after its last look */

	/* Of the time before looks that saw something. */
	double asleep;	      /* by the kernel's sums */
	double slept_through; /* the thread did not run at all, so the look speaks for all of it */
	double seen_asleep;   /* it ran, and the look happened to find it asleep */

	double still; /* while looks are weighed: for how long it has not run */
};

static bool is_timed(const struct look *look)
{
	return look->running != UNKNOWN_TIME && look->runnable != UNKNOWN_TIME;
}

static bool has_slept_through(const struct look *look)
{
	return !look->running && !look->runnable;
}

static void add_to_account(struct account *account, const struct look *look)
{
	double span = SECONDS(look->span);
	bool sleeps = look->state >= LOOK_ASLEEP;

	if (!is_timed(look)) {
		*(look->state == LOOK_UNSEEN ? &account->unseen_end : &account->untimed) += span;
		account->untimed_asleep += sleeps ? span : 0;
		return;
	}
	account->span += span;
	account->running += SECONDS(look->running);
	account->runnable += SECONDS(look->runnable);
	if (look->state != LOOK_UNSEEN)
		account->asleep += span - SECONDS(look->running) - SECONDS(look->runnable);
	if (sleeps)
		*(has_slept_through(look) ? &account->slept_through : &account->seen_asleep) +=
			span;
}

/* A thread is taken to go on after its last look as it did before. */
static double stretch_of(const struct account *account)
{
	double seen = account->span + account->untimed;

	return seen > 0 ? 1 + fmin(account->unseen_end / seen, MOST_EXTRAPOLATED) : 1;
}

/*
 * Chance, and the CPU that the recorder takes for a look, make it see too many or too few short
 * sleeps. So together they get the time that the kernel's sums leave.
 */
static double weigh(const struct account *account, const struct look *look)
{
	double seconds = SECONDS(look->span) * stretch_of(account);
	double asleep = fmax(account->asleep, 0);

	if (look->state < LOOK_ASLEEP || !look->span)
		return 0;
	if (!is_timed(look))
		return seconds;
	if (has_slept_through(look))
		return seconds * fmin(asleep / account->slept_through, 1);
	return seconds * CLAMP((asleep - account->slept_through) / account->seen_asleep, 0,
			       MOST_SLEEP_CORRECTION);
}

static void sum_up(struct waits *waits, const GArray *accounts, const struct machine *machine)
{
	double timed = 0, untimed = 0;
	u64 user, system;

	for (guint i = 0; i < accounts->len; i++) {
		const struct account *account = &g_array_index(accounts, struct account, i);
		double stretch = stretch_of(account);

		waits->running +=
			stretch * (account->running + account->untimed - account->untimed_asleep);
		waits->runnable += stretch * account->runnable;
		waits->asleep +=
			stretch * (account->untimed_asleep +
				   fmax(account->span - account->running - account->runnable, 0));
		timed += account->span;
		untimed += account->untimed;
	}
	if (untimed > timed)
		waits->runnable = NAN;
	/* That also has the threads which came and went between two rounds. */
	if (machine_cpu_time(machine, &user, &system))
		waits->running =
			fmax(untimed > timed ? 0 : waits->running, SECONDS(user) + SECONDS(system));
}

static GHashTable *read_stacks(struct waits *waits, const struct machine *machine)
{
	const GArray *attachments = machine_attachments(machine, ATTACHMENT_STACK);
	GHashTable *by_id = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < attachments->len; i++) {
		const struct attachment *attachment =
			&g_array_index(attachments, struct attachment, i);
		struct attached_stack attached;
		struct wait_stack *stack;
		size_t size;

		if (!take_stack(attachment->data, &attached) || !attached.id)
			continue;
		size = attached.nr_frames * sizeof(*stack->frames);
		stack = g_malloc(sizeof(*stack) + size);
		*stack = (struct wait_stack){ waits->stacks->len,
					      attachment->pid,
					      attachment->time,
					      attached.kind,
					      *attached.language ? attached.language : NULL,
					      *attached.lock ? attached.lock : NULL,
					      attached.nr_frames };
		memcpy(stack->frames, attached.frames, size);
		g_ptr_array_add(waits->stacks, stack);
		g_hash_table_insert(by_id, GUINT_TO_POINTER(attached.id), stack);
	}
	return by_id;
}

struct reader {
	struct waits *waits;
	GHashTable *stacks; /* by id */
	struct table *threads;
	GArray *accounts;
};

static struct account *account_of(const struct reader *reader, const struct look *look)
{
	return numbered_item(reader->accounts, struct account,
			     number_of(reader->threads, (u32)look->pid, (u32)look->tid));
}

static void count_look(struct reader *reader, const struct look *look, G_GNUC_UNUSED u64 time)
{
	add_to_account(account_of(reader, look), look);
}

static void add_look(struct reader *reader, const struct look *look, u64 time)
{
	struct account *account = account_of(reader, look);
	struct thread_look weighed = {
		.time = time,
		.pid = look->pid,
		.tid = look->tid,
		.state = look->state,
		.call = look->call,
		.owner = look->owner,
		.word = look->word,
		.stack = g_hash_table_lookup(reader->stacks, GUINT_TO_POINTER(look->stack)),
		.seconds = weigh(account, look),
		.stands_for = SECONDS(look->stands_for),
		.is_steady = look->state == LOOK_RUNNING
				     ? (double)look->running >= STEADY_SHARE * (double)look->span
				     : has_slept_through(look),
	};

	account->still = has_slept_through(look) ? account->still + SECONDS(look->span) : 0;
	weighed.is_worker = account->still < LONGEST_PAUSE &&
			    account->running + account->untimed - account->untimed_asleep >
				    WORKER_SHARE * (account->span + account->untimed);
	if (look->state != LOOK_UNSEEN)
		g_array_append_val(reader->waits->looks, weighed);
}

static void visit_looks(struct reader *reader, const GArray *rounds,
			void (*visit)(struct reader *reader, const struct look *look, u64 time))
{
	g_autoptr(GArray) looks = cleared_array_new(struct look);

	for (guint i = 0; i < rounds->len; i++) {
		const struct attachment *round = &g_array_index(rounds, struct attachment, i);

		g_array_set_size(looks, 0);
		take_looks(round->data, looks);
		for (guint j = 0; j < looks->len; j++)
			visit(reader, &g_array_index(looks, struct look, j), round->time);
	}
}

/* The seconds that threads slept for one cause. */
struct cause {
	double seen;
	double drawn, drawn_squares; /* the sums of what looks stand for, and of its square */
};

/* A lock has one word and many callers. A condition for each thread has it the other way round. */
static struct table_key word_of(const struct thread_look *look)
{
	return (struct table_key){ look->word, (u32)look->pid };
}

static struct table_key stack_of(const struct thread_look *look)
{
	return (struct table_key){ (uintptr_t)look->stack, look->stack ? 0 : look->word };
}

/* The seconds that a draw of @all_drawn in all shows @cause to lack, if that is beyond chance. */
static double lack_of(const struct cause *cause, double all_drawn)
{
	double error = sqrt(cause->drawn_squares * fmax(1 - cause->drawn / all_drawn, 0));
	double lack = cause->drawn - cause->seen;

	return lack > DRAW_SIGNIFICANCE * error ? lack : 0;
}

/*
 * Short-lived threads, or thousands, are often seen late or never. Those that were drawn at random
 * tell what all of them did, so their looks get the time that is missing.
 */
static void add_unseen_sleep(struct waits *waits, double *unseen,
			     struct table_key (*cause_of)(const struct thread_look *look))
{
	struct thread_look *looks = (struct thread_look *)waits->looks->data;
	g_autoptr(GArray) causes = cleared_array_new(struct cause);
	double all_drawn = 0, all_lacking = 0, granted;
	SCOPED_TABLE(numbers);

	for (guint i = 0; i < waits->looks->len; i++) {
		struct cause *cause;

		all_drawn += looks[i].stands_for;
		if (looks[i].state != LOOK_ON_WORD)
			continue;
		cause = numbered_item(causes, struct cause,
				      table_number(numbers, cause_of(&looks[i])));
		cause->seen += looks[i].seconds;
		cause->drawn += looks[i].stands_for;
		cause->drawn_squares += looks[i].stands_for * looks[i].stands_for;
	}
	for (guint i = 0; i < causes->len; i++)
		all_lacking += lack_of(&g_array_index(causes, struct cause, i), all_drawn);
	granted = fmin(all_lacking, *unseen);
	for (guint i = 0; granted > 0 && i < waits->looks->len; i++) {
		const struct cause *cause;

		if (looks[i].state != LOOK_ON_WORD || !looks[i].stands_for)
			continue;
		cause = &g_array_index(causes, struct cause,
				       table_find(numbers, cause_of(&looks[i])));
		looks[i].seconds += granted * lack_of(cause, all_drawn) / all_lacking *
				    looks[i].stands_for / cause->drawn;
	}
	waits->asleep += granted;
	*unseen -= granted;
}

/* A look takes a CPU, and so finds too many waiters. Draws can add no more than went unseen. */
static void add_unseen_threads(struct waits *waits, double missed_lives)
{
	double unseen = -(waits->running + fmax(waits->runnable, 0) + waits->asleep);

	for (guint i = 0; i < waits->looks->len; i++)
		unseen += g_array_index(waits->looks, struct thread_look, i).stands_for;
	unseen = fmax(unseen, missed_lives);
	if (unseen <= 0)
		return;
	add_unseen_sleep(waits, &unseen, word_of);
	add_unseen_sleep(waits, &unseen, stack_of);
}

struct waits *waits_read(const struct session *session)
{
	const GArray *rounds = machine_attachments(session->machine, ATTACHMENT_LOOKS);
	g_autoptr(GArray) accounts = cleared_array_new(struct account);
	g_autoptr(GHashTable) stacks = NULL;
	SCOPED_TABLE(threads);
	struct reader reader;
	struct waits *waits;

	if (!rounds->len)
		return NULL;
	waits = g_new0(struct waits, 1);
	waits->looks = cleared_array_new(struct thread_look);
	waits->stacks = g_ptr_array_new_with_free_func(g_free);
	waits->duration = SECONDS(g_array_index(rounds, struct attachment, rounds->len - 1).time -
				  g_array_index(rounds, struct attachment, 0).time);
	stacks = read_stacks(waits, session->machine);
	reader = (struct reader){ waits, stacks, threads, accounts };
	visit_looks(&reader, rounds, count_look);
	visit_looks(&reader, rounds, add_look);
	sum_up(waits, accounts, session->machine);
	add_unseen_threads(waits, account_of(&reader, &(struct look){ 0 })->unseen_end);
	return waits;
}

void waits_free(struct waits *waits)
{
	g_array_unref(waits->looks);
	g_ptr_array_unref(waits->stacks);
	g_free(waits);
}

struct kernel_tally {
	struct session *session;
	const struct arch *arch;
	const struct table *words;
	const GArray *burst_edges;
	GHashTable *futex_calls;   /* struct code -> whether it is just after one */
	double *seconds, *returns; /* by word: of ticks in the kernel, and of those just after it */
	bool has_ticks;		   /* in the kernel, with the registers that it was entered with */
	u64 nr_returns;
};

/* Whether @code is just after a system call that is futex(), or whose number its caller chose. */
static bool find_futex_call(const struct arch *arch, const struct code *code)
{
	const struct decoded_function *function = NULL;
	const struct instruction *at = NULL;
	struct register_source number;
	u64 address;

	if (code->dso && dso_link_address(code->dso, code->offset, &address))
		function = dso_decode(code->dso, address);
	if (function)
		at = instruction_at(function, address);
	if (!at || at == function->instructions || at[-1].operation != OP_SYSTEM_CALL)
		return false;
	number = register_source(function, at - 1, arch->kernel->call_register);
	return number.kind != SOURCE_CONSTANT ||
	       !g_strcmp0(system_call_name(arch, number.constant), "futex");
}

/* A lock's address may also just linger in the register, during a fault or any other call. */
static bool is_of_futex_call(struct kernel_tally *tally, const struct sample *sample)
{
	u64 pc = 0;
	struct code *code;

	sample_user_register(sample, arch_sampled_pc(tally->arch), &pc);
	code = (struct code *)session_code(tally->session, PERF_RECORD_MISC_USER, sample->pid,
					   sample->time, pc);
	if (!g_hash_table_contains(tally->futex_calls, code))
		g_hash_table_insert(tally->futex_calls, code,
				    GINT_TO_POINTER(find_futex_call(tally->arch, code)));
	return g_hash_table_lookup(tally->futex_calls, code);
}

/* A futex is the first argument of its call, and x86 leaves that register alone. */
static void tally_block(void *context, G_GNUC_UNUSED unsigned int worker, struct block *block)
{
	struct kernel_tally *tally = context;
	const struct arch *arch = tally->arch;
	const GArray *edges = tally->burst_edges;
	struct sample sample;

	while (block_next_sample(block, &sample)) {
		bool in_kernel = sample.mode == PERF_RECORD_MISC_KERNEL;
		u64 address;
		u32 word;

		if (sample.event->attr.type != PERF_TYPE_SOFTWARE ||
		    !sample_user_register(&sample, arch->sampled_as[arch->arguments[0]], &address))
			continue;
		tally->has_ticks |= in_kernel;
		word = table_find(tally->words,
				  machine_memory_key(tally->session->machine, sample.pid,
						     sample.time, address));
		if (word == TABLE_NONE ||
		    count_up_to((const u64 *)edges->data, edges->len, sample.time) % 2 ||
		    !is_of_futex_call(tally, &sample))
			continue;
		if (in_kernel) {
			tally->seconds[word] += SECONDS(sample.period);
		} else {
			tally->returns[word] += SECONDS(sample.period);
			tally->nr_returns++;
		}
	}
}

/*
 * Without privilege, ticks show only how often each call returns. If nearly all calls are about
 * these words, then so is the kernel's time, as far as so many calls can have taken it.
 */
static bool divide_system_time(const struct kernel_tally *tally)
{
	g_autoptr(GArray) entries = kernel_entries_read(tally->session);
	double sum = 0, all_returns = 0, factor;
	u64 user, system;

	for (guint i = 0; i < entries->len; i++)
		all_returns += (double)g_array_index(entries, struct kernel_entry, i).nr_ticks;
	all_returns = fmax(all_returns, (double)tally->nr_returns);
	if (tally->nr_returns < MIN_FUTEX_RETURNS ||
	    (double)tally->nr_returns < FUTEX_RETURN_SHARE * all_returns ||
	    !machine_cpu_time(tally->session->machine, &user, &system))
		return false;
	for (u32 i = 0; i < tally->words->count; i++)
		sum += tally->returns[i];
	factor = fmin(SECONDS(system) * (double)tally->nr_returns / all_returns / sum,
		      MOST_TIME_FOR_A_RETURN);
	for (u32 i = 0; i < tally->words->count; i++)
		tally->seconds[i] = factor * tally->returns[i];
	return true;
}

bool waits_find_kernel_time(struct session *session, const struct table *words, double *seconds)
{
	g_autoptr(GArray) edges = burst_edges_read(session->machine);
	g_autofree double *returns = g_new0(double, words->count);
	g_autoptr(GHashTable) futex_calls = g_hash_table_new(NULL, NULL);
	struct kernel_tally tally = {
		.session = session,
		.arch = arch_of_elf_machine(recording_elf_machine(session->recording)),
		.words = words,
		.burst_edges = edges,
		.futex_calls = futex_calls,
		.seconds = seconds,
		.returns = returns,
	};

	/* Only our own timer, which also stores the CPU time, has the registers for it. */
	return arch_decodes(tally.arch) && tally.arch->kernel &&
	       machine_attachments(session->machine, ATTACHMENT_CPU_TIME)->len &&
	       session_scan_serial(session, tally_block, &tally, NULL) &&
	       (tally.has_ticks || divide_system_time(&tally));
}
