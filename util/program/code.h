/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An instruction address with its object and symbol, resolved once however often it is sampled. */
#pragma once

#include "util/program/machine/machine.h"

struct code {
	u64 ip;
	u8 mode;		     /* PERF_RECORD_MISC_KERNEL, _USER, ... */
	const struct map *map;	     /* NULL if nothing was mapped there */
	struct dso *dso;	     /* the map's */
	u64 offset;		     /* in dso; ip if there is none */
	const struct symbol *symbol; /* or NULL */

	/* Private: see code_source() and code_function(). */
	char *source;
	const struct function *function;
	struct functions *functions;
};

/* The code that has been looked up. */
struct codes *codes_new(void);
void codes_free(struct codes *codes);

/*
 * The instruction at @ip in @map, which may be NULL. It lasts as long as @codes. Not thread-safe.
 */
const struct code *codes_find(struct codes *codes, const struct map *map, u8 mode, u64 ip);

/* perf's Source:Line text. It reads debug information on first use. Not thread-safe. */
const char *code_source(const struct code *code);

/* '.' for user code, 'k' for the kernel's, and so on: what perf puts in brackets. */
char code_level(const struct code *code);

/* The object's name, or "[unknown]". */
const char *code_object(const struct code *code);
