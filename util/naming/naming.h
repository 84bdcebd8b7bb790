/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an access touched, by name. Where the evidence is not certain, a name says less.
 * Nothing here is thread-safe. Strings are escaped, and all results last as long as the naming.
 */
#pragma once

#include "util/evidence/access.h"
#include "util/perfdata/facts.h"
#include "util/program/callchain/stacks.h"
#include "util/program/types/type.h"

enum data_kind {
	DATA_VARIABLE, /* a global or static with a type: stats[3].hits */
	DATA_TYPED,    /* known by the type of a pointer to it: struct worker.sum */
	DATA_SLAB,     /* a kernel allocation: slab(alloc_pipe_info+0x5c, 192)+0x10 */
	DATA_SYMBOL,   /* an ELF or kernel symbol without a type: counters+0x10 */
	DATA_RUNTIME,  /* described by a language's runtime: Pair.a */
	DATA_BLOCK,    /* one of the heap, from `record --alloc`: block(new_queue+0x1e, 96)+0x10 */
	DATA_STACK,    /* [stack]+0x1f40 */
	DATA_MAPPING,  /* [heap]+0x2a0 */
	DATA_UNMAPPED, /* 0x7f3a00001040 */
};

/* From @from up to @to, which is not part of it. Both are 0 if it is unknown. */
struct lifetime {
	u64 from, to;
};

/* A block of the heap or of a slab, or a runtime's object. */
struct allocation {
	u64 address, call_site;
	u64 born, died;
	s32 pid;			   /* -1 for the kernel */
	u32 size;			   /* 0 for a free, which is only an event */
	const struct runtime_type *layout; /* or NULL */
	const struct code *caller;	   /* at call_site, once it has been asked for */
};

/* The variable, heap object, symbol or mapping around a field. One object is one pointer. */
struct data_object {
	enum data_kind kind;
	const char *name;		     /* stats, struct worker, counters, [heap] */
	const char *type_name;		     /* struct stat[8]; NULL without a type */
	u64 address, size;		     /* the size is 0 if unknown */
	struct source_line declared;	     /* its path is NULL if unknown */
	const char *allocated_at;	     /* the call site of its allocation, or NULL */
	const struct allocation *allocation; /* or NULL */

	const struct type *type;	   /* or NULL */
	const struct runtime_type *layout; /* what its runtime says of it, or NULL */
	const struct origin *origin;	   /* flow/origin.h; of a DATA_VARIABLE, itself */
	struct dso *dso;		   /* of a variable or a symbol; else NULL */
	u64 allocating_call;		   /* private: see naming_find_allocation() */
	bool is_shared;			   /* it lies in memory that processes share */
	bool is_element;		   /* it is known to lie in an array of its kind */
};

/*
 * One field of one object: workers[0].sum and workers[1].sum on the heap are two fields of the same
 * name. One field is one pointer. Without a type, a field is the bytes touched.
 */
struct data_field {
	const struct data_object *object;
	const char *name;
	/*
	 * The name without what varies between elements, runs and builds: stats[].hits. Without a
	 * type, it is the object's name alone. Interned: equal names are one pointer.
	 */
	const char *folded_name;
	const char *type_name; /* NULL without a type */
	u64 address;	       /* of its first byte, as the line's first access saw it */
	u32 size;	       /* 0 if neither a type nor an instruction tells */
	bool is_lock;	       /* a mutex, spinlock, condition variable, semaphore... */
	const struct runtime_member *member; /* of its object's layout, or NULL */
	enum purpose purpose;		     /* as far as its type tells */
	struct source_line declared; /* of the member or variable; its path is NULL if unknown */
};

struct named_access {
	const struct data_field *field; /* never NULL */
	u16 size;			/* from the sample or the instruction; 0 if unknown */
	bool writes;		  /* the instruction stores, whichever half of it was sampled */
	bool is_atomic;		  /* a locked instruction, or counted as locked */
	bool exchanges;		  /* an atomic that swaps, or compares and swaps */
	struct lifetime lifetime; /* of the allocation that it touched */
};

/*
 * Needs session->machine. Reads nothing until asked. @stacks holds the accesses' call chains, or is
 * NULL. Both must outlive the result.
 */
struct naming *naming_new(struct session *session, struct stacks *stacks);
void naming_free(struct naming *naming);
DEFINE_AUTO(struct naming, naming_free)

/*
 * Fills names[i] for accesses[i]. Pass all the accesses of one cache line together: what one
 * instruction tells of an object also names the others, such as those inside libc's locks.
 */
void naming_name_line(struct naming *naming, const struct access *accesses, size_t count,
		      struct named_access *names);

/*
 * The fields (const struct data_field *) that lie on the @size bytes at @start, touched or not, by
 * address. They come from the variables there and the objects in @names, which naming_name_line()
 * filled for @accesses. This costs more than naming: ask only for lines that are shown.
 */
GPtrArray *naming_list_fields(struct naming *naming, const struct access *accesses,
			      const struct named_access *names, size_t count, u64 start, u32 size);

struct value;

/*
 * The lock that starts at the address of @access. Unless @pointer is NULL, the call at the access's
 * `ip` passes that for it.
 */
const struct data_field *naming_name_lock(struct naming *naming, const struct access *access,
					  const struct value *pointer);

/* What has been worked out of the code so far. */
struct flow_cache *naming_flows(struct naming *naming);

/* Where a block of the heap comes from. */
struct allocating_call {
	const char *function; /* the one that calls the allocator; NULL if all is unknown */
	struct source_line source;
};

/*
 * Where @object was allocated, if that was recorded or the code leaves no doubt. May read a whole
 * unit.
 */
struct allocating_call naming_find_allocation(struct naming *naming,
					      const struct data_object *object);
