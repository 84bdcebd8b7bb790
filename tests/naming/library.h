/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A shared library with data of its own, for patterns.c. */
#pragma once

struct library_stats {
	long calls, errors;
};

/* The program gets its own copy of this one. */
extern struct library_stats library_totals;

struct library_stats *library_private(void);
long *library_counters(void);
void library_count(int which);

/* Only the library knows what this holds. */
struct handle;
struct handle *handle_new(void);
void handle_use(struct handle *handle);
