/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pictures. x is in percent and y in pixels, so that text keeps its size at any width. */
#include "ui/export/html-parts.h"
#include "util/base/text.h"

#define RULER_HEIGHT 20
#define LANE_HEIGHT 58
#define MAX_LANES 4 /* for fields that overlap, as in a union */
#define NR_TICKS 8
#define WIDE_MAP_COLUMNS 116 /* the characters that fit across a map on a wide window */
#define TIMELINE_HEIGHT 72
#define NR_HEAT_LEVELS 4

struct placed_field {
	u64 start, end;
	unsigned int lane;
};

/* A field of unknown size is drawn up to the next one, and no wider than a word. */
static u64 drawn_size(const struct finding_field *fields, size_t index, size_t count)
{
	u64 offset = fields[index].offset, size = sizeof(u64) - offset % sizeof(u64);

	if (fields[index].size)
		return fields[index].size;
	for (size_t i = 0; i < count; i++) {
		if (fields[i].offset > offset)
			size = MIN(size, fields[i].offset - offset);
	}
	return size;
}

/* Returns how many lanes they take. */
static unsigned int place_fields(const struct finding_field *fields, size_t count, u64 line_size,
				 struct placed_field *places)
{
	u64 lane_ends[MAX_LANES] = { 0 };
	unsigned int nr_lanes = 1;

	for (size_t i = 0; i < count; i++) {
		struct placed_field *place = &places[i];

		place->start = MIN(fields[i].offset, line_size - 1);
		place->end = MIN(place->start + drawn_size(fields, i, count), line_size);
		while (place->lane < MAX_LANES - 1 && lane_ends[place->lane] > place->start)
			place->lane++;
		lane_ends[place->lane] = place->end;
		nr_lanes = MAX(nr_lanes, place->lane + 1);
	}
	return nr_lanes;
}

static double percent(u64 part, u64 whole)
{
	return 100 * (double)part / (double)whole;
}

/* The whole name if it fits in @columns, else its last member, else nothing. */
static const char *fitting_name(const char *name, size_t columns)
{
	const char *member = strrchr(name, '.');

	if (text_width(name) <= columns)
		return name;
	return member && text_width(member) <= columns ? member : "";
}

static void draw_field(struct page *page, const struct finding_field *field, size_t index,
		       const struct placed_field *place)
{
	u64 line_size = page->findings->line_size;
	size_t columns = (place->end - place->start) * WIDE_MAP_COLUMNS / line_size;
	const char *use = field->writes ? "Written" : "Read";
	bool roomy = columns > 8;

	html_add(
		page,
		"<svg class=\"field group%u%s\" x=\"%.3f%%\" y=\"%u\" width=\"%.3f%%\" height=\"%d\">"
		"<title>%s</title><rect class=\"block\" width=\"100%%\" height=\"100%%\"/>",
		(unsigned int)(field->group % NR_FIELD_COLOURS), field->shared ? " shared" : "",
		percent(place->start, line_size), RULER_HEIGHT + place->lane * LANE_HEIGHT,
		percent(place->end - place->start, line_size), LANE_HEIGHT, field->name);
	if (field->writes)
		html_add(page, "<rect class=\"written\" y=\"%d\" width=\"100%%\" height=\"12\"/>",
			 LANE_HEIGHT - 12);
	html_add(page, "<text x=\"50%%\" y=\"19\"><tspan class=\"letter\">");
	html_field_mark(page, index);
	html_add(page, "</tspan><tspan class=\"wide\"> %s</tspan></text>",
		 roomy ? fitting_name(field->name, columns - 3) : "");
	html_add(
		page,
		"<text class=\"use\" x=\"50%%\" y=\"37\">%c<tspan class=\"wide\">%s</tspan></text></svg>",
		*use, roomy ? use + 1 : "");
}

void html_line_map(struct page *page, const struct finding *finding, size_t first, size_t count)
{
	const struct finding_field *fields = finding->fields + first;
	g_autofree struct placed_field *places = g_new0(struct placed_field, count);
	u64 line_size = page->findings->line_size;
	unsigned int height = place_fields(fields, count, line_size, places) * LANE_HEIGHT;

	html_add(page,
		 "<figure><figcaption>Cache line <code>0x%" PRIx64 "</code>, %" PRIu64
		 " bytes</figcaption><svg class=\"map\" width=\"100%%\" height=\"%u\" role=\"img\" "
		 "aria-label=\"Where the fields of the table below lie on the line\">"
		 "<rect class=\"unused\" y=\"%d\" width=\"100%%\" height=\"%u\"/>",
		 fields->line, line_size, RULER_HEIGHT + height, RULER_HEIGHT, height);
	for (u64 tick = 0; tick < NR_TICKS; tick++) {
		double x = percent(tick, NR_TICKS);

		html_add(page,
			 "<line x1=\"%g%%\" x2=\"%g%%\" y1=\"4\" y2=\"100%%\"/>"
			 "<text class=\"tick\" x=\"%g%%\" dx=\"4\" y=\"14\">%" PRIu64 "</text>",
			 x, x, x, tick * line_size / NR_TICKS);
	}
	for (size_t i = 0; i < count; i++)
		draw_field(page, &fields[i], first + i, &places[i]);
	html_add(page, "</svg></figure>\n");
}

static u64 largest(const u64 *values, size_t count)
{
	u64 most = 0;

	for (size_t i = 0; i < count; i++)
		most = MAX(most, values[i]);
	return most;
}

void html_timeline(struct page *page, const u64 *slices, size_t nr_slices)
{
	double duration = page->findings->duration;
	u64 peak = largest(slices, nr_slices);

	if (!peak)
		return;
	html_add(page,
		 "<figure class=\"timeline\"><figcaption>%s over time</figcaption>"
		 "<svg width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"A bar for each "
		 "slice of the run\">",
		 html_contended_title(page), TIMELINE_HEIGHT);
	for (size_t i = 0; i < nr_slices; i++) {
		double height = MAX(TIMELINE_HEIGHT * percent(slices[i], peak) / 100, 1);

		if (!slices[i])
			continue;
		html_add(page,
			 "<rect x=\"%.2f%%\" y=\"%.1f\" width=\"%.2f%%\" height=\"%.1f\">"
			 "<title>%" PRIu64 " at %.3g s</title></rect>",
			 percent(i, nr_slices), TIMELINE_HEIGHT - height,
			 0.82 * percent(1, nr_slices), height, slices[i],
			 duration * percent(i, nr_slices) / 100);
	}
	html_add(page, "</svg><p class=\"axis\"><span>0 s</span><span>tallest bar: ");
	html_count(page, peak);
	html_add(page, "</span><span>%.3g s</span></p></figure>\n", duration);
}

static void draw_matrix_row(struct page *page, const struct finding_matrix *matrix, size_t row,
			    u64 peak)
{
	const struct finding_party *party = &matrix->parties[row];

	html_add(page, "<tr><th scope=\"row\"><span class=\"dim\">%s</span> %" PRIu64 "</th>",
		 party->name ?: "", party->id);
	for (size_t column = 0; column < matrix->nr_parties; column++) {
		u64 count = matrix->cells[row * matrix->nr_parties + column];

		html_add(page, "<td class=\"heat%" PRIu64 "\">",
			 (count * NR_HEAT_LEVELS + peak - 1) / peak);
		if (count)
			html_count(page, count);
		html_add(page, "</td>");
	}
	html_add(page, "</tr>");
}

void html_matrix(struct page *page, const struct finding_matrix *matrix, const char *noun)
{
	u64 peak = largest(matrix->cells, matrix->nr_cells);

	if (matrix->nr_parties < 2 || !peak)
		return;
	html_add(page,
		 "<figure><figcaption>Which %s (row) waits for which (column)</figcaption>"
		 "<div class=\"scroll\"><table class=\"matrix\"><tr><td></td>",
		 noun);
	for (size_t i = 0; i < matrix->nr_parties; i++)
		html_add(page, "<th scope=\"col\">%" PRIu64 "</th>", matrix->parties[i].id);
	html_add(page, "</tr>");
	for (size_t i = 0; i < matrix->nr_parties; i++)
		draw_matrix_row(page, matrix, i, peak);
	html_add(page, "</table></div>");
	html_left_out(page, matrix->nr_parties_left_out, noun);
	html_add(page, "</figure>\n");
}
