/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One finding: its verdict, its lines and fields, the advice, and who contends when. */
#include "ui/abridge.h"
#include "ui/export/html-parts.h"
#include "ui/finding-words.h"
#include "ui/patch-colours.h"
#include "util/advice/time-spent.h"
#include "util/base/text.h"

#define NR_OPEN_FINDINGS 3
#define MIN_OPEN_SHARE 0.2
#define TITLE_WIDTH 100

static void add_summary(struct page *page, const struct finding *finding, size_t index)
{
	g_autofree char *title = abridge_title(finding, TITLE_WIDTH);
	double share = page->findings->thread_time ? finding_cost_share(page->findings, finding)
						   : finding->share;

	html_add(page,
		 "<details class=\"finding %s\" id=\"finding-%zu\"%s><summary>"
		 "<span class=\"rank\">%zu</span><span class=\"verdict\">%s</span>"
		 "<h3>%s</h3><span class=\"share\"><span class=\"bar\"><i style=\"width:%.1f%%\">"
		 "</i></span>%.1f%%</span></summary>\n",
		 verdict_words[finding->verdict], index + 1,
		 !index || (index < NR_OPEN_FINDINGS && share >= MIN_OPEN_SHARE) ? " open" : "",
		 index + 1, verdict_title(finding->verdict), title, 100 * share, 100 * share);
}

static void add_evidence(struct page *page, const struct finding *finding)
{
	const char *strength = strength_title(finding->strength);
	g_autofree char *cost = describe_cost(page->findings, finding);

	html_add(page, "<p>%s</p>", finding->reason);
	if (cost)
		html_add(page, "<p class=\"cost\">%c%s.</p>", g_ascii_toupper(*cost), cost + 1);
	if (finding->wait)
		return;
	html_add(page, "<p class=\"dim\">%c%s: ", g_ascii_toupper(*strength), strength + 1);
	html_counted(page, finding->contended, evidence_kind(page->findings->evidence)->contended);
	html_add(page, " in ");
	html_counted(page, finding->samples, "sample");
	html_add(page, ", from ");
	html_count(page, finding->nr_threads);
	html_add(page, " %s%s", finding_actor(finding),
		 finding_actor_plural(finding, finding->nr_threads));
	html_add(page, " on ");
	html_counted(page, finding->nr_lines + finding->nr_lines_left_out, "line");
	if (finding->latency && finding->contended)
		html_add(page, "; %" PRIu64 " cycles each", finding->latency / finding->contended);
	html_add(page, ".</p>\n");
}

static void add_maps(struct page *page, const struct finding *finding)
{
	u64 nr_lines = finding->nr_lines + finding->nr_lines_left_out, nr_drawn = 0;

	for (size_t first = 0, end = 0; first < finding->nr_fields; first = end, nr_drawn++) {
		while (end < finding->nr_fields &&
		       finding->fields[end].line == finding->fields[first].line)
			end++;
		html_line_map(page, finding, first, end - first);
	}
	html_add(page, "<p class=\"key\"><span>One colour: one set of threads</span>"
		       "<span>Hatched: written</span>"
		       "<span>Dashed: one thread writes bytes that another uses</span></p>");
	html_left_out(page, nr_lines - MIN(nr_drawn, nr_lines), "similar line");
}

static void add_sites(struct page *page, const struct finding_field *field)
{
	html_add(page, "<td class=\"sites\"><ul>");
	for (size_t i = 0; i < field->nr_sites; i++) {
		const struct finding_site *site = &field->sites[i];

		html_add(
			page,
			"<li><span class=\"access\">%s</span> <code>%s</code> <span class=\"dim\">",
			site->writes ? "writes" : "reads", site->function);
		if (site->caller)
			html_add(page, "from %s, ", site->caller);
		if (site->inlined)
			html_add(page, "in %s, ", site->inlined);
		html_add(page, "%s</span></li>", site->source ?: site->object);
	}
	html_add(page, "</ul>");
	html_left_out(page, field->nr_sites_left_out, "place");
	html_add(page, "</td>");
}

static void add_field(struct page *page, const struct finding_field *field, size_t index)
{
	html_add(page, "<tr><td><span class=\"mark group%u%s\">",
		 (unsigned int)(field->group % NR_FIELD_COLOURS), field->shared ? " shared" : "");
	html_field_mark(page, index);
	html_add(page, "</span></td><th scope=\"row\"><code>%s</code><br><span class=\"dim\">",
		 field->name);
	if (field->type)
		html_add(page, "%s, ", field->type);
	if (field->size)
		html_add(page, "%" PRIu64 " byte%s ", field->size, plural(field->size));
	html_add(page, "at offset %" PRIu64, field->offset);
	if (field->declared)
		html_add(page, ", %s", field->declared);
	if (field->allocated)
		html_add(page, "<br>in %" PRIu64 " bytes from %s %s", field->allocated->size,
			 field->allocated->function, field->allocated->source ?: "");
	html_add(page, "</span></th>");
	add_sites(page, field);
	html_add(page,
		 "<td class=\"number\">%" PRIu64 "<br><span class=\"dim\">set %" PRIu64
		 "</span></td><td class=\"number\">",
		 field->nr_threads, field->group + 1);
	html_count(page, field->contended);
	html_add(page, "</td></tr>\n");
}

static void add_fields(struct page *page, const struct finding *finding)
{
	html_add(
		page,
		"<table class=\"fields\"><thead><tr><td></td><th>Field</th><th>Used by</th>"
		"<th class=\"number\">Threads</th><th class=\"number\">%s</th></tr></thead><tbody>\n",
		html_contended_title(page));
	for (size_t i = 0; i < finding->nr_fields; i++)
		add_field(page, &finding->fields[i], i);
	html_add(page, "</tbody></table>");
	html_left_out(page, finding->nr_fields_left_out, "field");
}

static void add_callers(struct page *page, const struct finding *finding)
{
	if (!finding->nr_callers)
		return;
	html_add(page, "<h4>Callers</h4><ul class=\"callers\">");
	for (size_t i = 0; i < finding->nr_callers; i++) {
		html_add(page, "<li>%.0f%%", 100 * finding->callers[i].share);
		for (size_t j = 0; j < finding->callers[i].nr_chain; j++)
			html_add(page, " %s <code>%s</code>", j ? "from" : "in",
				 finding->callers[i].chain[j]);
		html_add(page, "</li>");
	}
	html_add(page, "</ul>\n");
}

static void add_code(struct page *page, const char *code)
{
	static const char *const tags[] = {
		[PATCH_HEADER] = "b", [PATCH_REMOVED] = "del", [PATCH_ADDED] = "ins"
	};
	g_auto(GStrv) lines = g_strsplit(code, "\n", -1);

	html_add(page, "<pre><code>");
	for (char **line = lines; *line; line++) {
		const char *tag = tags[patch_line_kind(*line)];
		/* html_add() would shorten long template arguments. */
		g_autofree char *text = g_markup_escape_text(*line, -1);

		if (tag)
			g_string_append_printf(page->out, "<%s>%s</%s>", tag, text, tag);
		else
			g_string_append(page->out, text);
		if (line[1])
			g_string_append_c(page->out, '\n');
	}
	html_add(page, "</code></pre>");
}

void html_finding(struct page *page, size_t index)
{
	const struct finding *finding = &page->findings->findings[index];

	add_summary(page, finding, index);
	add_evidence(page, finding);
	if (finding->wait)
		html_wait(page, finding->wait);
	if (finding->samples || !finding->wait) {
		add_maps(page, finding);
		add_fields(page, finding);
	}
	add_callers(page, finding);

	html_add(page, "<div class=\"advice\"><h4>What to change</h4><p>%s</p>", finding->advice);
	if (finding->patch || finding->code)
		add_code(page, finding->patch ?: finding->code);
	html_add(page, "</div>\n<div class=\"charts\">");
	html_matrix(page, &finding->threads, "thread");
	html_matrix(page, &finding->nodes, "node");
	html_timeline(page, finding->timeline, finding->nr_slices);
	html_add(page, "</div></details>\n");
}
