/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `sample` command. */
#include "tests/generator/internal.h"
#include "tests/generator/line.h"
#include "tests/generator/sources.h"

#define X86_REGISTER_IP 8
#define ARM64_REGISTER_PC 32

static const struct name sources[] = {
	{ "l1", LOAD_L1 },
	{ "lfb", LOAD_LFB },
	{ "l2", LOAD_L2 },
	{ "l3", LOAD_L3 },
	{ "ram", LOAD_RAM },
	{ "remote-ram", LOAD_REMOTE_RAM },
	{ "remote-hit", LOAD_REMOTE_HIT },
	{ "hitm", LOAD_HITM },
	{ "remote-hitm", LOAD_REMOTE_HITM },
	{ "peer", LOAD_PEER },
	{ "remote-peer", LOAD_REMOTE_PEER },
	{ "store", STORE_HIT },
	{ "store-miss", STORE_MISS },
	{ "store-na", STORE_UNKNOWN },
	{ "none", NOT_MEMORY },
	{ "locked", SOURCE_LOCKED },
	{ "blocked-data", BIT(41) },
	{ "blocked-addr", BIT(42) },
	{ 0 },
};

static const struct name modes[] = {
	{ "kernel", PERF_RECORD_MISC_KERNEL },
	{ "user", PERF_RECORD_MISC_USER },
	{ "hypervisor", PERF_RECORD_MISC_HYPERVISOR },
	{ "guest-kernel", PERF_RECORD_MISC_GUEST_KERNEL },
	{ "guest-user", PERF_RECORD_MISC_GUEST_USER },
	{ 0 },
};

static const struct name x86_registers[] = {
	{ "ax", 0 },   { "bx", 1 },   { "cx", 2 },   { "dx", 3 },   { "si", 4 },
	{ "di", 5 },   { "bp", 6 },   { "sp", 7 },   { "ip", 8 },   { "flags", 9 },
	{ "r8", 16 },  { "r9", 17 },  { "r10", 18 }, { "r11", 19 }, { "r12", 20 },
	{ "r13", 21 }, { "r14", 22 }, { "r15", 23 }, { 0 },
};

/* A PERF_BR_* in the low byte, with a PERF_BR_NEW_* above it; flags above those. */
static const struct name branch_kinds[] = {
	{ "cond", PERF_BR_COND },
	{ "jump", PERF_BR_UNCOND },
	{ "ind", PERF_BR_IND },
	{ "call", PERF_BR_CALL },
	{ "ind-call", PERF_BR_IND_CALL },
	{ "ret", PERF_BR_RET },
	{ "syscall", PERF_BR_SYSCALL },
	{ "sysret", PERF_BR_SYSRET },
	{ "mispredicted", BIT(16) },
	{ "in-tx", BIT(17) },
	{ "abort", BIT(18) },
	{ 0 },
};

static const struct gen_event *take_event(struct line *line)
{
	const char *name = take_option(line, "event", NULL);
	u64 index;

	if (!name)
		return NULL;
	for (guint i = 0; i < line->gen->events->len; i++) {
		if (!strcmp(event_at(line->gen, i)->name, name))
			return event_at(line->gen, i);
	}
	index = parse_value(line, name, NULL);
	if (index >= line->gen->events->len)
		line_fail(line, "there is no event %s", name);
	return event_at(line->gen, index);
}

/* FROM/TO/CYCLES/KIND, with commas between the branches. */
static GArray *take_branches(struct line *line)
{
	GArray *branches = g_array_new(false, false, sizeof(struct gen_branch));
	g_auto(GStrv) items = g_strsplit(take_option(line, "branches", ""), ",", -1);

	for (char **item = items; *item; item++) {
		g_auto(GStrv) parts = g_strsplit(*item, "/", 4);
		struct gen_branch branch;
		u64 values[4] = { 0 };

		for (size_t i = 0; parts[i]; i++)
			values[i] = parse_value(line, parts[i], i == 3 ? branch_kinds : NULL);
		branch = (struct gen_branch){ .from = values[0],
					      .to = values[1],
					      .cycles = values[2],
					      .type = values[3] & 15,
					      .new_type = values[3] >> 8 & 15,
					      .mispredicted = values[3] & BIT(16),
					      .in_transaction = values[3] & BIT(17),
					      .aborted = values[3] & BIT(18) };
		g_array_append_val(branches, branch);
	}
	return branches;
}

static bool is_arm64(const struct line *line)
{
	return !g_strcmp0(line->gen->machine.arch, "aarch64");
}

static u64 parse_register(struct line *line, const char *name)
{
	static const struct name arm64_registers[] = {
		{ "lr", 30 }, { "sp", 31 }, { "pc", ARM64_REGISTER_PC }, { 0 }
	};

	if (!is_arm64(line))
		return parse_value(line, name, x86_registers);
	return parse_value(line, name + (*name == 'x'), arm64_registers);
}

/* NAME:VALUE, with commas between the registers; "none" for a task that has none. */
static void take_registers(struct line *line, struct gen_sample *sample, u64 *registers)
{
	const char *list = take_option(line, "regs", "");
	g_auto(GStrv) items = g_strsplit(list, ",", -1);

	sample->registers_32_bit = take_number(line, "abi", 64) == 32;
	if (!strcmp(list, "none"))
		return;
	sample->registers = registers;
	registers[is_arm64(line) ? ARM64_REGISTER_PC : X86_REGISTER_IP] = sample->ip;
	for (char **item = items; *item; item++) {
		g_auto(GStrv) parts = g_strsplit(*item, ":", 2);

		if (!parts[0] || !parts[1])
			line_fail(line, "'%s' is not REGISTER:VALUE", *item);
		registers[parse_register(line, parts[0]) % 64] = parse_value(line, parts[1], NULL);
	}
}

static void take_raw(struct line *line, struct gen_sample *sample)
{
	const struct gen_event *event = sample->event ?: event_at(line->gen, 0);
	g_autoptr(GArray) values = parse_list(line, take_option(line, "fields", ""));

	if (values->len && values->len != event->fields->len)
		line_fail(line, "%s has %u fields", event->name, event->fields->len);
	if (values->len)
		gen_put_fields(&sample->raw, event, sample->origin.tid, (u64 *)values->data);
	parse_bytes(line, take_option(line, "raw", ""), &sample->raw);
}

static void take_scalars(struct line *line, struct gen_sample *sample)
{
	static const struct name no_address[] = { { "none", GEN_NONE }, { 0 } };

	sample->source = parse_value(line, take_word(line, "none"), sources);
	sample->origin = take_origin(line, take_option(line, "task", "1"));
	sample->event = take_event(line);
	sample->ip = take_number(line, "ip", 0);
	sample->addr = take_number(line, "addr", 0);
	sample->weight = take_number(line, "weight", sample->source & PERF_MEM_OP_LOAD ? 100 : 0);
	sample->period = take_number(line, "period", 0);
	sample->physical = parse_value(line, take_option(line, "phys", "0"), no_address);
	sample->mode = parse_value(line, take_option(line, "mode", "0"), modes);
}

void run_sample(struct line *line)
{
	bool big_endian = line->gen->container.big_endian;
	struct gen_sample sample = { .stack.big_endian = big_endian, .raw.big_endian = big_endian };
	g_autoptr(GArray) callers = parse_list(line, take_option(line, "callers", ""));
	g_autoptr(GArray) counts = parse_list(line, take_option(line, "counts", ""));
	g_autoptr(GArray) branches = take_branches(line);
	u64 registers[64] = { 0 };

	gen_start(line->gen);
	take_scalars(line, &sample);
	take_registers(line, &sample, registers);
	take_raw(line, &sample);
	parse_bytes(line, take_option(line, "stack", ""), &sample.stack);
	sample.callers = (u64 *)callers->data;
	sample.nr_callers = callers->len;
	sample.branches = (struct gen_branch *)branches->data;
	sample.nr_branches = branches->len;
	if (counts->len)
		sample.counts = (u64 *)g_array_set_size(counts, GEN_MAX_GROUP)->data;
	gen_sample(line->gen, &sample);
	bytes_clear(&sample.stack);
	bytes_clear(&sample.raw);
}
