/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/c2c-columns.h"

#include "util/advice/analysis.h"
#include "util/base/text.h"

#define ADDRESS_WIDTH 18

/* Which tables have a column. */
enum scope {
	FOR_HITM = 1 << 0,
	FOR_PEER = 1 << 1,
	FOR_TIMER = 1 << 2,
	FOR_HARDWARE = FOR_HITM | FOR_PEER,
	FOR_ALL = FOR_HARDWARE | FOR_TIMER,

	WITH_PID = 1 << 3,
	WITH_TID = 1 << 4,
	WITH_CODE = 1 << 5,
	WITH_OBJECT = 1 << 6,
	WITH_SOURCE = 1 << 7,
};

struct scoped_column {
	unsigned int scope;
	struct column column;
};

/* A column's two functions seldom need all of their parameters. */
#define CELL_PARAMETERS \
	G_GNUC_UNUSED const struct column *column, const void *item, G_GNUC_UNUSED const void *view
#define LINE ((const struct c2c_line *)item)
#define ROW ((const struct c2c_row *)item)
#define VIEW ((const struct c2c_view *)view)

static void format_share(CELL_PARAMETERS, GString *cell)
{
	cell_percent(cell, column->value(column, item, view));
}

static void format_mean(CELL_PARAMETERS, GString *cell)
{
	cell_fixed(cell, column->value(column, item, view), 0);
}

static double line_index(CELL_PARAMETERS)
{
	return (double)LINE->index;
}

static void format_address(CELL_PARAMETERS, GString *cell)
{
	cell_hex(cell, LINE->address);
}

static void format_line_nodes(CELL_PARAMETERS, GString *cell)
{
	g_string_append(cell, LINE->placement.nodes);
}

static double line_changes(CELL_PARAMETERS)
{
	return (double)LINE->placement.nr_changes;
}

static double line_count(CELL_PARAMETERS)
{
	return (double)c2c_line_count(LINE, column->argument);
}

/* perf divides first here, and multiplies first in a row's shares; ties round accordingly. */
static double line_share(CELL_PARAMETERS)
{
	u64 total = access_counts_sum(&VIEW->hists->contention->totals.counts, column->argument);

	return total ? 100 * (line_count(column, item, view) / (double)total) : 0;
}

static double row_count(CELL_PARAMETERS)
{
	return (double)c2c_row_count(ROW, column->argument);
}

static double row_share(CELL_PARAMETERS)
{
	return percent_of(c2c_row_count(ROW, column->argument),
			  c2c_line_count(ROW->line, column->argument));
}

static double row_offset(CELL_PARAMETERS)
{
	return ROW->offset;
}

static void format_offset(CELL_PARAMETERS, GString *cell)
{
	cell_hex(cell, ROW->offset);
}

static double row_size(CELL_PARAMETERS)
{
	return ROW->first->size;
}

static void format_row_nodes(CELL_PARAMETERS, GString *cell)
{
	g_string_append(cell, ROW->placement.nodes);
}

static double row_changes(CELL_PARAMETERS)
{
	return (double)ROW->placement.nr_changes;
}

static double row_pid(CELL_PARAMETERS)
{
	return ROW->first->pid;
}

static double row_tid(CELL_PARAMETERS)
{
	return ROW->first->tid;
}

static void format_thread(CELL_PARAMETERS, GString *cell)
{
	c2c_append_thread(cell, VIEW, ROW->first);
}

static void format_code_address(CELL_PARAMETERS, GString *cell)
{
	cell_hex(cell, ROW->first->ip);
}

static double row_latency(CELL_PARAMETERS)
{
	return c2c_row_latency(ROW, column->argument).mean;
}

static double row_cpus(CELL_PARAMETERS)
{
	return ROW->nr_cpus;
}

/* Appends as much of @name as leaves the cell, which began at @start, as short as perf's. */
static void append_name(GString *cell, size_t start, const char *name, const struct c2c_view *view)
{
	size_t room = C2C_SHORT_NAME_WIDTH - (cell->len - start);

	g_string_append_len(cell, name, view->full_symbols ? -1 : (gssize)text_prefix(name, room));
}

static void format_symbol(CELL_PARAMETERS, GString *cell)
{
	const struct code *code = ROW->code;
	const struct symbol *symbol = code->symbol;
	bool in_module_file = VIEW->verbose && code->dso && code->dso->origin.kind == DSO_MODULE &&
			      dso_elf(code->dso);
	const char level[] = { '[', code_level(code), ']', ' ' };
	size_t start = cell->len;

	if (VIEW->verbose)
		g_string_append_printf(cell, "%-#18" PRIx64 " %c ",
				       in_module_file ? code->ip : code->offset,
				       code->dso ? dso_symbol_source(code->dso) : '!');
	g_string_append_len(cell, level, sizeof(level));
	if (!symbol)
		g_string_append_printf(cell, "%#.16" PRIx64, code->offset);
	else if (symbol->is_data)
		g_string_append_printf(cell, "%s+0x%" PRIx64, symbol->name,
				       code->offset - symbol->start);
	else
		append_name(cell, start, symbol->name, view);
}

static void format_object(CELL_PARAMETERS, GString *cell)
{
	g_string_append(cell, c2c_object_name(view, ROW->code));
}

static void format_source(CELL_PARAMETERS, GString *cell)
{
	struct analysis *analysis = ((const struct c2c_view *)view)->user_lines;
	struct source_line line = { 0 };

	if (analysis)
		line = analysis_user_line(analysis, ROW->code);
	if (line.path)
		g_string_append_printf(cell, "%s:%u", line.file, line.line);
	else
		append_name(cell, cell->len, code_source(ROW->code), view);
}

static void format_cpu_nodes(CELL_PARAMETERS, GString *cell)
{
	node_info_append(cell, VIEW->hists, item, VIEW->node_info);
}

static void format_pid(CELL_PARAMETERS, GString *cell)
{
	if (ROW->first->pid < 0)
		g_string_append_c(cell, '-');
	cell_number(cell, (u64)ABS((s64)ROW->first->pid));
}

void c2c_append_thread(GString *cell, const struct c2c_view *view, const struct access *access)
{
	const char *name = c2c_hists_thread_name(view->hists, access->tid, access->time);

	if (name)
		g_string_append_printf(cell, "%7d:%s", access->tid, name);
	else
		g_string_append_printf(cell, "%7d::%d", access->tid, access->tid);
}

const char *c2c_object_name(const struct c2c_view *view, const struct code *code)
{
	return view->verbose && code->dso ? dso_verbose_name(code->dso) : code_object(code);
}

#define OF(counter) COUNTS_AS(COUNT_##counter)
#define LINE_COUNT(set) .argument = (set), .format = column_format_count, .value = line_count
#define LINE_SHARE(set) COLUMN_KEY | COLUMN_HEAT, (set), format_share, line_share
#define ROW_COUNT(set) .argument = (set), .format = column_format_count, .value = row_count
#define ROW_SHARE(set) .argument = (set), .format = format_share, .value = row_share
#define ROW_LATENCY(class) .argument = LATENCY_##class, .format = format_mean, .value = row_latency
#define KEY_HEAT (COLUMN_KEY | COLUMN_HEAT)

/* clang-format off */
static const struct scoped_column line_columns[] = {
	/* name, titles, span, width, flags */
	{ FOR_ALL,	{ "index", { NULL, "Index" }, 0, 5, COLUMN_IDENTITY, 0, column_format_count, line_index } },
	{ FOR_HARDWARE,	{ "address", { "Cacheline", "Address" }, 3, ADDRESS_WIDTH, COLUMN_IDENTITY, .format = format_address } },
	{ FOR_TIMER,	{ "address", { "Cacheline", "Address" }, 0, ADDRESS_WIDTH, COLUMN_IDENTITY, .format = format_address } },
	{ FOR_HARDWARE,	{ "memory_nodes", { NULL, "Node" }, 0, 4, .format = format_line_nodes } },
	{ FOR_HARDWARE,	{ "pa_count", { NULL, "PA cnt" }, 0, 6, 0, 0, column_format_count, line_changes } },
	{ FOR_HITM,	{ "share", { "Tot", "Hitm" }, 0, 7, LINE_SHARE(ANY_HITM) } },
	{ FOR_HITM,	{ "hitm", { "Load Hitm", "Total" }, 3, 7, COLUMN_KEY, LINE_COUNT(ANY_HITM) } },
	{ FOR_HITM,	{ "local_hitm", { NULL, "LclHitm" }, 0, 7, LINE_COUNT(OF(LOCAL_HITM)) } },
	{ FOR_HITM,	{ "remote_hitm", { NULL, "RmtHitm" }, 0, 7, LINE_COUNT(OF(REMOTE_HITM)) } },
	{ FOR_PEER,	{ "share", { "Peer", "Snoop" }, 0, 7, LINE_SHARE(ANY_PEER) } },
	{ FOR_PEER,	{ "peer", { "Load Peer", "Total" }, 3, 7, COLUMN_KEY, LINE_COUNT(ANY_PEER) } },
	{ FOR_PEER,	{ "local_peer", { NULL, "Local" }, 0, 7, LINE_COUNT(OF(LOCAL_PEER)) } },
	{ FOR_PEER,	{ "remote_peer", { NULL, "Remote" }, 0, 7, LINE_COUNT(OF(REMOTE_PEER)) } },
	{ FOR_TIMER,	{ "share", { "Inferred conflicts", "Share" }, 2, 10, LINE_SHARE(OF(CONFLICTS)) } },
	{ FOR_TIMER,	{ "conflicts", { NULL, "Conflicts" }, 0, 10, COLUMN_KEY, LINE_COUNT(OF(CONFLICTS)) } },
	{ FOR_TIMER,	{ "records", { "Accesses", "Total" }, 4, 7, LINE_COUNT(OF(RECORDS)) } },
	{ FOR_TIMER,	{ "loads", { NULL, "Loads" }, 0, 7, COLUMN_KEY, LINE_COUNT(OF(LOADS)) } },
	{ FOR_TIMER,	{ "stores", { NULL, "Stores" }, 0, 7, COLUMN_KEY, LINE_COUNT(OF(STORES)) } },
	{ FOR_TIMER,	{ "locked", { NULL, "Locked" }, 0, 7, LINE_COUNT(OF(LOCKED)) } },
	{ FOR_HARDWARE,	{ "records", { "Total", "records" }, 0, 7, LINE_COUNT(RECORDS_BY_LEVEL) } },
	{ FOR_HARDWARE,	{ "loads", { "Total", "Loads" }, 0, 7, COLUMN_KEY, LINE_COUNT(LOADS_BY_LEVEL) } },
	{ FOR_HARDWARE,	{ "stores", { "Total", "Stores" }, 0, 7, COLUMN_KEY, LINE_COUNT(OF(STORES)) } },
	{ FOR_HARDWARE,	{ "store_l1_hit", { "Stores", "L1Hit" }, 3, 7, COLUMN_DASH_BEFORE, LINE_COUNT(OF(STORE_L1_HIT)) } },
	{ FOR_HARDWARE,	{ "store_l1_miss", { NULL, "L1Miss" }, 0, 7, LINE_COUNT(OF(STORE_L1_MISS)) } },
	{ FOR_HARDWARE,	{ "store_no_level", { NULL, "N/A" }, 0, 7, LINE_COUNT(OF(STORE_NO_LEVEL)) } },
	{ FOR_HARDWARE,	{ "fill_buffer_hit", { "Core Load Hit", "FB" }, 3, 7, LINE_COUNT(OF(FILL_BUFFER_HIT)) } },
	{ FOR_HARDWARE,	{ "l1_hit", { NULL, "L1" }, 0, 7, LINE_COUNT(OF(L1_HIT)) } },
	{ FOR_HARDWARE,	{ "l2_hit", { NULL, "L2" }, 0, 7, LINE_COUNT(OF(L2_HIT)) } },
	{ FOR_HARDWARE,	{ "llc_hit", { "LLC Load Hit", "LclHit" }, 2, 8, LINE_COUNT(OF(LLC_HIT)) } },
	{ FOR_HARDWARE,	{ "llc_hitm", { NULL, "LclHitm" }, 0, 7, LINE_COUNT(OF(LOCAL_HITM)) } },
	{ FOR_HARDWARE,	{ "remote_cache_hit", { "RMT Load Hit", "RmtHit" }, 2, 8, LINE_COUNT(OF(REMOTE_HIT)) } },
	{ FOR_HARDWARE,	{ "remote_cache_hitm", { NULL, "RmtHitm" }, 0, 7, LINE_COUNT(OF(REMOTE_HITM)) } },
	{ FOR_HARDWARE,	{ "local_dram", { "Load Dram", "Lcl" }, 2, 8, COLUMN_DASH_AFTER, LINE_COUNT(OF(LOCAL_DRAM)) } },
	{ FOR_HARDWARE,	{ "remote_dram", { NULL, "Rmt" }, 0, 8, LINE_COUNT(OF(REMOTE_DRAM)) } },
};

static const struct scoped_column row_columns[] = {
	{ FOR_HITM,	{ "remote_hitm", { "HITM", "RmtHitm" }, 2, 7, KEY_HEAT, ROW_SHARE(OF(REMOTE_HITM)) } },
	{ FOR_HITM,	{ "local_hitm", { NULL, "LclHitm" }, 0, 7, KEY_HEAT, ROW_SHARE(OF(LOCAL_HITM)) } },
	{ FOR_PEER,	{ "remote_peer", { "Peer Snoop", "Rmt" }, 2, 7, KEY_HEAT, ROW_SHARE(OF(REMOTE_PEER)) } },
	{ FOR_PEER,	{ "local_peer", { NULL, "Lcl" }, 0, 7, KEY_HEAT, ROW_SHARE(OF(LOCAL_PEER)) } },
	{ FOR_HARDWARE,	{ "store_l1_hit", { "Store Refs", "L1 Hit" }, 3, 7, KEY_HEAT | COLUMN_DASH_BEFORE, ROW_SHARE(OF(STORE_L1_HIT)) } },
	{ FOR_HARDWARE,	{ "store_l1_miss", { NULL, "L1 Miss" }, 0, 7, COLUMN_HEAT, ROW_SHARE(OF(STORE_L1_MISS)) } },
	{ FOR_HARDWARE,	{ "store_no_level", { NULL, "N/A" }, 0, 7, COLUMN_HEAT, ROW_SHARE(OF(STORE_NO_LEVEL)) } },
	{ FOR_TIMER,	{ "conflicts", { "Inferred", "Conflicts" }, 0, 9, KEY_HEAT, ROW_SHARE(OF(CONFLICTS)) } },
	{ FOR_TIMER,	{ "loads", { "Accesses", "Loads" }, 2, 7, KEY_HEAT, ROW_SHARE(OF(LOADS)) } },
	{ FOR_TIMER,	{ "stores", { NULL, "Stores" }, 0, 7, KEY_HEAT, ROW_SHARE(OF(STORES)) } },
	{ FOR_HARDWARE,	{ "offset", { "Data address", "Offset" }, 3, ADDRESS_WIDTH, COLUMN_IDENTITY, 0, format_offset, row_offset } },
	{ FOR_TIMER,	{ "offset", { "Data", "Offset" }, 2, ADDRESS_WIDTH, COLUMN_IDENTITY, 0, format_offset, row_offset } },
	{ FOR_TIMER,	{ "size", { NULL, "Size" }, 0, 4, 0, 0, column_format_count, row_size } },
	{ FOR_HARDWARE,	{ "memory_nodes", { NULL, "Node" }, 0, 4, .format = format_row_nodes } },
	{ FOR_HARDWARE,	{ "pa_count", { NULL, "PA cnt" }, 0, 6, 0, 0, column_format_count, row_changes } },
	{ FOR_ALL | WITH_PID,	 { "pid", { NULL, "Pid" }, 0, 7, 0, 0, format_pid, row_pid } },
	{ FOR_ALL | WITH_TID,	 { "tid", { NULL, "Tid" }, 0, 0, COLUMN_LEFT, 0, format_thread, row_tid } },
	{ FOR_ALL | WITH_CODE,	 { "iaddr", { NULL, "Code address" }, 0, ADDRESS_WIDTH, .format = format_code_address } },
	{ FOR_HITM,	{ "remote_hitm_cycles", { "cycles", "rmt hitm" }, 3, 8, ROW_LATENCY(REMOTE_HITM) } },
	{ FOR_HITM,	{ "local_hitm_cycles", { NULL, "lcl hitm" }, 0, 8, ROW_LATENCY(LOCAL_HITM) } },
	{ FOR_PEER,	{ "remote_peer_cycles", { "cycles", "rmt peer" }, 3, 8, ROW_LATENCY(REMOTE_PEER) } },
	{ FOR_PEER,	{ "local_peer_cycles", { NULL, "lcl peer" }, 0, 8, ROW_LATENCY(LOCAL_PEER) } },
	{ FOR_HARDWARE,	{ "load_cycles", { NULL, "load" }, 0, 8, ROW_LATENCY(OTHER_LOAD) } },
	{ FOR_HARDWARE,	{ "records", { "Total", "records" }, 0, 7, ROW_COUNT(RECORDS_BY_LEVEL) } },
	{ FOR_TIMER,	{ "records", { "Total", "accesses" }, 0, 8, ROW_COUNT(OF(RECORDS)) } },
	{ FOR_ALL,	{ "cpus", { "cpu", "cnt" }, 0, 8, 0, 0, column_format_count, row_cpus } },
	{ FOR_ALL | WITH_CODE,	 { "symbol", { NULL, "Symbol" }, 0, 0, COLUMN_LEFT | COLUMN_KEY, .format = format_symbol } },
	{ FOR_ALL | WITH_OBJECT, { "object", { "Shared", "Object" }, 0, 0, COLUMN_LEFT, .format = format_object } },
	{ FOR_ALL | WITH_SOURCE, { "source", { NULL, "Source:Line" }, 0, 0, COLUMN_LEFT | COLUMN_KEY, .format = format_source } },
	{ FOR_ALL,	{ "nodes", { NULL, "Node" }, 0, 0, COLUMN_LEFT, .format = format_cpu_nodes } },
};
/* clang-format on */

static unsigned int scope_of(const struct c2c_view *view)
{
	const struct c2c_coalesce *coalesce = &view->hists->coalesce;
	enum c2c_display display = view->hists->display;
	unsigned int scope = FOR_HITM;

	if (display == DISPLAY_PEER)
		scope = FOR_PEER;
	if (display == DISPLAY_CONFLICTS)
		scope = FOR_TIMER;
	if (c2c_coalesce_has(coalesce, COALESCE_PID))
		scope |= WITH_PID;
	if (c2c_coalesce_has(coalesce, COALESCE_TID))
		scope |= WITH_TID;
	if (c2c_coalesce_has(coalesce, COALESCE_DSO))
		scope |= WITH_OBJECT;
	if (c2c_coalesce_has(coalesce, COALESCE_IADDR))
		scope |= WITH_CODE | WITH_OBJECT | (view->show_source ? WITH_SOURCE : 0);
	return scope;
}

static GArray *columns_in_scope(const struct c2c_view *view, const struct scoped_column *all,
				size_t count)
{
	GArray *columns = g_array_new(false, false, sizeof(struct column));
	unsigned int scope = scope_of(view);

	for (size_t i = 0; i < count; i++) {
		if (all[i].scope & scope & FOR_ALL && !(all[i].scope & ~(scope | FOR_ALL)))
			g_array_append_val(columns, all[i].column);
	}
	return columns;
}

GArray *c2c_line_columns(const struct c2c_view *view)
{
	const struct c2c_hists *hists = view->hists;
	GArray *columns = columns_in_scope(view, line_columns, G_N_ELEMENTS(line_columns));
	struct column *share = column_find(columns, "share");

	share->argument = hists->displayed;
	if (hists->display == DISPLAY_LOCAL_HITM)
		share->title[0] = "Lcl";
	if (hists->display == DISPLAY_REMOTE_HITM)
		share->title[0] = "Rmt";
	if (hists->double_lines)
		column_find(columns, "address")->title[0] = "Double-Cacheline";
	return columns;
}

GArray *c2c_row_columns(const struct c2c_view *view)
{
	GArray *columns = columns_in_scope(view, row_columns, G_N_ELEMENTS(row_columns));
	struct column *memory_nodes = column_find(columns, "memory_nodes");

	if (memory_nodes)
		memory_nodes->width =
			MAX(memory_nodes->width, (unsigned int)view->hists->longest_nodes);
	column_find(columns, "nodes")->title[1] =
		node_info_title(view->node_info, view->hists->display);
	return columns;
}

GArray *c2c_total_columns(const struct c2c_view *view)
{
	g_autoptr(GArray) shares = c2c_row_columns(view);
	g_autoptr(GArray) own = c2c_line_columns(view);
	GArray *columns = g_array_new(false, false, sizeof(struct column));

	g_array_append_vals(columns, column_find(own, "index"), 1);
	for (const struct column *share = (struct column *)shares->data; share->value == row_share;
	     share++) {
		struct column total = { share->name, .width = share->width,
					LINE_COUNT(share->argument) };

		g_array_append_val(columns, total);
	}
	g_array_append_vals(columns, column_find(own, "address"), 1);
	return columns;
}
