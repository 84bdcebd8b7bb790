/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Types to describe and to lay out anew. tests/shell/naming-data.sh goes by the line numbers. */
#include <pthread.h>

struct conf {
	long limit;
	long hits;
} conf;

struct ring {
	long head, tail, pushed, popped;
} ring;

struct stat {
	int hits, misses;
} stats[8];

typedef struct {
	const char *const names[2];
	int (*compare)(const void *, ...);
	volatile unsigned long (*rows)[4];
	enum {
		IDLE,
		BUSY
	} state;
	unsigned int ready : 1, count : 7;
	union {
		short half;
		struct {
			char low, high;
		} bytes;
	};
	_Atomic char turn;
	double weights[];
} odd_t;
_Alignas(64) odd_t odd;

struct __attribute__((packed)) wire {
	char kind;
	long sent, received;
} wire;

struct gaps {
	int first : 3, : 5, second : 8;
	long total;
} gaps;

struct account {
	char name[12];
	pthread_mutex_t lock;
	long balance;
};
_Alignas(64) struct account account;

long counters[4];
static int histogram[2][4];

struct queue {
	long size, served[3];
} queue;

int *use(void)
{
	return histogram[0];
}

int main(void)
{
	return 0;
}
