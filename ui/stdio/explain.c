/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings as text. */
#include "ui/stdio/print.h"

#include "ui/abridge.h"
#include "ui/finding-words.h"
#include "ui/fit.h"
#include "ui/patch-colours.h"
#include "ui/stdio/waits.h"
#include "util/advice/describe/kernel-time.h"
#include "util/advice/time-spent.h"
#include "util/base/text.h"

#define WIDTH 80
#define HEIGHT 23 /* a pager takes the last row */
#define UNLIMITED 100000
#define INDENT "   "
#define TAB_AS_SPACES "    "
/* What is left of the fields when the advice needs the room. */
#define LEAST_FIELD_ROWS 3
#define LEAST_ADVICE_ROWS 4
#define MAX_PATCH_ROWS 12
#define FOR_LOCKS 0.75 /* of the kernel's time */
#define SHOWN_CALLERS 3
#define SHOWN_WAIT_SITES 3
#define CALLER_WIDTH 32

struct page {
	FILE *out;
	const struct findings *findings;
	size_t width, picture_width;
	int height;
	bool colour;
};

static GPtrArray *rows_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

/* Adds @text with @lead, which is no wider than INDENT, before its first row. */
static void add_wrapped(GPtrArray *rows, const char *lead, const char *text, size_t width)
{
	g_autoptr(GPtrArray) lines = wrap_text(text, width - strlen(INDENT));

	for (guint i = 0; i < lines->len; i++)
		g_ptr_array_add(rows, g_strconcat(i ? INDENT : lead, lines->pdata[i], NULL));
}

static void add_prose(GPtrArray *rows, const struct page *page, const struct finding *finding,
		      const char *lead, const char *text)
{
	g_autofree char *abridged =
		page->height == UNLIMITED ? NULL : abridge_fields(finding, text);

	add_wrapped(rows, lead, abridged ?: text, page->width);
}

static char *describe_evidence(const struct finding *finding, enum evidence evidence)
{
	u64 nr_lines = finding->nr_lines + finding->nr_lines_left_out;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s: %" PRIu64 " %s%s", strength_title(finding->strength),
			finding->contended, evidence_kind(evidence)->contended_short,
			plural(finding->contended));
	/* A few conflicts alone would be a hint. */
	if (finding->strength == STRENGTH_FAIR && finding->transfers)
		g_string_append_printf(text, ", %" PRIu64 " transfer%s", finding->transfers,
				       plural(finding->transfers));
	if (finding->remote)
		g_string_append_printf(text, " (%" PRIu64 " remote)", finding->remote);
	g_string_append_printf(text, ", %" PRIu64 " %s%s", finding->nr_threads,
			       finding_actor(finding),
			       finding_actor_plural(finding, finding->nr_threads));
	if (nr_lines > 1)
		g_string_append_printf(text, ", %" PRIu64 " lines", nr_lines);
	return g_string_free(text, false);
}

static void add_allocation(GPtrArray *rows, const struct page *page, const struct finding *finding)
{
	for (size_t i = 0; i < finding->nr_fields; i++) {
		const struct finding_field *field = &finding->fields[i];
		g_autofree char *text =
			field->in_verdict && field->allocated ? describe_allocation(field) : NULL;

		if (text) {
			add_prose(rows, page, finding, INDENT, text);
			return;
		}
	}
}

/* Without --full, a chain has one row, and ends where that does. */
static char *spell_chain(const struct page *page, const struct finding_caller *caller)
{
	size_t width = page->height == UNLIMITED ? UNLIMITED : CALLER_WIDTH;
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < caller->nr_chain; i++) {
		g_autofree char *name = abridge_function(caller->chain[i], width);

		if (i > 1 && strlen(INDENT "100% < ") + text_width(text->str) + text_width(name) >
				     page->picture_width)
			break;
		g_string_append_printf(text, " %s %s", i ? "<" : "in", name);
	}
	return g_string_free(text, false);
}

/* Chains that differ only past the end of the row are added up. */
static void add_callers(GPtrArray *rows, const struct page *page, const struct finding *finding)
{
	g_autoptr(GPtrArray) chains = rows_new();
	g_autofree double *shares = g_new0(double, finding->nr_callers + 1);

	for (size_t i = 0; i < finding->nr_callers; i++) {
		g_autofree char *chain = spell_chain(page, &finding->callers[i]);
		guint at = chains->len;

		if (!g_ptr_array_find_with_equal_func(chains, chain, g_str_equal, &at))
			g_ptr_array_add(chains, g_steal_pointer(&chain));
		shares[at] += finding->callers[i].share;
	}
	for (guint i = 0; i < chains->len && (i < SHOWN_CALLERS || page->height == UNLIMITED); i++)
		g_ptr_array_add(rows, g_strdup_printf(INDENT "%3.0f%%%s", 100 * shares[i],
						      (char *)chains->pdata[i]));
}

static void add_title(GPtrArray *rows, const struct page *page, const struct finding *finding,
		      const char *number)
{
	const char *verdict = verdict_title(finding->verdict);
	g_autofree char *data =
		page->height == UNLIMITED
			? g_strdup(finding->title)
			: abridge_title(finding, page->width - strlen(number) - strlen(verdict) -
							 strlen(INDENT ": "));
	g_autofree char *title =
		g_strdup_printf("%s%c%s: %s", number, g_ascii_toupper(*verdict), verdict + 1, data);

	add_wrapped(rows, "", title, page->width);
}

/* One share is enough to decide by. That of all contention stands in where the time is unknown. */
static void add_cost(GPtrArray *rows, const struct page *page, const struct finding *finding)
{
	g_autofree char *cost =
		describe_cost(page->findings, finding)
			?: g_strdup_printf("%.*f%% of %s", finding->share < 0.095,
					   100 * finding->share,
					   finding->latency ? "contended latency" : "contention");
	g_autofree char *evidence = describe_evidence(finding, page->findings->evidence);
	g_autofree char *both = g_strconcat(cost, "; ", evidence, NULL);

	if (finding->wait) {
		add_wrapped(rows, INDENT, cost, page->width);
	} else if (strlen(INDENT) + strlen(both) <= page->width) {
		add_wrapped(rows, INDENT, both, page->width);
	} else {
		*evidence = g_ascii_toupper(*evidence);
		add_wrapped(rows, INDENT, cost, page->width);
		add_wrapped(rows, INDENT, evidence, page->width);
	}
}

static void add_wait(GPtrArray *rows, const struct page *page, const struct finding_wait *wait)
{
	g_autoptr(GPtrArray) table =
		wait_rows(wait, page->picture_width - strlen(INDENT),
			  page->height == UNLIMITED ? UNLIMITED : SHOWN_WAIT_SITES);

	g_ptr_array_add(rows, g_strdup(""));
	for (guint i = 0; i < table->len; i++)
		g_ptr_array_add(rows, g_strconcat(INDENT, table->pdata[i], NULL));
}

static GPtrArray *make_head(const struct page *page, const struct finding *finding,
			    const char *number)
{
	GPtrArray *rows = rows_new();

	add_title(rows, page, finding, number);
	add_prose(rows, page, finding, INDENT, finding->reason);
	add_cost(rows, page, finding);
	add_allocation(rows, page, finding);
	if (finding->wait)
		add_wait(rows, page, finding->wait);
	else
		add_callers(rows, page, finding);
	return rows;
}

/* Lines of source may be a little too wide for the page, and are cut only at twice its width. */
static void add_code(GPtrArray *rows, const struct page *page, const char *code)
{
	g_auto(GStrv) lines = g_strsplit(code ?: "", "\n", -1);

	for (char **line = lines; *line && (**line || line[1]); line++) {
		GString *row = g_string_new(*line);

		g_string_replace(row, "\t", TAB_AS_SPACES, 0);
		g_string_prepend(row, **line ? INDENT TAB_AS_SPACES : "");
		if (page->height != UNLIMITED && text_width(row->str) > 2 * page->width)
			g_string_append(
				g_string_truncate(row, text_prefix(row->str, page->width - 2)),
				"..");
		if (page->colour)
			patch_colour_row(row, patch_line_kind(*line));
		g_ptr_array_add(rows, g_string_free(row, false));
	}
}

static void cut_rows(GPtrArray *rows, int room)
{
	int kept = MAX(room, LEAST_ADVICE_ROWS) - 1;
	int missing = (int)rows->len - kept;

	if (missing <= 1)
		return;
	g_ptr_array_set_size(rows, kept);
	g_ptr_array_add(
		rows, g_strdup_printf(INDENT "... and %d more lines, which --full shows", missing));
}

static void print_rows(FILE *out, const GPtrArray *rows)
{
	for (guint i = 0; i < rows->len; i++)
		fprintf(out, "%s\n", (const char *)rows->pdata[i]);
}

static void print_picture(const struct page *page, const struct finding *finding, size_t max_rows)
{
	g_autoptr(GPtrArray) rows = line_picture(finding, page->findings->line_size,
						 page->picture_width - strlen(INDENT), max_rows);

	fprintf(page->out, "\n" INDENT "%s 0x%" PRIx64 "\n",
		finding->nr_lines > 1 ? "The busiest line," : "Line", finding->lines[0]);
	for (guint i = 0; i < rows->len; i++)
		fprintf(page->out, INDENT "%s\n", (const char *)rows->pdata[i]);
	fputc('\n', page->out);
}

/* Where threads mostly sleep on a lock, the bytes of its line decide nothing. */
static bool needs_picture(const struct page *page, const struct finding *finding)
{
	return !finding->wait ||
	       (finding->samples &&
		(page->height == UNLIMITED || finding->verdict != VERDICT_TRUE_SHARING ||
		 finding_line_seconds(page->findings, finding) > finding->wait->seconds));
}

static void print_finding(const struct page *page, const struct finding *finding,
			  const char *number)
{
	g_autofree char *advice_text = g_strconcat("Advice: ", finding->advice, NULL);
	g_autoptr(GPtrArray) head = make_head(page, finding, number);
	g_autoptr(GPtrArray) advice = rows_new();
	int room, nr_words;

	add_prose(advice, page, finding, INDENT, advice_text);
	nr_words = (int)advice->len;
	add_code(advice, page, finding->patch ?: finding->code);
	/* The picture has an empty row on each side, and its address. */
	room = page->height - (int)head->len - LINE_PICTURE_HEAD - 3;
	/* Half a patch is none, so a small one gets rows of its own. The words are never cut. */
	if (finding->patch)
		room += MIN((int)advice->len - nr_words, MAX_PATCH_ROWS);
	cut_rows(advice, MAX(room - LEAST_FIELD_ROWS, MIN(nr_words + 1, HEIGHT)));

	print_rows(page->out, head);
	if (needs_picture(page, finding))
		print_picture(page, finding,
			      (size_t)MAX(room - (int)advice->len, LEAST_FIELD_ROWS));
	else
		fputc('\n', page->out);
	print_rows(page->out, advice);
}

void explain_print_finding(FILE *out, const struct findings *findings,
			   const struct finding *finding, size_t width)
{
	print_finding(&(struct page){ out, findings, width, width, .height = UNLIMITED }, finding,
		      "");
}

static void print_briefly(const struct page *page, const struct finding *finding,
			  const char *number)
{
	g_autoptr(GPtrArray) rows = rows_new();

	add_title(rows, page, finding, number);
	add_cost(rows, page, finding);
	print_rows(page->out, rows);
}

static void print_paragraph(FILE *out, const char *text)
{
	g_autoptr(GPtrArray) lines = wrap_text(text, WIDTH);

	if (*text)
		print_rows(out, lines);
}

static void print_kernel_time(FILE *out, const struct findings *findings)
{
	g_autofree char *words = kernel_time_words(findings);
	const struct kernel_time *time = findings->kernel;

	/* Where most of it is for a lock, that finding says so. */
	if (!*words ||
	    (findings->thread_time && findings->unseen.kernel - unexplained_kernel_share(findings) >
					      FOR_LOCKS * time->share))
		return;
	print_paragraph(out, words);
	fputc('\n', out);
}

static void print_nothing_found(FILE *out, const struct findings *findings)
{
	g_autofree char *limits = describe_limits(findings);

	if (findings->conclusive)
		fprintf(out, "%s in %" PRIu64 " %s sample%s.\n",
			unexplained_of(findings).share < MUCH_UNEXPLAINED ? "No contention"
									  : "Nothing found",
			findings->samples, evidence_words[findings->evidence],
			plural(findings->samples));
	else
		fputs("Inconclusive: this recording cannot show whether there is contention.\n",
		      out);
	print_paragraph(out, limits);
}

static void print_footer(FILE *out, const struct findings *findings)
{
	if (findings->nr_findings_left_out)
		fprintf(out,
			"\nAt least %" PRIu64
			" more finding%s, with %.1f%% of the contention: see --limit.\n",
			findings->nr_findings_left_out, plural(findings->nr_findings_left_out),
			100 * findings_share_left_out(findings));
	if (!findings->conclusive)
		fputs("\nThe recording is inconclusive: it may not show all contention.\n", out);
}

enum section {
	SECTION_MAIN,
	SECTION_SMALL_LOCKS, /* no trifles only because their cost may lie in unexplained time */
	SECTION_TRIFLES,
	NR_SECTIONS
};

static enum section section_of(const struct findings *findings, const struct finding *finding)
{
	if (finding->worth == WORTH_TRIFLE)
		return SECTION_TRIFLES;
	return finding->worth == WORTH_UNCLEAR && finding_has_lock(finding) && !finding->gain &&
			       !isnan(finding->time_share) &&
			       unexplained_of(findings).share >= MUCH_UNEXPLAINED &&
			       finding_cost_share(findings, finding) < TRIFLING_TIME
		       ? SECTION_SMALL_LOCKS
		       : SECTION_MAIN;
}

/* Each keeps its number. Outside the main section, only the very first is shown whole. */
static void print_findings(const struct page *page)
{
	static const char *const headings[NR_SECTIONS] = {
		[SECTION_SMALL_LOCKS] = "Locks that cost little, as far as could be seen",
		[SECTION_TRIFLES] = "Trifles: fixing these would hardly show",
	};
	const struct findings *findings = page->findings;
	size_t nr_whole = 0, nr_brief = 0;

	for (enum section section = 0; section < NR_SECTIONS; section++) {
		bool is_first = true, follows_brief = false;

		for (size_t i = 0; i < findings->nr_findings; i++) {
			g_autofree char *number = g_strdup_printf("%zu. ", i + 1);
			bool is_brief =
				section != SECTION_MAIN && nr_whole && page->height != UNLIMITED;

			if (section_of(findings, &findings->findings[i]) != section)
				continue;
			if (!follows_brief && (nr_whole || findings->summary || headings[section]))
				fputc('\n', page->out);
			if (is_first && headings[section])
				fprintf(page->out, "---- %s ----\n\n", headings[section]);
			(is_brief ? print_briefly : print_finding)(page, &findings->findings[i],
								   number);
			++*(is_brief ? &nr_brief : &nr_whole);
			follows_brief = is_brief;
			is_first = false;
		}
	}
	if (nr_brief)
		fputs("\n--full shows the short ones whole.\n", page->out);
}

void explain_print(FILE *out, const struct findings *findings, bool whole, bool colour)
{
	const struct page page = {
		.out = out,
		.findings = findings,
		.width = WIDTH,
		.picture_width = whole ? UNLIMITED : WIDTH,
		.height = whole ? UNLIMITED : HEIGHT,
		.colour = colour,
	};

	if (findings->thread_time)
		print_time_spent(out, findings);
	print_kernel_time(out, findings);
	if (findings->nr_findings) {
		print_paragraph(out, findings->summary ?: "");
		print_findings(&page);
		print_footer(out, findings);
	} else {
		print_nothing_found(out, findings);
	}
	/* Threads that hardly ran matter only where the answer is still open. */
	print_other_waits(out, findings, page.picture_width,
			  whole || !findings->nr_findings || !findings->conclusive);
}
