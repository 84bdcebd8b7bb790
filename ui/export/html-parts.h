/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the files that write the page share, in the order html-markup.c, -charts.c, -waits.c,
 * -finding.c, -functions.c.
 */
#pragma once

#include "ui/export/documents.h"

struct page {
	GString *out;
	const struct findings *findings;
};

/* Appends markup. Every argument is escaped, so only @format can hold tags. */
void html_add(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends @number with commas between its thousands. */
void html_count(struct page *page, u64 number);

/* The same before @noun, which takes an s. */
void html_counted(struct page *page, u64 count, const char *noun);

/* Appends a remark that @count of @noun are left out; nothing for 0. */
void html_left_out(struct page *page, u64 count, const char *noun);

/*
 * Takes back what was added since @start if the page has outgrown @limit bytes, and returns true.
 */
bool html_outgrew(struct page *page, size_t start, size_t limit);

/* What contended samples are called: a conflict is never a HITM. */
const char *html_contended_title(const struct page *page);

/* The letter that stands for the field at @index of its finding, in the map and in the table. */
void html_field_mark(struct page *page, size_t index);
#define NR_FIELD_COLOURS 6

/* The map of one cache line, on which lie @count fields of @finding from @first on. */
void html_line_map(struct page *page, const struct finding *finding, size_t first, size_t count);
void html_timeline(struct page *page, const u64 *slices, size_t nr_slices);
/* @noun is "thread" or "node". A matrix of one party is not drawn. */
void html_matrix(struct page *page, const struct finding_matrix *matrix, const char *noun);

/* Where the threads' time went. The findings have a thread_time. */
void html_time_spent(struct page *page);
/* A lock's waiters and holders. */
void html_wait(struct page *page, const struct finding_wait *wait);
void html_other_waits(struct page *page);

/* The finding at @index of the page's. */
void html_finding(struct page *page, size_t index);

/* The hierarchy, until the page has @limit bytes. Lines link to the first @nr_shown findings. */
void html_functions(struct page *page, const struct c2c_hists *hists, size_t nr_shown,
		    size_t limit);
