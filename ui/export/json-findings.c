/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings as JSON, both ways. */
#include "ui/export/documents.h"

#include "ui/export/json-schema.h"
#include "util/advice/describe/kernel-time.h"
#include "util/perfdata/input-file.h"
#include "util/program/machine/topology.h"

/* These describe a member of the struct that TYPE names at the time. */
#define NAMED(name, member, what, ...)                                                  \
	{                                                                               \
		.key = (name), .kind = SCHEMA_##what, .offset = offsetof(TYPE, member), \
		__VA_ARGS__                                                             \
	}
#define VALUE(member, what, ...) NAMED(#member, member, what, __VA_ARGS__)
#define COUNTED_LIST(member, count, what, ...)                         \
	VALUE(member, what, .item_size = sizeof(*((TYPE *)0)->member), \
	      .count_offset = offsetof(TYPE, count), __VA_ARGS__)
#define LIST(member, what, ...) COUNTED_LIST(member, nr_##member, what, __VA_ARGS__)
#define LEFT_OUT(member) NAMED(#member "_left_out", nr_##member##_left_out, COUNT)
#define OPTIONAL(member, schema)                            \
	VALUE(member, OPTIONAL_OBJECT, .members = (schema), \
	      .object_size = sizeof(*((TYPE *)0)->member))

#define TYPE struct gain
static const struct schema gain_schema[] = {
	VALUE(estimate, REAL),
	VALUE(low, REAL),
	VALUE(high, REAL),
	{ 0 },
};
#undef TYPE

#define TYPE struct unseen
static const struct schema unseen_schema[] = {
	VALUE(kernel, MEASURE),
	VALUE(unreadable_code, MEASURE),
	VALUE(no_address, MEASURE),
	VALUE(lost, MEASURE),
	{ 0 },
};
#undef TYPE

#define TYPE struct kernel_time_part
static const struct schema kernel_part_schema[] = {
	VALUE(function, TEXT),
	VALUE(source, OPTIONAL_TEXT),
	VALUE(share, SHARE),
	{ 0 },
};
#undef TYPE

#define TYPE struct kernel_call
static const struct schema kernel_call_schema[] = {
	VALUE(name, TEXT),
	VALUE(share, SHARE),
	LIST(callers, OBJECT, .members = kernel_part_schema),
	{ 0 },
};
#undef TYPE

#define TYPE struct kernel_time
static const struct schema kernel_schema[] = {
	VALUE(share, SHARE),
	NAMED("timed", is_timed, FLAG),
	VALUE(lock_share, MEASURE),
	VALUE(count_share, MEASURE),
	VALUE(interrupts_off_share, MEASURE),
	LIST(calls, OBJECT, .members = kernel_call_schema),
	LIST(functions, OBJECT, .members = kernel_part_schema),
	VALUE(advice, OPTIONAL_TEXT),
	VALUE(limit, OPTIONAL_TEXT),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_near_miss
static const struct schema near_miss_schema[] = {
	VALUE(name, TEXT),
	VALUE(time_share, SHARE),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_site
static const struct schema site_schema[] = {
	VALUE(function, TEXT),	      VALUE(object, TEXT),	    VALUE(inlined, OPTIONAL_TEXT),
	VALUE(caller, OPTIONAL_TEXT), VALUE(source, OPTIONAL_TEXT), VALUE(reads, COUNT),
	VALUE(writes, COUNT),	      VALUE(contended, COUNT),	    { 0 },
};
#undef TYPE

#define TYPE struct finding_allocation
static const struct schema allocation_schema[] = {
	VALUE(function, TEXT),
	VALUE(source, OPTIONAL_TEXT),
	VALUE(size, COUNT),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_caller
static const struct schema caller_schema[] = {
	LIST(chain, TEXT),
	VALUE(share, SHARE),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_field
static const struct schema field_schema[] = {
	VALUE(name, TEXT),
	VALUE(offset, COUNT),
	VALUE(size, COUNT),
	LIST(readers, TEXT),
	LIST(writers, TEXT),
	VALUE(key, TEXT),
	VALUE(named, FLAG),
	VALUE(type, OPTIONAL_TEXT),
	VALUE(declared, OPTIONAL_TEXT),
	OPTIONAL(allocated, allocation_schema),
	VALUE(line, ADDRESS),
	VALUE(reads, COUNT),
	VALUE(writes, COUNT),
	VALUE(contended, COUNT),
	NAMED("thread_count", nr_threads, COUNT),
	NAMED("writing_thread_count", nr_writing_threads, COUNT),
	VALUE(group, COUNT),
	VALUE(shared, FLAG),
	VALUE(lock, FLAG),
	VALUE(owner, COUNT),
	VALUE(in_verdict, FLAG),
	LIST(sites, OBJECT, .members = site_schema),
	LEFT_OUT(sites),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_pair
static const struct schema pair_schema[] = {
	VALUE(reader, TEXT),
	VALUE(writer, OPTIONAL_TEXT),
	VALUE(contended, COUNT),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_party
static const struct schema party_schema[] = {
	VALUE(id, COUNT),
	VALUE(name, OPTIONAL_TEXT),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_matrix
static const struct schema matrix_schema[] = {
	LIST(parties, OBJECT, .members = party_schema),
	LEFT_OUT(parties),
	LIST(cells, COUNT),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_wait_site
static const struct schema waiter_schema[] = {
	VALUE(function, TEXT),
	VALUE(source, OPTIONAL_TEXT),
	VALUE(share, SHARE),
	{ 0 },
};

static const struct schema holder_schema[] = {
	VALUE(function, TEXT),
	VALUE(source, OPTIONAL_TEXT),
	VALUE(share, SHARE),
	VALUE(doing, OPTIONAL_TEXT),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_wait_pair
static const struct schema wait_pair_schema[] = {
	VALUE(waiter, TEXT),
	VALUE(holder, OPTIONAL_TEXT),
	VALUE(share, SHARE),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_wait
static const struct schema wait_schema[] = {
	VALUE(kind, TEXT),
	VALUE(seconds, REAL),
	VALUE(kernel_seconds, MEASURE),
	NAMED("thread_count", nr_threads, COUNT),
	LIST(waiters, OBJECT, .members = waiter_schema),
	LIST(holders, OBJECT, .members = holder_schema),
	LIST(pairs, OBJECT, .members = wait_pair_schema),
	{ 0 },
};
#undef TYPE

#define TYPE struct finding_other_wait
static const struct schema other_wait_schema[] = {
	VALUE(function, TEXT),
	VALUE(source, OPTIONAL_TEXT),
	VALUE(kind, TEXT),
	VALUE(seconds, REAL),
	VALUE(of_workers, REAL),
	NAMED("thread_count", nr_threads, COUNT),
	{ 0 },
};
#undef TYPE

#define TYPE struct thread_time
static const struct schema thread_time_schema[] = {
	VALUE(running, REAL), VALUE(on_locks, REAL),	   VALUE(runnable, MEASURE),
	VALUE(asleep, REAL),  VALUE(on_other_waits, REAL), { 0 },
};
#undef TYPE

#define TYPE struct finding
static const struct schema finding_schema[] = {
	VALUE(verdict, WORD, .words = verdict_words),
	VALUE(title, TEXT),
	VALUE(share, SHARE),
	VALUE(true_share, SHARE),
	VALUE(time_share, MEASURE),
	OPTIONAL(gain, gain_schema),
	VALUE(padding_gain, MEASURE),
	OPTIONAL(wait, wait_schema),
	VALUE(worth, WORD, .words = worth_words),
	VALUE(strength, WORD, .words = strength_words),
	VALUE(reason, TEXT),
	VALUE(advice, TEXT),
	VALUE(code, CODE),
	VALUE(patch, CODE),
	VALUE(samples, COUNT),
	VALUE(contended, COUNT),
	VALUE(remote, COUNT),
	VALUE(latency, COUNT),
	VALUE(transfers, COUNT),
	NAMED("thread_count", nr_threads, COUNT),
	NAMED("process_count", nr_processes, COUNT),
	LIST(lines, ADDRESS),
	LEFT_OUT(lines),
	LIST(fields, OBJECT, .members = field_schema),
	LEFT_OUT(fields),
	LIST(pairs, OBJECT, .members = pair_schema),
	LEFT_OUT(pairs),
	LIST(callers, OBJECT, .members = caller_schema),
	VALUE(threads, OBJECT, .members = matrix_schema),
	VALUE(nodes, OBJECT, .members = matrix_schema),
	COUNTED_LIST(timeline, nr_slices, COUNT),
	{ 0 },
};
#undef TYPE

#define TYPE struct findings
static const struct schema findings_schema[] = {
	VALUE(summary, OPTIONAL_TEXT),
	VALUE(evidence, WORD, .words = evidence_words),
	VALUE(conclusive, FLAG),
	NAMED("doubt", doubt_text, OPTIONAL_TEXT),
	NAMED("doubt_cause", doubt, WORD, .words = doubt_words),
	LIST(notes, TEXT),
	VALUE(recording, TEXT),
	VALUE(ranked_by, WORD, .words = ranking_words),
	VALUE(line_size, COUNT),
	VALUE(duration, REAL),
	VALUE(period, REAL),
	VALUE(samples, COUNT),
	VALUE(loads, COUNT),
	VALUE(parallel, COUNT),
	VALUE(contended, COUNT),
	VALUE(cpu_time, MEASURE),
	VALUE(time_share, MEASURE),
	OPTIONAL(gain, gain_schema),
	VALUE(why_no_gain, OPTIONAL_TEXT),
	VALUE(detection_limit, MEASURE),
	VALUE(unseen, OBJECT, .members = unseen_schema),
	LIST(nearest, OBJECT, .members = near_miss_schema),
	VALUE(kernel, OPTIONAL_OBJECT, .members = kernel_schema,
	      .object_size = sizeof(struct kernel_time)),
	OPTIONAL(thread_time, thread_time_schema),
	LIST(other_waits, OBJECT, .members = other_wait_schema),
	LIST(findings, OBJECT, .members = finding_schema),
	LEFT_OUT(findings),
	{ 0 },
};
#undef TYPE

void json_write_findings(FILE *out, const struct findings *findings)
{
	json_t *root = json_pack("{si}", "format", JSON_FORMAT);

	json_object_update_new(root, schema_write(findings_schema, findings));
	json_print(out, root);
}

/* What front ends take for granted, beyond the type of each value. NULL if all is well. */
static const char *find_flaw(const struct finding *finding, u64 line_size)
{
	const struct finding_matrix *matrices[] = { &finding->threads, &finding->nodes };

	if (!finding->nr_lines || !finding->nr_fields)
		return "has no lines or no fields";
	for (size_t i = 0; i < finding->nr_fields; i++) {
		const struct finding_field *field = &finding->fields[i];

		if (field->offset >= line_size || field->size > line_size - field->offset)
			return "has a field that lies outside its line";
	}
	for (size_t i = 0; i < G_N_ELEMENTS(matrices); i++) {
		if (matrices[i]->nr_cells != (u64)matrices[i]->nr_parties * matrices[i]->nr_parties)
			return "has cells that do not fit its parties";
	}
	return NULL;
}

static bool check_findings(const struct findings *findings, GError **error)
{
	u64 line_size = findings->line_size;

	if (line_size < MIN_LINE_SIZE || line_size / 2 > MAX_LINE_SIZE ||
	    line_size & (line_size - 1))
		return fail(error, "line_size is not the size of a cache line");
	for (size_t i = 0; i < findings->nr_findings; i++) {
		const char *flaw = find_flaw(&findings->findings[i], line_size);

		if (findings->findings[i].wait && !findings->thread_time)
			flaw = "has a wait, but thread_time is null";
		if (flaw)
			return fail(error, "findings[%zu] %s", i, flaw);
	}
	return true;
}

struct findings *json_read_findings(const char *path, GError **error)
{
	AUTO(findings_free) struct findings *findings = findings_new();
	g_autoptr(json_t) root = json_load_findings(path, error);
	g_autoptr(GError) cause = NULL;

	path = input_file_name(path);
	if (!root)
		return NULL;
	if (!schema_read(findings_schema, findings, root, findings, &cause) ||
	    !check_findings(findings, &cause)) {
		fail(error, "%s: %s; " SAVE_AGAIN, path, cause->message);
		return NULL;
	}
	return g_steal_pointer(&findings);
}
