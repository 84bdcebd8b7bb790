/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A ring's head and tail. Each side looks at the other's only when it runs out of slots. */
#include "workload.h"

#define NR_SLOTS (1 << 20)

struct ring {
	atomic_ulong head;
	unsigned long known_tail;
	atomic_ulong tail APART;
	unsigned long known_head;
	int slots[NR_SLOTS] LINE_ALIGNED;
};

struct ring ring;

static SEPARATE bool ring_push(int value)
{
	unsigned long head = atomic_load_explicit(&ring.head, memory_order_relaxed);

	if (head - ring.known_tail == NR_SLOTS)
		return false;
	ring.slots[head % NR_SLOTS] = value;
	atomic_store(&ring.head, head + 1);
	return true;
}

static SEPARATE bool ring_pop(int *value)
{
	unsigned long tail = atomic_load_explicit(&ring.tail, memory_order_relaxed);

	if (tail == ring.known_head)
		return false;
	*value = ring.slots[tail % NR_SLOTS];
	atomic_store(&ring.tail, tail + 1);
	return true;
}

/* Lets the other side get well ahead: polling its index would be true sharing. */
static void back_off(void)
{
	for (double until = seconds_now() + 500e-6; seconds_now() < until;)
		;
}

static void produce(int thread)
{
	for (int i = 0; i < ROUND; i++) {
		while (!ring_push(i) && !stopping()) {
			back_off();
			ring.known_tail = atomic_load(&ring.tail);
		}
	}
}

static void consume(int thread)
{
	for (int i = 0, value; i < ROUND; i++) {
		while (!ring_pop(&value) && !stopping()) {
			back_off();
			ring.known_head = atomic_load(&ring.head);
		}
	}
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, produce, consume);
}
