/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The line's page is protected. A fault notes the access, and steps over it with the page open. */
#include "watch.h"

#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define PAGE 4096
#define LINE 64
#define MAX_HITS 256
#define MAX_FRAMES 8
/* In a backtrace from the handler: the handler, the signal's trampoline, the access. */
#define OWN_FRAMES 3

struct hit {
	uintptr_t ip, address;
	int writes, nr_frames;
	void *frames[MAX_FRAMES];
};

/* It fills its pages, so that nothing watched shares one with it. */
static struct __attribute__((aligned(PAGE))) {
	FILE *script, *expected;
	uintptr_t start, size;
	int number, with_callers, nr_hits;
	struct hit *open;	   /* the access that is being stepped over */
	uint32_t *stop, displaced; /* the instruction that a breakpoint has replaced */
	struct hit hits[MAX_HITS + 1];
	char stack[1 << 16];
} watch;

static void protect(int protection)
{
	if (mprotect((void *)(watch.start & -PAGE), PAGE, protection))
		abort();
}

#ifdef __x86_64__

#define TRAP_FLAG 0x100

/* Has the thread trap after its next instruction, and returns the address of that. */
static uintptr_t begin_step(mcontext_t *state)
{
	state->gregs[REG_EFL] |= TRAP_FLAG;
	return state->gregs[REG_RIP];
}

static void end_step(mcontext_t *state)
{
	state->gregs[REG_EFL] &= ~TRAP_FLAG;
}

#else

#define BREAKPOINT 0xd4200000
#define SKIP_UNLESS_LSE 0x34000070 /* cbz w16, in an outline atomic */
#define EXCLUSIVE_MASK 0x3fc00000
#define EXCLUSIVE_LOAD 0x08400000
#define EXCLUSIVE_STORE 0x08000000

static void patch(uint32_t *at, uint32_t word)
{
	if (mprotect((void *)((uintptr_t)at & -PAGE), PAGE, PROT_READ | PROT_WRITE | PROT_EXEC))
		abort();
	*at = word;
	__builtin___clear_cache((char *)at, (char *)(at + 1));
}

/*
 * A trap between two exclusives would make them start again. The access of an outline atomic is
 * given to its call, as that of a timer sample is.
 */
static uintptr_t begin_step(mcontext_t *state)
{
	uint32_t *at = (uint32_t *)state->pc, *last = at;

	while ((*at & EXCLUSIVE_MASK) == EXCLUSIVE_LOAD &&
	       (*last & EXCLUSIVE_MASK) != EXCLUSIVE_STORE)
		last++;
	watch.stop = last + 1;
	watch.displaced = *watch.stop;
	patch(watch.stop, BREAKPOINT);
	return at[-1] == SKIP_UNLESS_LSE ? state->regs[30] - sizeof(*at) : state->pc;
}

static void end_step(__attribute__((unused)) mcontext_t *state)
{
	patch(watch.stop, watch.displaced);
}

#endif

/* The page is first opened for reading, so an access that faults again writes. */
static void on_fault(__attribute__((unused)) int signal, siginfo_t *info, void *context)
{
	mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
	uintptr_t address = (uintptr_t)info->si_addr;
	struct hit *hit = &watch.hits[watch.nr_hits];

	if ((address ^ watch.start) >= PAGE)
		abort();
	protect(watch.open ? PROT_READ | PROT_WRITE : PROT_READ);
	if (watch.open) {
		watch.open->writes = 1;
		return;
	}
	watch.open = hit;
	*hit = (struct hit){ .ip = begin_step(state), .address = address };
	if ((address ^ watch.start) >= LINE || watch.nr_hits == MAX_HITS)
		return;
	hit->nr_frames = watch.with_callers ? backtrace(hit->frames, MAX_FRAMES) : 0;
	/* An outline atomic's own frame. */
	if (hit->nr_frames > OWN_FRAMES && (uintptr_t)hit->frames[OWN_FRAMES - 1] != hit->ip)
		memmove(hit->frames, hit->frames + 1, --hit->nr_frames * sizeof(*hit->frames));
	watch.nr_hits++;
}

static void on_step(__attribute__((unused)) int signal, __attribute__((unused)) siginfo_t *info,
		    void *context)
{
	end_step(&((ucontext_t *)context)->uc_mcontext);
	watch.open = NULL;
	if (watch.size)
		protect(PROT_NONE);
}

void watch_open(void)
{
	struct sigaction action = { .sa_flags = SA_SIGINFO | SA_ONSTACK };

	sigaltstack(&(stack_t){ .ss_sp = watch.stack, .ss_size = sizeof(watch.stack) }, NULL);
	action.sa_sigaction = on_fault;
	sigaction(SIGSEGV, &action, NULL);
	action.sa_sigaction = on_step;
	sigaction(SIGTRAP, &action, NULL);
	/* Its first call loads a library. */
	backtrace(watch.hits->frames, MAX_FRAMES);

	watch.script = fopen("script", "w");
	watch.expected = fopen("expected", "w");
	if (!watch.script || !watch.expected)
		abort();
	fputs("memory-events sample=+callchain\nset task=1\n", watch.script);
}

void watch_start(int number, const char *name, const volatile void *start, unsigned long size,
		 int with_callers)
{
	fprintf(watch.expected, "%d|%s\n", number, name);
	watch.number = number;
	watch.start = (uintptr_t)start;
	watch.size = size;
	watch.with_callers = with_callers;
	watch.nr_hits = 0;
	protect(PROT_NONE);
}

void watch_stop(void)
{
	uintptr_t size = watch.size;

	watch.size = 0;
	protect(PROT_READ | PROT_WRITE);
	for (const struct hit *hit = watch.hits; hit < watch.hits + watch.nr_hits; hit++) {
		fprintf(watch.script, "sample %s period=%d cpu=%d ip=%#lx addr=%#lx",
			hit->writes ? "store" : "hitm", watch.number,
			hit->address - watch.start < size, hit->ip, hit->address);
		for (int i = OWN_FRAMES; i < hit->nr_frames; i++)
			fprintf(watch.script, "%s%p", i == OWN_FRAMES ? " callers=" : ",",
				hit->frames[i]);
		fputc('\n', watch.script);
	}
}

/* The maps are dated before all samples. */
void watch_close(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[PAGE], rights[5];

	while (maps && fgets(line, sizeof(line), maps)) {
		char path[PAGE] = "//anon";
		unsigned long start, end, offset;

		if (sscanf(line, "%lx-%lx %3s%*c %lx %*s %*s %[^\n]", &start, &end, rights, &offset,
			   path) >= 4 &&
		    rights[0] == 'r')
			fprintf(watch.script, "mmap 1 %#lx %#lx '%s' prot=%s offset=%#lx time=1\n",
				start, end - start, path, rights[2] == 'x' ? "rx" : "rw", offset);
	}
	if (!maps || fclose(maps) || fclose(watch.script) || fclose(watch.expected))
		abort();
}
