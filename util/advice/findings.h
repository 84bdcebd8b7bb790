/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Findings: which data is contended, how, by whom, and what to change. The model holds plain
 * numbers and escaped strings and points into no session, so it can be saved and read back.
 * A string is NULL only where its comment says so. Every access counts once.
 */
#pragma once

#include "util/evidence/evidence.h"
#include "util/verdict/verdict.h"

struct patch;

/* Bounds on what would grow with the input. A count beside each list says what is left out. */
#define MAX_FINDINGS 50 /* unless the user asks for more */
#define MAX_FINDING_LINES 1024
#define MAX_FINDING_SITES 8
#define MAX_FINDING_PAIRS 32
#define MAX_FINDING_PARTIES 16
#define MAX_FINDING_CALLERS 5
#define MAX_TIME_SLICES 50
#define MAX_WAIT_SITES 8
#define MAX_OTHER_WAITS 5

/* One function at one source line, and what it did to a field. */
struct finding_site {
	const char *function; /* without a symbol, the object and offset: "libfoo.so+0x1a2b" */
	const char *object;
	const char *inlined; /* the innermost function that is inlined there, or NULL */
	const char *caller;  /* who called a lock's code, if a call chain tells; or NULL */
	const char *source;  /* "file.c:12", of the call if there is a caller; or NULL */
	u64 reads, writes;   /* samples; one that does both is a write */
	u64 contended;
};

struct finding_allocation {
	const char *function; /* that called the allocator */
	const char *source;   /* of that call, or NULL */
	u64 size;
};

/* The sampled bytes of a line that have one name. */
struct finding_field {
	const char *name; /* "stats[3].hits", "struct worker.sum", "[heap]+0x2c0" */
	/* The name less what changes from run to run: "stats[].hits", "[heap]". */
	const char *key;
	bool named;	      /* by a type, a symbol or an allocation; not just by its mapping */
	const char *type;     /* or NULL */
	const char *declared; /* "file.c:12", or NULL */
	const struct finding_allocation *allocated; /* of its heap object, if that was recorded */
	u64 line;				    /* the address of its cache line */
	u64 offset, size; /* of its part in that line; the size is 0 if unknown */

	u64 reads, writes, contended;	    /* as in a site */
	u64 nr_threads, nr_writing_threads; /* the first counts readers and writers */
	u64 owner;			    /* the id of its thread, if it has only one; else 0 */
	/* Fields of a line that the same threads use in the same way have one number, from 0. */
	u64 group;
	bool shared; /* one thread writes bytes of it that another uses: true sharing */
	bool lock;
	bool in_verdict; /* the reason or the advice speaks of it */
	bool is_stray;	 /* its line came into the finding with too few samples to tell */

	/* Function names, the busiest first. One that reads and writes is in both lists. */
	const char **readers, **writers;
	size_t nr_readers, nr_writers;
	struct finding_site *sites; /* the busiest first */
	size_t nr_sites;
	u64 nr_sites_left_out;

	/* Not saved: the ids of the functions that write it, by which views are joined. */
	u32 *writer_ids;
	size_t nr_writer_ids;
	/*
	 * Nor this, which is valid only while the finding is made: the spot with most of its
	 * samples.
	 */
	const struct spot *top_spot;
	u32 writer; /* nor this: the id of its writing thread, if it has only one; else 0 */
};

/* @reader waited for a line that @writer, on another thread, had written. */
struct finding_pair {
	/* Function names; for code without a symbol just its object, as offsets change. */
	const char *reader;
	const char *writer; /* NULL if no writer was sampled */
	u64 contended;
};

struct finding_frame {
	const char *function;
	const char *path; /* or NULL */
	u64 line;
};

/* The samples that came by one call chain to one field. */
struct finding_chain {
	const struct finding_frame *frames; /* the innermost first, inlined ones too */
	size_t nr_frames;
	const char *field; /* its key */
	u64 contended;
	u64 weight; /* timer samples of time, or cycles of latency */
};

/* The last few calls into a reader or writer. */
struct finding_caller {
	const char **chain; /* function names, the innermost first */
	size_t nr_chain;
	double share; /* of the finding's contended samples and writes */
};

/* A thread or a NUMA node. */
struct finding_party {
	u64 id;
	const char *name; /* a thread's, or NULL */
};

/* Who contends with whom. */
struct finding_matrix {
	struct finding_party *parties; /* the busiest, by rising id */
	size_t nr_parties;
	u64 nr_parties_left_out;
	/* cells[i * nr_parties + j]: contended samples of party i for which j had the line. */
	u64 *cells;
	size_t nr_cells;
};

/* Edits that may mend a finding. */
struct finding_plan {
	const char *subject; /* the first thing that they change: "struct stats" */
	const char *words;   /* what they change, with the sizes */
	const struct patch *edits;
};

/* The program's own call at which threads waited for a lock, or at which they had it. */
struct finding_wait_site {
	const char *function;
	const char *source; /* "file.c:12", or NULL */
	double share;	    /* of the time asleep, 0 to 1 */
	/* Only for a holder: the function that it mostly ran or slept in meanwhile; or NULL. */
	const char *doing;
};

/* Threads at the call @waiter slept while one in @holder had the lock. Both are functions. */
struct finding_wait_pair {
	const char *waiter;
	const char *holder; /* NULL if it is unknown */
	double share;	    /* of the time asleep */
};

/* What a lock on which threads slept costs. Seconds are summed over the threads. */
struct finding_wait {
	const char *kind;      /* "mutex", "read-write lock", "semaphore", "monitor", "lock" */
	double seconds;	       /* asleep on it */
	double kernel_seconds; /* CPU time in the kernel to sleep and to wake; NAN if unknown */
	u64 nr_threads;	       /* that slept */

	/* The largest share first. Holders may be unknown, so theirs may sum to less than 1. */
	struct finding_wait_site *waiters, *holders;
	size_t nr_waiters, nr_holders;
	struct finding_wait_pair *pairs;
	size_t nr_pairs;
};

/* Sleeps at one call that are no finding: they may be idleness, or their word names no lock. */
struct finding_other_wait {
	const char *function;
	const char *source; /* or NULL */
	const char *kind;   /* "condition", "semaphore", "futex" */
	double seconds;
	u64 nr_threads;
	double of_workers; /* those of the seconds that threads slept which also ran often */
};

/* Where the threads' time went, in seconds summed over them. The first four do not overlap. */
struct thread_time {
	double running;	 /* on a CPU, in the program or in the kernel */
	double on_locks; /* asleep on the locks of findings, listed or not */
	double asleep;	 /* for any other reason: mostly idle */
	double runnable; /* waiting for a CPU; NAN if unknown */
	/* Of `asleep`: on conditions, semaphores and unknown words, by threads that also ran. */
	double on_other_waits;
};

struct finding {
	enum verdict verdict;
	enum strength strength;
	const char *title;  /* the data, in a few words: "conf.hits, conf.limit" */
	const char *reason; /* the verdict's grounds, in a sentence or two */

	/* Of all contention in the recording, 0 to 1, in the unit that findings.ranked_by names. */
	double share;
	/* The part of this finding's contention that padding would leave, 0 to 1. */
	double true_share;
	/* Of the CPU time, spent on its lines; from latencies, an upper bound. NAN if unknown. */
	double time_share;
	const struct gain *gain; /* NULL unless it was measured */
	double padding_gain;	 /* the gain that padding alone gives; or NAN */
	enum worth worth;
	/*
	 * NULL unless it is a lock on which threads slept. If its line was not found contended, the
	 * share and the counts of samples are 0, and the lock is its one field.
	 */
	const struct finding_wait *wait;
	u64 samples;   /* on its lines */
	u64 contended; /* of them: HITMs and peer snoops, or conflicts for timer evidence */
	u64 remote;    /* of those: served by another node */
	u64 transfers; /* how often watchpoints saw its lines pass between CPUs */
	u64 latency;   /* cycles, summed over the contended samples; 0 for timer evidence */
	u64 nr_threads;
	u64 nr_processes; /* 0 if unknown */

	u64 *lines; /* addresses, the most contended first */
	size_t nr_lines;
	u64 nr_lines_left_out;
	size_t *line_ids; /* not saved: for each address, the id of its contended line; or NULL */

	/* Those of lines[0] by offset; then, from the other lines, one for each further key. */
	struct finding_field *fields;
	size_t nr_fields;
	u64 nr_fields_left_out;

	struct finding_pair *pairs; /* over all its lines, the most contended first */
	size_t nr_pairs;
	u64 nr_pairs_left_out;

	struct finding_caller *callers; /* the busiest first; none without call chains */
	size_t nr_callers;
	struct finding_chain *chains; /* not saved, and only on request */
	size_t nr_chains;

	struct finding_matrix threads, nodes;
	u64 *timeline; /* contended samples in equal slices of the duration; empty without times */
	size_t nr_slices;

	const char *advice;	   /* prose, on one line */
	const char *code;	   /* only in an old file: C to paste; else NULL */
	const char *patch;	   /* a unified diff that makes the whole change; or NULL */
	const struct patch *edits; /* not saved: the same with the source's exact bytes */
	/*
	 * Not saved, and only on request: those edits, and then each part of them that stands
	 * alone.
	 */
	struct finding_plan *plans;
	size_t nr_plans;
};

/* A shared line that was not found contended. */
struct finding_near_miss {
	const char *name;
	double time_share;
};

struct findings {
	const char *summary;   /* the answer in a sentence; or NULL */
	const char *recording; /* its name */
	enum evidence evidence;
	/* False if the lack of a finding proves nothing. */
	bool conclusive;
	enum doubt doubt;
	/* Why, and what to do; NULL if it is conclusive. One of the notes is this very pointer. */
	const char *doubt_text;
	const char **notes;
	size_t nr_notes;

	enum ranking ranked_by;
	u64 line_size;
	double duration; /* seconds from the first access to the last */
	/*
	 * What one sample that could be contended stands for, on average: loads (or operations) for
	 * hardware evidence, nanoseconds of CPU time for timer evidence. 0 if unknown.
	 */
	double period;
	/* Memory samples, or timer samples with and without an address; and those contended. */
	u64 samples, contended;
	u64 loads;    /* the samples that read memory */
	u64 parallel; /* timer samples taken while another thread ran; 0 for hardware */

	/* As in struct coverage. */
	double cpu_time, detection_limit;
	struct unseen unseen;
	struct finding_near_miss *nearest;
	size_t nr_nearest;

	/* Of all contention, as in a finding. */
	double time_share;
	const struct gain *gain;
	const char *why_no_gain; /* if `record --cost` could not tell; else NULL */

	const struct thread_time *thread_time;	/* NULL if the recording has no waits */
	struct finding_other_wait *other_waits; /* by of_workers, and then by seconds */
	size_t nr_other_waits;

	const struct kernel_time
		*kernel; /* describe/kernel-time.h; NULL if the recording does not tell */

	struct finding *findings; /* the most time first */
	size_t nr_findings;
	u64 nr_findings_left_out; /* at least: the cheapest lines are not judged */

	struct findings_storage *storage; /* private: all that the model points to */
};

/* An empty model. What the functions below return lasts as long as it does. */
struct findings *findings_new(void);
void findings_free(struct findings *findings);
DEFINE_AUTO(struct findings, findings_free)

/* @count zeroed items of @size bytes. */
void *findings_alloc(struct findings *findings, size_t count, size_t size);
/* A copy of the first @count items of @array. */
void *findings_keep(struct findings *findings, GArray *array, size_t count);
/* A copy of @text, which is escaped already; NULL for NULL. */
const char *findings_text(struct findings *findings, const char *text);
const char *findings_escape(struct findings *findings, const char *raw);
/* The same, but tabs and newlines stay. */
const char *findings_escape_code(struct findings *findings, const char *raw);
const char *findings_format(struct findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline bool finding_is_in_kernel(const struct finding *finding)
{
	return finding->lines[0] & BIT(63);
}

/* What contends in @finding: "thread", or "process" if no two of its threads are in one. */
const char *finding_actor(const struct finding *finding);

/* The ending of @count of those. */
const char *finding_actor_plural(const struct finding *finding, u64 count);

/* The source files that its patches are about, read as they are asked for. */
struct sources *findings_sources(struct findings *findings);
/* Takes @patch over, and returns it. */
const struct patch *findings_keep_patch(struct findings *findings, struct patch *patch);

/* Leaves out all but the first @limit findings. */
void findings_cut(struct findings *findings, size_t limit);

bool finding_has_lock(const struct finding *finding);

/* The share of the contention that no listed finding has. */
double findings_share_left_out(const struct findings *findings);

/* How many of @finding's fields, from the first, are in lines[0]. */
size_t finding_nr_first_fields(const struct finding *finding);

/* The field of lines[0] that holds the byte at @offset, or NULL. */
const struct finding_field *finding_field_at(const struct finding *finding, u64 offset);
