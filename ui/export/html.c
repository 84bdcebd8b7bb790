/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page of findings as a whole. */
#include "ui/export/documents.h"

#include "ui/export/html-parts.h"
#include "ui/export/save.h"
#include "ui/finding-words.h"
#include "util/advice/describe/kernel-time.h"
#include "util/base/text.h"
#include "util/perfdata/file-kind.h"

/* The size of the page, in bytes, at which each part ends. */
#define NOTES_LIMIT 200000
#define FINDINGS_LIMIT 2500000
#define FUNCTIONS_LIMIT 4500000

static const char style[] = {
#include "ui/export/page.css.inc"
};

static const char script[] = {
#include "ui/export/page.js.inc"
};

/* For the content security policy, under which no other script runs and nothing is fetched. */
static char *script_digest(void)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	u8 digest[32];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, (const u8 *)script, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

static void add_head(struct page *page)
{
	g_autofree char *digest = script_digest();

	html_add(page,
		 "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
		 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		 "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
		 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		 "<title>Cache line contention in %s</title>\n",
		 digest, page->findings->recording);
	g_string_append_printf(page->out, "<style>%s</style></head>\n", style);
	html_add(page,
		 "<body><svg width=\"0\" height=\"0\" aria-hidden=\"true\"><pattern id=\"hatch\" "
		 "width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\" "
		 "patternTransform=\"rotate(45)\"><rect width=\"2\" height=\"6\"/></pattern>"
		 "</svg><main>\n");
}

static void add_figure(struct page *page, const char *title, u64 count)
{
	html_add(page, "<div><dt>%s</dt><dd>", title);
	html_count(page, count);
	html_add(page, "</dd></div>");
}

static void add_verdict_shares(struct page *page)
{
	double shares[NR_VERDICTS] = { 0 };

	for (size_t i = 0; i < page->findings->nr_findings; i++) {
		const struct finding *finding = &page->findings->findings[i];

		shares[finding->verdict] += finding->share;
	}
	/* "Unknown" comes last. */
	for (unsigned int i = 1; i <= NR_VERDICTS; i++) {
		enum verdict verdict = i % NR_VERDICTS;

		if (shares[verdict] > 0)
			html_add(page, "<div class=\"%s\"><dt>%s</dt><dd>%.0f%%</dd></div>",
				 verdict_words[verdict], verdict_title(verdict),
				 100 * shares[verdict]);
	}
	if (page->findings->nr_findings_left_out && page->findings->contended)
		html_add(page, "<div><dt>Smaller findings</dt><dd>%.0f%%</dd></div>",
			 100 * findings_share_left_out(page->findings));
}

static void add_whole_timeline(struct page *page)
{
	u64 slices[MAX_TIME_SLICES] = { 0 };
	size_t nr_slices = 0;

	for (size_t i = 0; i < page->findings->nr_findings; i++) {
		const struct finding *finding = &page->findings->findings[i];

		nr_slices = CLAMP(finding->nr_slices, nr_slices, MAX_TIME_SLICES);
		for (size_t j = 0; j < MIN(finding->nr_slices, nr_slices); j++)
			slices[j] += finding->timeline[j];
	}
	html_timeline(page, slices, nr_slices);
}

static void add_kernel_time(struct page *page)
{
	g_autofree char *words = kernel_time_words(page->findings);

	if (*words)
		html_add(page, "<p>%s</p>\n", words);
}

static void add_header(struct page *page, bool has_functions)
{
	const struct findings *findings = page->findings;

	html_add(page, "<header>");
	if (has_functions)
		html_add(page, "<nav><a href=\"#findings\">Findings</a> "
			       "<a href=\"#functions\">Functions</a></nav>");
	html_add(page, "<h1>Cache line contention</h1>");
	if (findings->summary)
		html_add(page, "<p class=\"answer\">%s</p>", findings->summary);
	if (findings->thread_time)
		html_time_spent(page);
	add_kernel_time(page);
	html_add(page, "<p class=\"dim\"><code>%s</code>: ", findings->recording);
	if (findings->duration > 0)
		html_add(page, "%.3g s of ", findings->duration);
	html_add(page, "%s. %s</p>\n<div class=\"overview\"><dl>", evidence_kind(findings->evidence)->samples,
		 findings->gain ? "" : evidence_kind(findings->evidence)->caveat ?: "");
	add_verdict_shares(page);
	add_figure(page, html_contended_title(page), findings->contended);
	add_figure(page, "Samples", findings->samples);
	html_add(page, "</dl>");
	/* A single finding has the same chart. */
	if (findings->nr_findings > 1)
		add_whole_timeline(page);
	html_add(page, "</div></header>\n");
}

static void add_notes(struct page *page)
{
	const struct findings *findings = page->findings;
	size_t nr_shown;

	if (findings->conclusive && !findings->nr_notes)
		return;
	html_add(page,
		 "<details class=\"notes\"%s><summary>%s%zu note%s on this recording</summary>",
		 findings->conclusive ? "" : " open",
		 findings->conclusive ? "" : "Inconclusive: ", findings->nr_notes,
		 plural(findings->nr_notes));
	for (nr_shown = 0; nr_shown < findings->nr_notes; nr_shown++) {
		size_t start = page->out->len;

		html_add(page, "<p>%s</p>", findings->notes[nr_shown]);
		if (html_outgrew(page, start, NOTES_LIMIT))
			break;
	}
	html_left_out(page, findings->nr_notes - nr_shown, "note");
	html_add(page, "</details>\n");
}

static size_t first_of_last_trifles(const struct findings *findings)
{
	size_t first = findings->nr_findings;

	while (first && findings->findings[first - 1].worth == WORTH_TRIFLE)
		first--;
	return first;
}

/* Returns how many there was room for. */
static size_t add_findings(struct page *page)
{
	const struct findings *findings = page->findings;
	g_autofree char *limits = describe_limits(findings);
	size_t nr_shown;

	html_add(page, "<section id=\"findings\"><h2>Findings</h2><p class=\"dim\">");
	if (findings->nr_findings && findings->thread_time)
		html_add(page,
			 "The most costly first. A bar is the share of the threads' time.</p>\n");
	else if (findings->nr_findings)
		html_add(page,
			 "The most costly first. A bar is the share of the contended %s.</p>\n",
			 findings->ranked_by == RANKED_BY_LATENCY ? "latency" : "samples");
	else
		html_add(page, "No contention was found%s. %s</p>\n",
			 findings->conclusive ? "" : ", but this run could not have shown it",
			 limits);
	for (nr_shown = 0; nr_shown < findings->nr_findings; nr_shown++) {
		size_t start = page->out->len;

		if (nr_shown == first_of_last_trifles(findings))
			html_add(
				page,
				"<h3 class=\"trifles\">Trifles: fixing these would hardly show</h3>\n");
		html_finding(page, nr_shown);
		if (html_outgrew(page, start, FINDINGS_LIMIT))
			break;
	}
	html_left_out(page, findings->nr_findings - nr_shown + findings->nr_findings_left_out,
		      "finding");
	html_add(page, "</section>\n");
	return nr_shown;
}

static bool is_page(int fd)
{
	return file_kind_at(fd) == FILE_HTML;
}

const struct product html_page = { "page", "an HTML page", is_page };

bool html_write_page(const char *path, const struct findings *findings,
		     const struct c2c_hists *hists, GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct page page = { out, findings };
	bool has_functions = hists && findings->nr_findings && findings->contended;
	size_t nr_shown;

	add_head(&page);
	add_header(&page, has_functions);
	add_notes(&page);
	nr_shown = add_findings(&page);
	html_other_waits(&page);
	if (has_functions)
		html_functions(&page, hists, nr_shown, FUNCTIONS_LIMIT);
	html_add(&page, "<footer>Written by perf-c2c " VERSION "</footer></main>\n");
	g_string_append_printf(out, "<script>%s</script></body></html>\n", script);
	return save_file(path, &html_page, out, error);
}
