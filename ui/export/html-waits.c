/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Waits on the page: where the threads' time went, who waits for a lock and who holds it. */
#include "ui/export/html-parts.h"
#include "ui/finding-words.h"
#include "util/advice/time-spent.h"
#include "util/base/text.h"

void html_time_spent(struct page *page)
{
	struct time_spent time = time_spent_of(page->findings);

	if (time.total < LEAST_TIME_SPENT)
		return;
	html_add(page,
		 "<figure class=\"time\"><figcaption>" TIME_SPENT_TITLE
		 " (%s, without idle time)</figcaption><div class=\"stack\">",
		 seconds_text(time.total).text);
	for (enum time_use use = 0; use < NR_TIME_USES; use++) {
		if (time.seconds[use] > 0)
			html_add(page, "<i class=\"use%d\" style=\"flex:%.4f\"></i>", use,
				 100 * time.seconds[use] / time.total);
	}
	html_add(page, "</div><dl>");
	for (enum time_use use = 0; use < NR_TIME_USES; use++) {
		if (!isnan(time.seconds[use]))
			html_add(
				page,
				"<div><dt><i class=\"use%d\"></i>%s</dt><dd>%.0f%% <small>%s</small></dd></div>",
				use, time_use_title(use), 100 * time.seconds[use] / time.total,
				seconds_text(time.seconds[use]).text);
	}
	html_add(page, "</dl></figure>\n");
}

static void add_sites(struct page *page, const char *title, const struct finding_wait_site *sites,
		      size_t count)
{
	html_add(page, "<div><h4>%s</h4><table><tbody>", title);
	for (const struct finding_wait_site *site = sites; site < sites + count; site++) {
		html_add(
			page,
			"<tr><td class=\"number\">%.0f%%</td><td><code>%s</code> <span class=\"dim\">%s</span>",
			100 * site->share, site->function, site->source ?: "");
		if (site->doing)
			html_add(page, "<br>meanwhile in <code>%s</code>", site->doing);
		html_add(page, "</td></tr>");
	}
	html_add(page, "</tbody></table>%s</div>", count ? "" : "Not seen.");
}

void html_wait(struct page *page, const struct finding_wait *wait)
{
	html_add(page, "<div class=\"parties\">");
	add_sites(page, "Who waits", wait->waiters, wait->nr_waiters);
	add_sites(page, "Who holds it", wait->holders, wait->nr_holders);
	html_add(page, "</div>\n");
}

void html_other_waits(struct page *page)
{
	const struct findings *findings = page->findings;

	if (!findings->nr_other_waits)
		return;
	html_add(page,
		 "<section id=\"waits\"><h2>Other waits</h2><p class=\"dim\">" OTHER_WAITS_CAVEAT
		 "</p><table class=\"waits\"><thead><tr><th class=\"number\">Asleep</th>"
		 "<th class=\"number\">Threads</th><th>On a</th><th>In</th></tr></thead><tbody>\n");
	for (size_t i = 0; i < findings->nr_other_waits; i++) {
		const struct finding_other_wait *wait = &findings->other_waits[i];

		if (starts_idle_waits(findings, i))
			html_add(page, "<tr><td colspan=\"4\" class=\"dim\">" IDLE_WAITS_TITLE
				       "</td></tr>");
		html_add(
			page,
			"<tr><td class=\"number\">%s</td><td class=\"number\">%" PRIu64
			"</td><td>%s</td><td><code>%s</code> <span class=\"dim\">%s</span></td></tr>\n",
			seconds_text(wait->seconds).text, wait->nr_threads, wait->kind,
			wait->function, wait->source ?: "");
	}
	html_add(page, "</tbody></table></section>\n");
}
