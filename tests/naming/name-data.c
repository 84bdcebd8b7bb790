/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * name-data names|fields RECORDING [SYMFS]: prints what util/naming makes of each case in
 * it. A case is a run of samples with one period. With `names`, only those on CPU 1 are printed.
 */
#include <stdio.h>

#include "util/evidence/data-source.h"
#include "util/naming/naming.h"

#define LINE_SIZE 64

struct run {
	const char *command;
	struct session *session;
	struct stacks *stacks;
	struct naming *naming;
	GArray *accesses;
	u64 number; /* of the case that they belong to */
};

static void print_field(const struct run *run, const struct data_field *field)
{
	printf("%" PRIu64 "|%s|%s|%s|%" PRIu64 "|%u|%s|%s:%u", run->number, field->name,
	       field->folded_name, field->type_name ?: "-", field->address % LINE_SIZE, field->size,
	       field->is_lock ? "lock" : "-", field->declared.file ?: "-", field->declared.line);
}

static void print_names(const struct run *run, const struct access *accesses,
			const struct named_access *names)
{
	for (guint i = 0; i < run->accesses->len; i++) {
		if (accesses[i].cpu != 1)
			continue;
		print_field(run, names[i].field);
		printf("|%s %u%s\n", names[i].writes ? "writes" : "reads", names[i].size,
		       names[i].is_atomic ? " atomic" : "");
	}
}

static void print_fields(const struct run *run, const struct access *accesses,
			 const struct named_access *names)
{
	g_autoptr(GPtrArray) fields =
		naming_list_fields(run->naming, accesses, names, run->accesses->len,
				   accesses->address & -LINE_SIZE, LINE_SIZE);

	for (guint i = 0; i < fields->len; i++) {
		print_field(run, fields->pdata[i]);
		putchar('\n');
	}
}

static void finish_case(struct run *run)
{
	const struct access *accesses = (struct access *)run->accesses->data;
	g_autofree struct named_access *names = g_new(struct named_access, run->accesses->len);

	if (!run->accesses->len)
		return;
	naming_name_line(run->naming, accesses, run->accesses->len, names);
	if (!strcmp(run->command, "fields"))
		print_fields(run, accesses, names);
	else
		print_names(run, accesses, names);
	g_array_set_size(run->accesses, 0);
}

struct numbered_access {
	struct access access;
	u64 number;
};

struct reading {
	struct run *run;
	GArray *accesses;
};

static void read_block(void *context, unsigned int worker, struct block *block)
{
	struct reading *reading = context;
	struct sample sample;

	while (block_next_sample(block, &sample)) {
		struct numbered_access read = { .number = sample.period };

		if (!sample.addr)
			continue;
		read.access = (struct access){
			.time = sample.time,
			.ip = sample.ip,
			.address = sample.addr,
			.pid = sample.pid,
			.counters = data_source_counters(sample.data_source, sample.addr),
			.cpu = sample.cpu,
			.mode = sample.mode,
		};
		if (reading->run->stacks)
			read.access.stack = stacks_capture(reading->run->stacks, worker, &sample);
		g_array_append_val(reading->accesses, read);
	}
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct access *)a)->time, ((const struct access *)b)->time);
}

static bool name_all(struct run *run, GError **error)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct numbered_access));
	g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(struct access));
	AUTO(stacks_free)
	struct stacks *stacks = stacks_new(run->session, &(struct callchain_options){ 0 });
	AUTO(naming_free) struct naming *naming = naming_new(run->session, stacks);

	run->stacks = stacks;
	run->naming = naming;
	run->accesses = accesses;
	if (!session_load(run->session, error) || (stacks && !stacks_prepare(stacks, error)) ||
	    !session_scan_serial(run->session, read_block, &(struct reading){ run, all }, error))
		return false;
	g_array_sort(all, compare_times);
	for (guint i = 0; i < all->len; i++) {
		const struct numbered_access *next = &g_array_index(all, struct numbered_access, i);

		if (next->number != run->number)
			finish_case(run);
		run->number = next->number;
		g_array_append_val(accesses, next->access);
	}
	finish_case(run);
	return true;
}

int main(int argc, char **argv)
{
	AUTO(notes_free) struct notes *notes = notes_new();
	AUTO(session_close) struct session *session = NULL;
	g_autoptr(GError) error = NULL;
	struct session_options options = { 0 };

	if (argc < 3)
		return 2;
	options.input = argv[2];
	options.symbols.symfs = argv[3];
	session = session_open(&options, notes, &error);
	if (!session ||
	    !name_all(&(struct run){ .command = argv[1], .session = session }, &error)) {
		fprintf(stderr, "%s\n", error->message);
		return 1;
	}
	for (guint i = 0; i < notes->lines->len; i++)
		fprintf(stderr, "%s\n", (char *)notes->lines->pdata[i]);
	return 0;
}
