/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tracepoints: their fields, and the tracing data that describes them as tracefs does. */
#include "tests/generator/internal.h"

#define COMMON_FIELDS_SIZE 8

static const char common_fields[] =
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n";

static const char page_header[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

void gen_event_field(struct gen_event *event, const char *declaration, u32 size)
{
	struct gen_field field = { g_strdup(declaration), size };

	event->type = PERF_TYPE_TRACEPOINT;
	event->sample_type |= PERF_SAMPLE_RAW;
	g_array_append_val(event->fields, field);
}

void gen_put_fields(struct bytes *raw, const struct gen_event *event, s32 tid, const u64 *values)
{
	put_u16(raw, event->config);
	put_u16(raw, 0);
	put_u32(raw, tid);
	for (guint i = 0; i < event->fields->len; i++) {
		u32 size = g_array_index(event->fields, struct gen_field, i).size;

		put_number(raw, values[i], MIN(size, 8));
		put_zeros(raw, size - MIN(size, 8));
	}
}

static void put_file(struct bytes *out, const char *text)
{
	put_u64(out, strlen(text));
	put_data(out, text, strlen(text));
}

/* Each tracepoint gets a section of its own, as readers allow. */
static void put_system(struct bytes *out, const struct gen_event *event)
{
	g_auto(GStrv) names = g_strsplit(event->name, ":", 3);
	g_autoptr(GString) format = g_string_new(NULL);
	u32 offset = COMMON_FIELDS_SIZE;

	if (g_strv_length(names) < 2)
		die("the name of tracepoint '%s' is not SYSTEM:NAME", event->name);
	g_string_printf(format, "name: %s\nID: %" PRIu64 "\nformat:\n%s", names[1], event->config,
			common_fields);
	for (guint i = 0; i < event->fields->len; i++) {
		const struct gen_field *field = &g_array_index(event->fields, struct gen_field, i);

		g_string_append_printf(format, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:0;\n",
				       field->declaration, offset, field->size);
		offset += field->size;
	}
	g_string_append(format, "\nprint fmt: \"pid=%d\", REC->common_pid\n");
	put_text(out, names[0], 1);
	put_u32(out, 1);
	put_file(out, format->str);
}

bool put_tracing_data(struct bytes *out, const struct gen *gen)
{
	BYTES(systems, out->big_endian);
	u32 count = 0;

	for (guint i = 0; i < gen->events->len; i++) {
		if (event_at(gen, i)->fields->len) {
			put_system(&systems, event_at(gen, i));
			count++;
		}
	}
	put_text(out, "\027\010\104tracing0.6", 1);
	put_number(out, out->big_endian, 1);
	put_number(out, 8, 1); /* the size of a long, and of a page */
	put_u32(out, 4096);
	put_text(out, "header_page", 1);
	put_file(out, page_header);
	put_text(out, "header_event", 1);
	put_file(out, "# compressed entry header\n");
	put_u32(out, 0); /* ftrace's own formats */
	put_u32(out, count);
	put_data(out, systems.data, systems.size);
	put_u32(out, 0); /* kallsyms */
	put_u32(out, 0); /* printk formats */
	put_u64(out, 0); /* saved command lines */
	return count;
}
