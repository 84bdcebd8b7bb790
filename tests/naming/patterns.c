/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ways in which C reaches its data, and the names that they must get. */
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "library.h"
#include "watch.h"

/* Each object starts a line. */
#define NEW(type, count) ((type *)memset(aligned_alloc(64, 512), 0, (count) * sizeof(type)))
#define EACH(i, count) for (int i = 0; i < (count); i++)

struct link {
	struct link *next;
};

struct worker {
	long id, sum;
	struct link link;
};

typedef struct {
	int low, high;
} range_t;

struct table {
	long size;
	long counts[3];
	long misses[2];
	range_t range;
	struct worker *workers;
	long *totals;
	struct worker own[2];
};

struct mixed {
	unsigned char ready : 1, done : 1;
	unsigned int : 0, wide : 16;
	union {
		long number;
		char padding[16];
	} slot;
	union {
		long as_long;
		double as_double;
	};
	_Atomic int turn;
};

struct account {
	long balance;
	pthread_mutex_t lock;
	pthread_spinlock_t spin;
};

struct vector {
	long length;
	long items[];
};

struct table tables[4];
struct mixed mixed = { .turn = 1 };
struct account account;
struct worker *current, *pool[4];
long grid[3][5], *counters;
static _Alignas(64) char arena[256];

OPAQUE void *hide(void *pointer)
{
	return pointer;
}

OPAQUE void touch(void *data)
{
	++*(volatile int *)data;
}

OPAQUE long *next_ticket(void)
{
	static long ticket;

	ticket++;
	return &ticket;
}

OPAQUE void set_bits(struct mixed *m)
{
	m->done = 1;
}

static void globals(void)
{
	struct library_stats *private = library_private();
	long *slots = library_counters(), *ticket = next_ticket();

	CASE("tables[2].size", tables[2].size, touch(&tables[2].size));
	CASE("tables[3].own[1].sum", tables[3].own[1].sum, touch(&tables[3].own[1].sum));
	CASE("tables[0].range.high", tables[0].range.high, touch(&tables[0].range.high));
	CASE("grid[2][3]", grid[2][3], touch(&grid[2][3]));
	CASE("ticket", *ticket, next_ticket());
	CASE("mixed.{ready,done}", *(char *)&mixed, set_bits(&mixed));
	CASE("mixed.slot", mixed.slot, touch(&mixed.slot));
	CASE("mixed.{as_long,as_double}", mixed.as_long, touch(&mixed.as_long));
	CASE("mixed.turn", mixed.turn, atomic_fetch_add(&mixed.turn, 1));
	CASE("account.lock", account.lock, pthread_mutex_lock(&account.lock));
	CASE("library_totals.errors", library_totals.errors, library_count(1));
	CASE("by_kind[1001].calls", private[1001].calls, library_count(1));
	CASE("library_slots[]", slots[1], library_count(1));
}

OPAQUE void by_parameter(struct worker *worker)
{
	worker->sum++;
}

OPAQUE void *by_void_pointer(void *argument)
{
	struct worker *worker = argument;

	EACH(i, 3) {
		worker->sum += i;
		hide(NULL);
	}
	return NULL;
}

OPAQUE void *by_cast_alone(void *argument)
{
	((struct table *)argument)->workers->sum++;
	return NULL;
}

OPAQUE void start_thread(struct table *table, int index)
{
	pthread_t thread;

	pthread_create(&thread, NULL, by_cast_alone, &table[index]);
}

INLINE void bump(long *counter)
{
	++*counter;
	BARRIER();
}

OPAQUE void by_inlining(struct worker *worker, int count)
{
	EACH(i, count)
		bump(&worker->sum);
}

OPAQUE void by_member(struct table *table, int index)
{
	table->workers[index].sum++;
}

OPAQUE void by_global(void)
{
	current->sum++;
}

OPAQUE void by_global_array(int index)
{
	pool[index]->sum++;
}

OPAQUE void by_loop(struct worker *workers, int count)
{
	EACH(i, count) {
		workers[i].sum++;
		BARRIER();
	}
}

OPAQUE void by_stepping(struct worker *worker, const struct worker *end)
{
	while (worker < end) {
		worker++->sum++;
		BARRIER();
	}
}

OPAQUE void by_list(struct link *link)
{
	for (; link; link = link->next) {
		struct worker *worker = (void *)((char *)link - offsetof(struct worker, link));

		worker->sum++;
		BARRIER();
	}
}

OPAQUE struct worker *find_worker(void)
{
	return current;
}

OPAQUE void by_result(void)
{
	find_worker()->sum++;
}

/* All the registers that survive a call are taken, so the pointer waits on the stack. */
OPAQUE void by_spill(struct table *table)
{
	EACH(i, 2) {
		__asm__ volatile("" ::: ALL_REGISTERS, "memory");
		table->workers->sum++;
	}
}

OPAQUE void by_switch(struct worker *worker, int kind)
{
	switch (kind) {
	case 0:
		worker->id = 3;
		break;
	case 1:
		worker->id *= 5;
		break;
	case 2:
		hide(NULL);
		break;
	case 3:
		worker->sum++;
		break;
	case 4:
		worker->link.next = NULL;
		break;
	default:
		break;
	}
}

static void ways_to_a_struct(void)
{
	struct worker *workers = NEW(struct worker, 4), *carved = hide(arena + 64);
	struct table *table = NEW(struct table, 1);
	struct handle *handle = handle_new();
	struct worker local = { 0 };
	const char *sum = "struct worker.sum";

	table->workers = current = pool[2] = workers;
	workers[0].link.next = &workers[1].link;
	CASE(sum, workers->sum, by_parameter(workers));
	CASE(sum, workers->sum, by_void_pointer(workers));
	CASE(sum, workers->sum, by_cast_alone(table));
	CASE(sum, workers->sum, by_inlining(workers, 3));
	CASE(sum, workers[2].sum, by_member(table, 2));
	CASE(sum, workers->sum, by_global());
	CASE(sum, workers->sum, by_global_array(2));
	CASE(sum, workers[2].sum, by_loop(workers, 4));
	CASE(sum, workers[2].sum, by_stepping(workers, workers + 4));
	CASE(sum, workers[1].sum, by_list(&workers->link));
	CASE(sum, workers->sum, by_result());
	CASE(sum, workers->sum, by_spill(table));
	CASE(sum, workers->sum, by_switch(workers, 3));
	CASE(sum, local.sum, by_parameter(&local));
	CASE(sum, carved->sum, by_parameter(carved));
	CASE(sum, workers->sum, (by_parameter(workers), touch(&workers->sum)));
	CASE("struct handle.uses", ((long *)handle)[1], handle_use(handle));
}

OPAQUE void count_in(struct table *table, long index)
{
	table->counts[index]++;
}

OPAQUE void count_misses(struct table *table, int count)
{
	for (long *miss = table->misses; miss < table->misses + count; miss++) {
		++*miss;
		BARRIER();
	}
}

OPAQUE void count_own(struct table *table, int index)
{
	table->own[index].sum++;
}

OPAQUE void count_elsewhere(struct table *table, int index)
{
	table->totals[index]++;
	counters[index]++;
}

OPAQUE void widen(struct table *table, range_t *range)
{
	table->range.high++;
	range->low--;
}

OPAQUE void fill(struct vector *vector, int index)
{
	vector->items[index] = 1;
}

OPAQUE void count_through(long *counter)
{
	++*counter;
}

OPAQUE void set_number(struct mixed *m)
{
	m->slot.number = 1;
}

OPAQUE void deposit(struct account *to)
{
	pthread_mutex_lock(&to->lock);
	to->balance++;
	pthread_mutex_unlock(&to->lock);
}

OPAQUE void *spin(struct account *to)
{
	pthread_spin_init(&to->spin, 0);
	return hide(NULL);
}

static void members(void)
{
	struct table *table = NEW(struct table, 1);
	struct vector *vector = NEW(struct vector, 4);
	struct account *heap = NEW(struct account, 1);
	struct mixed *m = NEW(struct mixed, 1);
	range_t *range = NEW(range_t, 1);

	table->totals = NEW(long, 4);
	counters = NEW(long, 4);
	CASE("struct table.counts[]", table->counts[2], count_in(table, 2));
	CASE("struct table.counts[2]", table->counts[2], (count_in(table, 2), widen(table, range)));
#if !defined(__aarch64__) || !defined(__OPTIMIZE__)
	/* There the DWARF describes `miss` anew just after its step, so it is named *miss. */
	CASE("struct table.misses[]", table->misses[1], count_misses(table, 2));
#endif
	CASE("struct worker.sum", table->own[1].sum, count_own(table, 1));
	CASE("struct table.totals[]", table->totals[3], count_elsewhere(table, 3));
	CASE("counters[]", counters[3], count_elsewhere(table, 3));
	CASE("struct table.range.high", table->range.high, widen(table, range));
	CASE("range_t.low", range->low, widen(table, range));
	CASE("struct vector.items[]", vector->items[2], fill(vector, 2));
	CASE("struct table.size", table->size, count_through(&table->size));
	CASE("struct mixed.slot.number", m->slot, set_number(m));
	CASE("struct account.lock", heap->lock, deposit(heap));
	CASE("pthread_mutex_t", heap->lock, pthread_mutex_trylock(&heap->lock));
	CASE_WITH_CALLERS("struct account.spin", heap->spin, spin(heap));
}

OPAQUE long clear_and_add(long *slice, int count)
{
	EACH(i, count)
		slice[i] = 0;
	EACH(i, count) {
		slice[i] += i;
		BARRIER();
	}
	return slice[0];
}

OPAQUE void by_slice(struct table *table, int part, int count)
{
	clear_and_add(table->totals + part * count, count);
}

struct view {
	long *first, *second;
};

OPAQUE void count_in_view(const struct view *view)
{
	++*view->second;
}

OPAQUE void count_in_moved_view(struct view *view, long *other)
{
	view->second = other;
	BARRIER();
	++*view->second;
}

OPAQUE void by_view(struct table *table, int index)
{
	struct view view = { &table->workers[index].id, &table->totals[index] };

	count_in_view(&view);
}

OPAQUE void by_moved_view(struct table *table, long *other)
{
	struct view view = { table->totals, table->totals };

	count_in_moved_view(&view, other);
}

OPAQUE void count_either(long *either)
{
	++*either;
}

/* Its call is a jump of one byte's length. */
static __attribute__((noinline)) void count_near(long *near)
{
	*near += 3;
}

OPAQUE void by_tail_call(struct worker *worker)
{
	count_near(&worker->sum);
}

OPAQUE void count_listed(long *listed)
{
	++*listed;
}

void (*volatile counting_functions[])(long *) = { count_listed };

/* The callers tell whose data a pointer leads to, if all are known and they agree. */
static void owners(void)
{
	struct table *table = NEW(struct table, 1);
	struct worker *worker = table->workers = NEW(struct worker, 2);
	long *other = NEW(long, 1);

	table->totals = NEW(long, 8);
	CASE("struct table.totals[]", table->totals[4], by_slice(table, 1, 4));
	CASE("struct table.totals[]", table->totals[1], by_view(table, 1));
	CASE("*struct view.second", *other, by_moved_view(table, other));
	count_either(&table->size);
	CASE("*either", worker->sum, count_either(&worker->sum));
	count_near(&table->size);
	CASE("*near", worker->sum, by_tail_call(worker));
	count_listed(&table->size);
	CASE("*listed", worker->sum, counting_functions[0](&worker->sum));
}

OPAQUE void past_the_end(struct worker *header)
{
	((struct table *)(header + 1))->size++;
}

OPAQUE void before_the_start(struct link *link)
{
	((struct worker *)((char *)link - offsetof(struct worker, link)))->sum++;
}

OPAQUE void one_of_two(struct worker *worker, struct table *table, int which)
{
	++*(volatile long *)(which ? (void *)&worker->sum : (void *)&table->size);
}

OPAQUE void one_before(struct table *table, long index)
{
	table->misses[index - 1]++;
}

OPAQUE void two_before(struct table *table, long index)
{
	table->misses[index - 2]++;
}

OPAQUE void backward(struct table *table, long index)
{
	table->counts[3 - index]++;
}

OPAQUE void by_bytes(struct worker *worker, long offset)
{
	++*(long *)((char *)worker + offset);
}

OPAQUE void by_tag(void *object, int is_worker)
{
	if (is_worker) {
		struct worker *worker = object;

		worker->sum++;
		hide(worker);
	} else {
		((struct table *)object)->counts[0] *= 3;
	}
}

struct halves {
	long size, low[4], high[4];
};

OPAQUE void either_array(struct halves *halves, int is_low, long index)
{
	(is_low ? halves->low : halves->high)[index]++;
}

struct single {
	long count, slot[1];
};

OPAQUE void in_the_next(struct single *single)
{
	single[1].count++;
}

struct parcel {
	long size;
	void *content;
};

OPAQUE void repack(struct parcel *parcel, void *content)
{
	parcel->content = content;
}

OPAQUE void changed_by_callee(struct worker *worker, struct table *table)
{
	struct parcel parcel = { 0, worker };

	repack(&parcel, table);
	((struct table *)parcel.content)->size++;
}

/* Here the obvious name would be wrong. */
static void doubts(void)
{
	struct worker *workers = NEW(struct worker, 4);
	struct table *table = NEW(struct table, 1);
	struct halves *halves = NEW(struct halves, 1);
	struct single *singles = NEW(struct single, 2);

	CASE("[heap]", halves->high[1], either_array(halves, 0, 1));
	CASE("[heap]", singles[1].count, in_the_next(singles));
	CASE("[heap]", table->size, changed_by_callee(workers, table));
	CASE("[heap]", workers[1].id, past_the_end(workers));
	CASE("[heap]", workers->sum, before_the_start(&workers->link));
	CASE("[heap]", table->size, one_of_two(workers, table, 0));
	CASE("[heap]", table->misses[1], one_before(table, 2));
	CASE("[heap]", table->misses[1], two_before(table, 3));
	CASE("[heap]", table->counts[1], backward(table, 2));
	CASE("[heap]", workers->sum, by_bytes(workers, 8));
	CASE("[heap]", table->counts[0], by_tag(table, 0));
	CASE("[heap]", workers->id,
	     (by_parameter(workers), widen(hide(workers), &table->range), touch(&workers->id)));
}

int main(void)
{
	watch_open();
	globals();
	ways_to_a_struct();
	members();
	owners();
	doubts();
	watch_close();
	return 0;
}
