/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pieces of generated code that samples hit. Each is logged with its name and its bytes. */
#pragma once

#include "util/arch/site.h"
#include "util/record/java/inlining.h"

struct java_routine {
	struct java_code code;
	u32 id;

	/* Private. */
	char *name, *brief;
	u8 *bytes;
	u64 checked_time, checked_epoch, used_round;
	struct decoded_function *function; /* NULL until it is needed */
	GHashTable *sites;		   /* offset -> struct sample_site, or NULL */
	GHashTable *sourced; /* the offsets at which instructions end that were looked up */
	struct java_inlining *inlining;
};

struct java_routines *java_routines_new(struct jvm *jvm, struct runtime_log *log);
void java_routines_free(struct java_routines *routines);

/* Frees what can be made again, if there is much of it. Routines and sites last until then. */
void java_routines_tidy(struct java_routines *routines);

/*
 * The routine that a thread was in at @ip and @time, a moment ago; or NULL. A collection may patch
 * or free code, so it is read again in each @epoch.
 */
struct java_routine *java_routines_find(struct java_routines *routines, u64 ip, u64 time,
					u64 epoch);

/* The accesses around @ip; NULL if no instruction starts there. */
const struct sample_site *java_routine_site(struct java_routines *routines,
					    struct java_routine *routine, u64 ip);

/* Logs the source of the @size bytes that end at @end, if the JVM has noted it. */
void java_routine_log_noted(struct java_routines *routines, struct java_routine *routine, u64 end,
			    u32 size);

/* Logs the source of @instruction, as far as that follows from the @access that it makes. */
void java_routine_log_traced(struct java_routines *routines, struct java_routine *routine,
			     struct java_heap *heap, const struct instruction *instruction,
			     const struct java_access *access);

/* Whether the JVM notes the source of all code, and not just of calls. */
bool java_routines_note_all(const struct java_routines *routines);
