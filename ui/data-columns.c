/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/data-columns.h"

#include "ui/abridge.h"
#include "util/advice/analysis.h"
#include "util/program/function.h"

#define LABEL_FIELDS 2

static const struct finding *finding_of(const struct c2c_view *view, const struct c2c_line *line)
{
	return analysis_line(view->analysis, view->hists->contention, line->id);
}

static void format_verdict(const struct column *column G_GNUC_UNUSED, const void *line,
			   const void *view, GString *cell)
{
	const struct finding *finding = finding_of(view, line);

	g_string_append(cell, finding->contended ? verdict_words[finding->verdict] : "-");
}

static void format_data(const struct column *column G_GNUC_UNUSED, const void *line,
			const void *view, GString *cell)
{
	const struct finding *finding = finding_of(view, line);
	g_autofree char *title = abridge_fields(finding, finding->title);

	g_string_append(cell,
			((const struct c2c_view *)view)->full_symbols ? finding->title : title);
}

static void format_field(const struct column *column G_GNUC_UNUSED, const void *data,
			 const void *view, GString *cell)
{
	const struct c2c_row *row = data;
	const struct finding_field *field =
		finding_field_at(finding_of(view, row->line), row->offset);

	g_string_append(cell, field ? field->name : "-");
}

void data_add_line_columns(GArray *columns)
{
	static const struct column added[] = {
		{ "verdict", { NULL, "Verdict" }, .flags = COLUMN_LEFT, .format = format_verdict },
		{ "data", { NULL, "Data" }, .flags = COLUMN_LEFT, .format = format_data },
	};

	g_array_append_vals(columns, added, G_N_ELEMENTS(added));
}

void data_add_row_columns(GArray *columns)
{
	static const struct column added = {
		"field", { NULL, "Field" }, .flags = COLUMN_LEFT, .format = format_field
	};

	g_array_append_val(columns, added);
}

static bool is_written_by(const struct finding_field *field, const struct function *function)
{
	for (size_t i = 0; i < field->nr_writer_ids; i++) {
		if (field->writer_ids[i] == function->id)
			return true;
	}
	return false;
}

static bool says_more_than_address(const struct finding_field *field)
{
	return field->named || !g_str_has_prefix(field->name, "0x");
}

void data_label_line(const struct c2c_function_entry *entry, void *view, GString *label)
{
	const struct finding *finding = finding_of(view, entry->line);
	size_t count = 0;

	for (size_t i = 0; i < finding->nr_fields; i++) {
		const struct finding_field *field = &finding->fields[i];

		if (says_more_than_address(field) &&
		    is_written_by(field, code_function(entry->parent->code)) &&
		    count++ < LABEL_FIELDS)
			g_string_append_printf(label, "%s%s", count > 1 ? ", " : "", field->name);
	}
	if (count > LABEL_FIELDS)
		g_string_append_printf(label, " and %zu more", count - LABEL_FIELDS);
	if (finding->verdict == VERDICT_UNKNOWN)
		return;
	g_string_append_printf(label, "%s(%s", count ? " " : "", verdict_title(finding->verdict));
	if (finding->gain)
		g_string_append_printf(label, ", costs %.1fx", finding->gain->estimate);
	g_string_append_c(label, ')');
}
