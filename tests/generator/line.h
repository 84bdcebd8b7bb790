/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One line of a script: a command, words, and KEY=VALUE options. Each is taken once. */
#pragma once

#include "tests/generator/writer.h"

struct line {
	struct gen *gen;
	const char *text;
	GPtrArray *words;     /* those not taken yet; the strings last as long as the process */
	GHashTable *defaults; /* of `set`: key -> value */
	bool use_defaults;
	u64 turn; /* which of a value's choices is due */
};

struct name {
	const char *name;
	u64 value;
};

G_GNUC_NORETURN void line_fail(const struct line *line, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

bool take_flag(struct line *line, const char *flag);
/* The value of @key, or @fallback. */
const char *take_option(struct line *line, const char *key, const char *fallback);
u64 take_number(struct line *line, const char *key, u64 fallback);
/* The first word that is no option; fails if there is none and no @fallback. */
const char *take_word(struct line *line, const char *fallback);
/* All remaining words; free the array, not the strings. */
char **take_rest(struct line *line);
/* @task, which is PID or PID/TID, with the cpu= and time= of the line. */
struct gen_origin take_origin(struct line *line, const char *task);

/*
 * The value of numbers, @names and symbols joined by +, - and *. LOW..HIGH is a random one, and of
 * A,B,C each gets its turn. @names ends with a NULL name, and may be NULL.
 */
u64 parse_value(struct line *line, const char *text, const struct name *names);
/* A list of values, with commas between them. */
GArray *parse_list(struct line *line, const char *text);
/* "a,b" is those bits of @names; "+a,-b" changes @bits. */
u64 parse_bits(struct line *line, const char *text, const struct name *names, u64 bits);
/* Appends a list of HEX, u8:V, u16:V, u32:V, u64:V, text:T, string:T, zeros:N and file:PATH. */
void parse_bytes(struct line *line, const char *text, struct bytes *out);
/* @text with its C escapes, such as \033, replaced. */
const char *parse_text(const char *text);

/* The commands of the script-*.c files; script.c has the others. */
typedef void command(struct line *line);
command run_container, run_machine, run_node, run_pmu, run_event, run_memory_events, run_without,
	run_feature, run_sample, run_stack, run_look;
