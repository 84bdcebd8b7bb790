/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What only the browser and `profile` see of call trees and of the function hierarchy. */
#include "tests/unit.h"

#include "tests/generator/script.h"
#include "ui/callchain-view.h"
#include "util/views/c2c/function.h"
#include "util/views/c2c/hists.h"

#define APP                                                   \
	"memory-events sample=+callchain,+branches\n"         \
	"program app main serve parse flush push queue:128\n" \
	"load 10 app\n"                                       \
	"set task=10 addr=queue ip=push period=10\n"

#define CHAINS                                                \
	APP "sample hitm callers=parse,serve,main count=12\n" \
	    "sample hitm callers=flush,serve,main count=6\n"  \
	    "sample hitm callers=flush,main\n"                \
	    "sample hitm callers=main\n"

struct report {
	struct notes *notes;
	struct session *session;
	struct stacks *stacks;
	struct c2c_hists *hists;
};

static void report_close(struct report *report)
{
	c2c_hists_free(report->hists);
	stacks_free(report->stacks);
	session_close(report->session);
	notes_free(report->notes);
	g_free(report);
}
DEFINE_AUTO(struct report, report_close)

static struct report *report_open(const char *script, struct callchain_options options)
{
	struct report *report = g_new(struct report, 1);
	struct c2c_options tables = { 0 };

	gen_write("perf.data", script);
	report->notes = notes_new();
	report->session = session_open(&(struct session_options){ .input = "perf.data" },
				       report->notes, NULL);
	assert_non_null(report->session);
	report->stacks = stacks_new(report->session, &options);
	assert_true(c2c_coalesce_parse(&tables.coalesce, "iaddr", NULL));
	report->hists = c2c_hists_collect(report->session, report->stacks, &tables, NULL, NULL);
	assert_non_null(report->hists);
	return report;
}

/* A row's children follow it in braces. */
static void spell_rows(const GPtrArray *rows, GString *text)
{
	for (guint i = 0; i < rows->len; i++) {
		const struct callchain_row *row = rows->pdata[i];

		g_string_append_printf(text, "%s%s", i ? ", " : "", row->text);
		if (row->children) {
			spell_rows(row->children, g_string_append(text, " {"));
			g_string_append_c(text, '}');
		}
	}
}

static void assert_rows(const struct report *report, const char *expected)
{
	const struct c2c_line *line = report->hists->lines;
	AUTO(call_tree_free) struct call_tree *tree = call_tree_of_line(report->stacks, line);
	g_autoptr(GPtrArray) rows = callchain_rows(tree, call_period_of_line(line));
	g_autoptr(GString) text = g_string_new(NULL);

	spell_rows(rows, text);
	assert_string_equal(text->str, expected);
}

static void assert_rows_under(const char *flag, const char *expected)
{
	AUTO(report_close) struct report *report = NULL;
	struct callchain_options options = { 0 };

	assert_true(callchain_options_parse(&options, flag, NULL));
	report = report_open(CHAINS, options);
	assert_rows(report, expected);
}

TEST(a_run_of_frames_unfolds_from_its_first)
{
	assert_rows_under(
		"graph",
		"100.00% push {60.00% parse {serve, main}, 35.00% flush {30.00% serve {main}, 5.00% main}, 5.00% main}");
	assert_rows_under("flat,0,2,count",
			  "12 push {parse, serve, main}, 6 push {flush, serve, main}");
	assert_rows_under("folded,0,1,caller,period", "120 main;serve;parse;push");
}

TEST(the_threshold_is_of_the_whole_but_in_a_fractal_of_the_parent)
{
	assert_rows_under(
		"graph,10",
		"100.00% push {60.00% parse {serve, main}, 35.00% flush {30.00% serve {main}}}");
	assert_rows_under(
		"fractal,10",
		"100.00% push {60.00% parse {serve, main}, 35.00% flush {85.71% serve {main}, 14.29% main}}");
	assert_rows_under("folded,30",
			  "60.00% push;parse;serve;main, 30.00% push;flush;serve;main");
}

TEST(branches_are_counted_along_a_history)
{
	AUTO(report_close)
	struct report *report = report_open(
		APP
		"set callers=main,main,main\n"
		"sample hitm branches=parse/push/10/cond,flush/parse/4/call,flush/parse/6/call,main/flush/1/ret count=3\n"
		"sample hitm branches=parse/push/30/cond+mispredicted,flush/parse/4/call,flush/parse/6/call,main/flush/1/ret\n",
		(struct callchain_options){ .branches = true, .branch_counts = true });

	assert_rows(
		report,
		"100.00% push (COND_FWD predicted:75.0%) {parse (cycles:15), parse (CALL), flush (cycles:4), flush (RET), main (cycles:1 iter:1 avg_cycles:6), push (calltrace)}");
}

TEST(a_branch_crosses_4k_or_2m_but_not_both)
{
	struct branch branch = { .from = 0x200ff0, .to = 0x201000, .type = PERF_BR_RET };
	u64 type = BIT(BRANCH_TYPES + PERF_BR_RET);

	assert_int_equal(branch_kinds(&branch), type | BIT(BRANCH_CROSSES_4K));
	branch.to = 0x1ffff0;
	assert_int_equal(branch_kinds(&branch), type | BIT(BRANCH_CROSSES_2M));
	branch.to = 0x200000;
	assert_int_equal(branch_kinds(&branch), type);
}

TEST(callers_are_counted_from_the_sampled_function_in_either_order)
{
	AUTO(report_close)
	struct report *report =
		report_open(CHAINS, (struct callchain_options){ .callers_first = true });
	const struct stack *stack = report->hists->lines->accesses->stack;

	assert_string_equal(stack_code_at(report->stacks, stack, 1)->symbol->name, "parse");
	assert_null(stack_code_at(report->stacks, stack, 4));
}

static const struct code *code_of(const struct c2c_line *line, const char *function)
{
	for (size_t i = 0; i < line->nr_rows; i++)
		if (!strcmp(line->rows[i].code->symbol->name, function))
			return line->rows[i].code;
	fail_msg("no row of %s", function);
	return NULL;
}

TEST(a_row_leads_to_its_function_and_a_line_to_its_top_reader)
{
	AUTO(report_close)
	struct report *report = report_open(APP "sample hitm ip=parse count=4 weight=100\n"
						"sample hitm ip=serve,serve+16 count=2 weight=300\n"
						"sample hitm ip=parse addr=queue+64 weight=5000\n"
						"sample store ip=push\n",
					    (struct callchain_options){ 0 });
	AUTO(c2c_functions_free) struct c2c_functions *functions = c2c_functions_new(report->hists);
	const struct c2c_line *line = report->hists->lines;
	const struct c2c_function_entry *parse = functions->readers, *serve = parse + 1, *push;

	assert_string_equal(serve->code->symbol->name, "serve");
	assert_ptr_equal(c2c_functions_locate(functions, line, NULL), serve);
	assert_ptr_equal(c2c_functions_locate(functions, line, code_of(line, "parse")), parse);
	push = c2c_functions_locate(functions, line, code_of(line, "push"));
	assert_string_equal(push->code->symbol->name, "push");
	assert_ptr_equal(push->parent, serve);
	assert_ptr_equal(push->children->line, line);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_run_of_frames_unfolds_from_its_first),
		cmocka_unit_test(the_threshold_is_of_the_whole_but_in_a_fractal_of_the_parent),
		cmocka_unit_test(branches_are_counted_along_a_history),
		cmocka_unit_test(a_branch_crosses_4k_or_2m_but_not_both),
		cmocka_unit_test(callers_are_counted_from_the_sampled_function_in_either_order),
		cmocka_unit_test(a_row_leads_to_its_function_and_a_line_to_its_top_reader),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
