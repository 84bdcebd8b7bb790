/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a script's lines; the commands for records other than samples. */
#include "tests/generator/script.h"

#include <stdio.h>
#include <sys/mman.h>

#include "tests/generator/line.h"
#include "tests/generator/objects.h"
#include "tests/generator/shapes.h"

static u64 take_value(struct line *line)
{
	return parse_value(line, take_word(line, NULL), NULL);
}

static struct gen_origin take_task(struct line *line)
{
	return take_origin(line, take_word(line, NULL));
}

static struct gen_origin take_any_task(struct line *line)
{
	return take_origin(line, take_option(line, "task", "-1"));
}

static void run_seed(struct line *line)
{
	g_rand_set_seed(line->gen->random, take_value(line));
}

static void run_clock(struct line *line)
{
	line->gen->clock = take_number(line, "at", line->gen->clock) + take_number(line, "skip", 0);
	line->gen->tick = take_number(line, "tick", line->gen->tick);
}

static void run_let(struct line *line)
{
	const char *name = take_word(line, NULL);

	gen_define(line->gen, name, take_value(line));
}

static void run_set(struct line *line)
{
	g_autofree char **words = take_rest(line);

	for (char **word = words; *word; word++) {
		const char *value = strchr(*word, '=');

		if (!value)
			line_fail(line, "'%s' is not KEY=VALUE", *word);
		g_hash_table_insert(line->defaults, g_strndup(*word, value - *word),
				    value[1] ? (char *)value + 1 : NULL);
	}
}

static void run_comm(struct line *line)
{
	struct gen_origin task = take_task(line);
	const char *name = parse_text(take_word(line, NULL));

	gen_comm(line->gen, task, name, take_flag(line, "exec"));
}

static void run_fork(struct line *line)
{
	struct gen_origin child = take_task(line), parent = take_task(line);

	gen_fork(line->gen, child, parent.pid, parent.tid);
}

static void run_exit(struct line *line)
{
	gen_exit(line->gen, take_task(line));
}

static struct build_id parse_build_id(struct line *line, const char *hex)
{
	struct build_id id = { 0 };
	BYTES(bytes, false);

	parse_bytes(line, hex, &bytes);
	id.size = MIN(bytes.size, sizeof(id.bytes));
	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	return id;
}

static u8 take_mode(struct line *line)
{
	return take_flag(line, "kernel") ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static void run_mmap(struct line *line)
{
	const char *prot = take_option(line, "prot", "rw");
	struct gen_origin task = take_task(line);
	struct map_record map = { .shared = take_flag(line, "shared") };

	map.old = take_flag(line, "old");
	map.mode = take_mode(line);
	map.prot = (strchr(prot, 'r') ? PROT_READ : 0) | (strchr(prot, 'w') ? PROT_WRITE : 0) |
		   (strchr(prot, 'x') ? PROT_EXEC : 0);
	map.start = take_value(line);
	map.size = take_value(line);
	map.name = parse_text(take_word(line, "//anon"));
	map.offset = take_number(line, "offset", 0);
	map.inode = take_number(line, "inode", 0);
	map.build_id = parse_build_id(line, take_option(line, "build-id", ""));
	gen_mmap(line->gen, task, &map);
}

static void run_build_id(struct line *line)
{
	const char *path = parse_text(take_word(line, NULL));
	struct build_id id = parse_build_id(line, take_word(line, NULL));

	gen_build_id(line->gen, path, &id, take_mode(line));
}

static void run_program(struct line *line)
{
	const char *path = take_word(line, NULL);
	g_autofree char **symbols = take_rest(line);

	gen_program(path, symbols);
}

static void run_load(struct line *line)
{
	const char *name = take_option(line, "as", NULL);
	struct gen_origin task = take_task(line);
	struct gen_load load = { .path = take_word(line, NULL) };

	load.name = name ? parse_text(name) : NULL;
	load.base = take_number(line, "base", 0);
	load.cache = take_flag(line, "cache");
	load.no_build_id = take_flag(line, "no-build-id");
	load.build_id_in_mmap = take_flag(line, "build-id-in-mmap");
	gen_load(line->gen, task, &load);
}

static void run_kernel(struct line *line)
{
	struct gen_kernel_options options = { .slide = take_number(line, "slide", 0) };
	g_autofree char **symbols = NULL;

	options.no_cache = take_flag(line, "no-cache");
	options.cache_vmlinux = take_flag(line, "vmlinux");
	options.vmlinux = take_option(line, "vmlinux", NULL);
	symbols = take_rest(line);
	gen_kernel(line->gen, symbols, &options);
}

static void run_module(struct line *line)
{
	const char *path = take_option(line, "path", NULL), *name = take_word(line, NULL);
	g_autofree char **symbols = take_rest(line);

	gen_module(line->gen, name, symbols, path);
}

static void run_lost(struct line *line)
{
	u32 type = take_flag(line, "samples") ? PERF_RECORD_LOST_SAMPLES : PERF_RECORD_LOST;
	struct gen_origin origin = take_any_task(line);

	gen_lost(line->gen, origin, type, take_value(line));
}

static void run_record(struct line *line)
{
	static const struct name types[] = { { "aux", PERF_RECORD_AUX },
					     { "switch", PERF_RECORD_SWITCH },
					     { "switch-cpu", PERF_RECORD_SWITCH_CPU_WIDE },
					     { "auxtrace-info", RECORD_AUXTRACE_INFO },
					     { "time-conv", RECORD_TIME_CONV },
					     { 0 } };
	BYTES(body, line->gen->container.big_endian);
	u32 type = parse_value(line, take_word(line, NULL), types);
	struct gen_origin origin = take_any_task(line);

	parse_bytes(line, take_word(line, ""), &body);
	gen_record(line->gen, origin, type, take_number(line, "misc", 0), &body);
}

static void run_auxtrace(struct line *line)
{
	BYTES(trace, false);

	parse_bytes(line, take_word(line, NULL), &trace);
	gen_auxtrace(line->gen, take_any_task(line), &trace);
}

static void run_round(struct line *line)
{
	gen_round(line->gen);
}

static void run_scheduler(struct line *line)
{
	gen_scheduler(line->gen);
}

static void run_server(struct line *line)
{
	struct gen_server server = { .samples = take_number(line, "samples", 20000) };
	struct gen_totals totals;

	server.functions = take_number(line, "functions", 40);
	server.hot_lines = take_number(line, "hot", 24);
	server.cold_lines = take_number(line, "cold", 3000);
	server.processes = take_number(line, "processes", 2);
	server.sharers = take_number(line, "sharers", 4);
	server.callchains = take_flag(line, "callchains");
	server.peer = take_flag(line, "peer");
	server.program = take_option(line, "program", NULL);
	totals = gen_server(line->gen, &server);
	printf("samples %" PRIu64 "\nloads %" PRIu64 "\nstores %" PRIu64 "\nlocked %" PRIu64
	       "\nlocal %" PRIu64 "\nremote %" PRIu64 "\n",
	       totals.samples, totals.loads, totals.stores, totals.locked, totals.local,
	       totals.remote);
}

static const struct {
	const char *name;
	command *run;
	bool in_header;
} commands[] = {
	{ "container", run_container, true },
	{ "machine", run_machine, true },
	{ "node", run_node, true },
	{ "pmu", run_pmu, true },
	{ "event", run_event, true },
	{ "memory-events", run_memory_events, true },
	{ "without", run_without, true },
	{ "feature", run_feature, true },
	{ "seed", run_seed, false },
	{ "clock", run_clock, false },
	{ "let", run_let, false },
	{ "set", run_set, false },
	{ "comm", run_comm, false },
	{ "fork", run_fork, false },
	{ "exit", run_exit, false },
	{ "mmap", run_mmap, false },
	{ "build-id", run_build_id, false },
	{ "program", run_program, false },
	{ "load", run_load, false },
	{ "kernel", run_kernel, false },
	{ "module", run_module, false },
	{ "sample", run_sample, false },
	{ "stack", run_stack, false },
	{ "look", run_look, false },
	{ "lost", run_lost, false },
	{ "record", run_record, false },
	{ "auxtrace", run_auxtrace, false },
	{ "round", run_round, false },
	{ "scheduler", run_scheduler, false },
	{ "server", run_server, false },
};

static command *find_command(const struct line *line, const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (strcmp(commands[i].name, name))
			continue;
		if (commands[i].in_header && line->gen->output)
			line_fail(line, "this must come before the first record");
		return commands[i].run;
	}
	line_fail(line, "'%s' is not a command", name);
}

static GPtrArray *split_words(const struct line *line)
{
	GPtrArray *words = g_ptr_array_new();
	g_auto(GStrv) parts = NULL;

	if (!g_shell_parse_argv(line->text, NULL, &parts, NULL))
		line_fail(line, "a quote is not closed");
	for (char **part = parts; *part; part++)
		g_ptr_array_add(words, (char *)intern_string(*part));
	return words;
}

static void run_line(struct line line)
{
	g_autoptr(GPtrArray) words = line.words = split_words(&line);
	command *run = find_command(&line, take_word(&line, NULL));
	u64 count = take_number(&line, "count", 1), first_turn = line.turn * count;

	line.use_defaults = run == run_sample;
	for (u64 i = 0; i < count; i++) {
		g_autoptr(GPtrArray) left = line.words = g_ptr_array_copy(words, NULL, NULL);

		line.turn = first_turn + i;
		run(&line);
		if (left->len)
			line_fail(&line, "'%s' is not expected", (char *)left->pdata[0]);
	}
}

static bool opens_block(const char *text)
{
	return g_str_has_prefix(text, "repeat ");
}

static char **find_block_end(const struct line *line, char **texts)
{
	for (unsigned int depth = 0; *texts; texts++) {
		depth += opens_block(*texts);
		if (!strcmp(*texts, "end") && !--depth)
			return texts;
	}
	line_fail(line, "its 'end' is missing");
}

static void run_lines(struct line line, char **texts, char **end)
{
	for (; texts < end; texts++) {
		line.text = *texts;
		if (opens_block(line.text)) {
			u64 count = parse_value(&line, line.text + strlen("repeat "), NULL);
			char **block_end = find_block_end(&line, texts);
			struct line inner = line;

			for (inner.turn = line.turn * count; count--; inner.turn++)
				run_lines(inner, texts + 1, block_end);
			texts = block_end;
		} else if (*line.text && *line.text != '#') {
			run_line(line);
		}
	}
}

void gen_script(struct gen *gen, const char *text)
{
	g_autoptr(GHashTable) defaults =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) texts = g_strsplit(text, "\n", -1);
	char **end = texts;

	while (*end)
		g_strstrip(*end++);
	run_lines((struct line){ .gen = gen, .defaults = defaults }, texts, end);
}

void gen_write(const char *path, const char *text)
{
	struct gen *gen = gen_new(path);

	gen_script(gen, text);
	gen_finish(gen);
}
