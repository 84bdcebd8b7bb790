/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands for what our recorder notes of waits. */
#include "tests/generator/line.h"

#include "util/perfdata/looks.h"

#define LOOK_INTERVAL 10000000

static void attach(struct line *line, struct attachment attachment, const struct bytes *data)
{
	BYTES(record, data->big_endian);
	BYTES(body, data->big_endian);

	attachment.time = line->gen->clock;
	attachment.data = cursor_over(data->data, data->size, false);
	put_attachment(&record, 0, &attachment);
	put_data(&body, record.data + sizeof(struct perf_event_header),
		 record.size - sizeof(struct perf_event_header));
	gen_record(line->gen, (struct gen_origin){ .time = attachment.time }, RECORD_EVENT_UPDATE,
		   0, &body);
}

/* An address, or FUNCTION:PATH:LINE, with a ! after it if the function takes a lock. */
static struct stack_frame parse_frame(struct line *line, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, ":", 3);

	if (g_strv_length(parts) < 3)
		return (struct stack_frame){ .address = parse_value(line, text, NULL) };
	return (struct stack_frame){ .named = { intern_string(parts[0]), intern_string(parts[1]),
						g_ascii_strtoull(parts[2], NULL, 10) },
				     .takes_lock = g_str_has_suffix(text, "!") };
}

void run_stack(struct line *line)
{
	static const struct name kinds[] = { { "mutex", WAIT_MUTEX },
					     { "monitor", WAIT_MONITOR },
					     { "condition", WAIT_CONDITION },
					     { "idle", WAIT_IDLE },
					     { 0 } };
	struct gen_origin task = take_origin(line, take_word(line, NULL));
	struct attached_stack stack = { .id = parse_value(line, take_word(line, NULL), NULL) };
	BYTES(data, line->gen->container.big_endian);
	g_autofree char **frames = NULL;

	stack.kind = parse_value(line, take_option(line, "kind", "0"), kinds);
	stack.language = take_option(line, "language", NULL);
	stack.lock = take_option(line, "lock", NULL);
	frames = take_rest(line);
	for (; frames[stack.nr_frames] && stack.nr_frames < MAX_STACK_FRAMES; stack.nr_frames++)
		stack.frames[stack.nr_frames] = parse_frame(line, frames[stack.nr_frames]);
	put_stack(&data, &stack);
	attach(line, (struct attachment){ ATTACHMENT_STACK, task.pid, .tid = -1 }, &data);
}

void run_look(struct line *line)
{
	static const struct name states[] = { { "unseen", LOOK_UNSEEN },
					      { "running", LOOK_RUNNING },
					      { "asleep", LOOK_ASLEEP },
					      { "futex", LOOK_ON_WORD },
					      { 0 } };
	struct gen_origin task = take_origin(line, take_word(line, NULL));
	struct look look = { task.pid, task.tid, .span = take_number(line, "span", LOOK_INTERVAL) };
	BYTES(data, line->gen->container.big_endian);

	look.state = parse_value(line, take_word(line, NULL), states);
	look.running = take_number(line, "running", look.state == LOOK_RUNNING ? look.span : 0);
	look.runnable = take_number(line, "runnable", 0);
	look.call = (s32)take_number(line, "call", (u64)NO_CALL);
	look.word = take_number(line, "word", 0);
	look.stack = take_number(line, "stack", 0);
	look.owner = (s32)take_number(line, "owner", 0);
	look.stands_for = take_number(line, "stands-for", 0);
	put_looks(&data, &look, 1);
	attach(line, (struct attachment){ ATTACHMENT_LOOKS, .pid = -1, .tid = -1 }, &data);
}
