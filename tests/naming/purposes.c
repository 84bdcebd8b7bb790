/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Data of each purpose, used as programs use it, and the words that its advice must have. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "watch.h"

#define LINE _Alignas(64)

struct node {
	struct node *next;
	long value;
};

struct buffer {
	LINE atomic_int holders;
};

LINE atomic_long hits, gauge, next_job, pending, golden, bits, serial;
LINE long bytes, jobs[64], digest, touched, busy, limit;
LINE _Atomic unsigned long state;
LINE unsigned long shifted;
LINE _Atomic(struct node *) spares;
LINE atomic_int stop, gate;
LINE struct {
	atomic_ulong head;
	LINE atomic_ulong tail;
} ring;
LINE struct {
	pthread_mutex_t lock;
	long total;
} account;
LINE struct buffer buffer = { 1 };
struct node nodes[2];
long elsewhere;

OPAQUE void work(void)
{
}

OPAQUE void count(long size)
{
	atomic_fetch_add(&hits, 1);
	bytes += size;
}

OPAQUE void enter_and_leave(void)
{
	gauge++;
	work();
	gauge--;
}

OPAQUE void announce(__attribute__((unused)) long number)
{
}

OPAQUE void pass_on(void)
{
	announce(serial++);
	work();
}

OPAQUE void take_job(void)
{
	jobs[next_job++ % 64]++;
}

OPAQUE void finish_job(void)
{
	pending++;
	work();
	if (--pending == 0)
		work();
}

OPAQUE void hold(struct buffer *held)
{
	held->holders++;
	work();
	if (atomic_fetch_sub(&held->holders, 1) == 1)
		free(held);
}

OPAQUE unsigned long draw(void)
{
	unsigned long old = state;

	while (!atomic_compare_exchange_weak(&state, &old, old * 6364136223846793005 + 1))
		;
	return old >> 32;
}

OPAQUE unsigned long draw_by_shifts(void)
{
	unsigned long x = shifted;

	x ^= x << 13;
	x ^= x >> 7;
	return shifted = x ^ x << 17;
}

OPAQUE long draw_by_steps(void)
{
	return atomic_fetch_add(&golden, (long)0x9e3779b97f4a7c15) >> 7;
}

OPAQUE void hash(long value)
{
	digest = digest * 1099511628211 ^ value;
}

OPAQUE void flip(long value)
{
	long old = bits;

	while (!atomic_compare_exchange_weak(&bits, &old, old ^ value))
		;
}

OPAQUE void push(struct node *node)
{
	node->next = spares;
	while (!atomic_compare_exchange_weak(&spares, &node->next, node))
		;
}

OPAQUE void enqueue(void)
{
	jobs[ring.tail++ % 64] = 1;
}

OPAQUE void poll_stop(int value)
{
	atomic_store_explicit(&stop, value, memory_order_release);
	for (int i = 0; i < 3 && !stop; i++)
		work();
}

OPAQUE void pass_gate(void)
{
	while (gate || gate++)
		work();
	gate--;
}

OPAQUE void touch(void)
{
	touched = 1;
}

OPAQUE void be_busy(void)
{
	busy = 1;
	work();
	busy = 0;
}

OPAQUE void set_limit(long value)
{
	limit = value;
	BARRIER();
	elsewhere = limit;
}

OPAQUE void deposit(long amount)
{
	pthread_mutex_lock(&account.lock);
	account.total += amount;
	pthread_mutex_unlock(&account.lock);
}

#define STATISTIC "It is a statistic"
#define TICKET "acts on the result"
#define SEED "random generator"
#define UNKNOWN "Write it less often"

#define PURPOSE(words, data, code) CASE(#data "|" words, data, code)

int main(void)
{
	watch_open();
	PURPOSE(STATISTIC, hits, count(3));
	PURPOSE(STATISTIC, bytes, count(3));
	PURPOSE(STATISTIC, gauge, enter_and_leave());
	PURPOSE("It is a counter", serial, pass_on());
	PURPOSE(TICKET, next_job, take_job());
	PURPOSE(TICKET, pending, finish_job());
	PURPOSE("It counts references", buffer.holders, hold(&buffer));
	PURPOSE(SEED, state, draw());
	PURPOSE(SEED, shifted, draw_by_shifts());
	PURPOSE(SEED, golden, draw_by_steps());
	PURPOSE("head of a list", spares, push(nodes));
	PURPOSE("end of a queue", ring.tail, enqueue());
	PURPOSE("It is polled", stop, poll_stop(0));
	PURPOSE("a spin lock or a semaphore", gate, pass_gate());
	PURPOSE("write it only if it differs", touched, touch());
	PURPOSE("account.total is a statistic", account.lock, deposit(5));
	PURPOSE(UNKNOWN, digest, hash(5));
	PURPOSE(UNKNOWN, bits, flip(5));
	PURPOSE(UNKNOWN, busy, be_busy());
	PURPOSE(UNKNOWN, limit, set_limit(5));
	watch_close();
	return 0;
}
