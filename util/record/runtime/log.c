/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/runtime/log.h"

#define MAX_MEMBER_SIZE (2 * MAX_ATTACHED_NAME + 32)
#define CODE_PART_SIZE 60000
#define OBJECTS_AT_ONCE 1024

/* Facts without a time of their own all get this one, and so are read in the order of writing. */
#define TIMELESS 0

static void log_code_part(struct runtime_log *log, u64 time, const struct runtime_code *code,
			  u32 start, u32 size)
{
	NATIVE_BYTES(data);

	put_code(&data, &(struct attached_code){
				code->id, code->size, code->address, (char *)code->name,
				(char *)code->brief, code->address + start,
				cursor_over(size ? code->bytes + start : NULL, size, false) });
	log->attach(log, ATTACHMENT_CODE, time, &data);
}

void runtime_log_code(struct runtime_log *log, u64 time, const struct runtime_code *code)
{
	for (u32 done = 0; done < code->size; done += CODE_PART_SIZE)
		log_code_part(log, time, code, done, MIN(code->size - done, CODE_PART_SIZE));
}

void runtime_log_no_code(struct runtime_log *log, u64 time, u64 address, u32 size)
{
	log_code_part(log, time, &(struct runtime_code){ 0, address, NULL, size, "", "" }, 0, 0);
}

void runtime_log_source(struct runtime_log *log, const struct runtime_source *source)
{
	NATIVE_BYTES(data);

	put_u32(&data, source->code);
	put_u32(&data, source->offset);
	put_u32(&data, source->size);
	put_u32(&data, source->nr_frames);
	for (u32 i = 0; i < source->nr_frames; i++) {
		put_name(&data, source->frames[i].function);
		put_name(&data, source->frames[i].path);
		put_u32(&data, source->frames[i].line);
	}
	log->attach(log, ATTACHMENT_RUNTIME_SOURCE, TIMELESS, &data);
}

void runtime_log_type(struct runtime_log *log, const struct runtime_type *type)
{
	NATIVE_BYTES(data);

	put_u32(&data, type->id);
	put_name(&data, type->language);
	put_name(&data, type->name);
	put_u32(&data, type->size);
	for (u32 i = 0; i < type->nr_members && data.size + MAX_MEMBER_SIZE < MAX_ATTACHMENT_SIZE;
	     i++) {
		const struct runtime_member *member = &type->members[i];

		put_name(&data, member->name);
		put_name(&data, member->type_name);
		put_u32(&data, member->offset);
		put_u32(&data, member->size);
		put_u16(&data, member->role);
		put_u16(&data, member->is_library);
	}
	log->attach(log, ATTACHMENT_RUNTIME_TYPE, TIMELESS, &data);
}

void runtime_log_objects(struct runtime_log *log, const struct runtime_object *objects,
			 size_t count)
{
	for (size_t first = 0; first < count; first += OBJECTS_AT_ONCE) {
		NATIVE_BYTES(data);

		for (size_t i = first; i < MIN(count, first + OBJECTS_AT_ONCE); i++) {
			put_u64(&data, objects[i].address);
			put_u64(&data, objects[i].size);
			put_u64(&data, objects[i].from);
			put_u64(&data, objects[i].to);
			put_u32(&data, objects[i].type);
		}
		log->attach(log, ATTACHMENT_RUNTIME_OBJECTS, TIMELESS, &data);
	}
}

void runtime_log_habit(struct runtime_log *log, const struct runtime_habit *habit)
{
	NATIVE_BYTES(data);

	put_u32(&data, habit->code);
	put_u32(&data, habit->offset);
	put_u32(&data, habit->type);
	put_u32(&data, habit->member_offset);
	log->attach(log, ATTACHMENT_RUNTIME_HABIT, TIMELESS, &data);
}

void runtime_log_area(struct runtime_log *log, const struct runtime_area *area)
{
	NATIVE_BYTES(data);

	put_name(&data, area->language);
	put_name(&data, area->name);
	put_u64(&data, area->address);
	put_u64(&data, area->size);
	put_u64(&data, area->from);
	put_u64(&data, area->to);
	put_u16(&data, area->role);
	log->attach(log, ATTACHMENT_RUNTIME_AREA, TIMELESS, &data);
}
