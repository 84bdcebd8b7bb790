/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/looks.h"

#define LOOK_SIZE 64
/* Without stands_for. */
#define LEAST_LOOK_SIZE 56

void put_looks(struct bytes *out, const struct look *looks, size_t count)
{
	put_u64(out, LOOK_SIZE);
	for (const struct look *look = looks; look < looks + count; look++) {
		put_u32(out, look->pid);
		put_u32(out, look->tid);
		put_u64(out, look->span);
		put_u64(out, look->running);
		put_u64(out, look->runnable);
		put_u32(out, look->state);
		put_u32(out, look->call);
		put_u64(out, look->word);
		put_u32(out, look->stack);
		put_u32(out, look->owner);
		put_u64(out, look->stands_for);
	}
}

void take_looks(struct cursor data, GArray *looks)
{
	u64 size = cursor_u64(&data);

	while (size >= LEAST_LOOK_SIZE && data.left >= size) {
		struct cursor fields = cursor_slice(&data, 1, size);
		struct look look = { .pid = (s32)cursor_u32(&fields) };

		look.tid = (s32)cursor_u32(&fields);
		look.span = cursor_u64(&fields);
		look.running = cursor_u64(&fields);
		look.runnable = cursor_u64(&fields);
		look.state = cursor_u32(&fields);
		look.call = (s32)cursor_u32(&fields);
		look.word = cursor_u64(&fields);
		look.stack = cursor_u32(&fields);
		look.owner = (s32)cursor_u32(&fields);
		look.stands_for = cursor_u64(&fields);
		if (look.state >= NR_LOOK_STATES)
			look.state = LOOK_UNSEEN;
		g_array_append_val(looks, look);
	}
}

void put_stack(struct bytes *out, const struct attached_stack *stack)
{
	put_u32(out, stack->id);
	put_u32(out, stack->kind);
	put_u32(out, stack->nr_frames);
	put_name(out, stack->language ?: "");
	put_name(out, stack->lock ?: "");
	for (u32 i = 0; i < stack->nr_frames; i++) {
		const struct stack_frame *frame = &stack->frames[i];

		put_u64(out, frame->address);
		if (frame->address)
			continue;
		put_name(out, frame->named.function);
		put_name(out, frame->named.path);
		put_u32(out, frame->named.line);
		put_u32(out, frame->takes_lock);
	}
}

bool take_stack(struct cursor data, struct attached_stack *stack)
{
	*stack = (struct attached_stack){ .id = cursor_u32(&data) };
	stack->kind = cursor_u32(&data);
	stack->nr_frames = cursor_u32(&data);
	stack->language = take_interned_name(&data);
	stack->lock = take_interned_name(&data);
	stack->kind = stack->kind < NR_WAIT_KINDS ? stack->kind : WAIT_UNKNOWN;
	stack->nr_frames = MIN(stack->nr_frames, MAX_STACK_FRAMES);
	for (u32 i = 0; i < stack->nr_frames; i++) {
		struct stack_frame *frame = &stack->frames[i];

		frame->address = cursor_u64(&data);
		if (frame->address)
			continue;
		frame->named.function = take_interned_name(&data);
		frame->named.path = take_interned_name(&data);
		frame->named.line = cursor_u32(&data);
		frame->takes_lock = cursor_u32(&data);
	}
	return !data.overrun;
}
