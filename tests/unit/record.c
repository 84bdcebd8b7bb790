/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `record` does on machines that a shell test cannot pose as. */
#include <errno.h>
#include <sys/stat.h>

#include "tests/unit.h"
#include "util/record/plan.h"

static void add_attribute(const char *sysfs, const char *name)
{
	g_autofree char *path = g_build_filename(sysfs, "bus/event_source/devices", name, NULL);
	g_autofree char *directory = g_path_get_dirname(path);

	assert_int_equal(g_mkdir_with_parents(directory, 0700), 0);
	assert_true(g_file_set_contents(path, "1\n", -1, NULL));
}

static bool as_root(G_GNUC_UNUSED const char *perf, G_GNUC_UNUSED enum perf_scope scope,
		    G_GNUC_UNUSED GError **error)
{
	return true;
}

static bool as_user(G_GNUC_UNUSED const char *perf, enum perf_scope scope, GError **error)
{
	return scope == SCOPE_USER || fail(error, "scope %d refused", scope);
}

static bool takes_events(G_GNUC_UNUSED const char *perf, G_GNUC_UNUSED const char *const *options,
			 G_GNUC_UNUSED GError **error)
{
	return true;
}

static bool takes_whole_cpus(G_GNUC_UNUSED const char *perf, const char *const *options,
			     GError **error)
{
	return g_strv_contains(options, "-a") || fail(error, "no");
}

static bool takes_virtual_addresses(G_GNUC_UNUSED const char *perf, const char *const *options,
				    GError **error)
{
	g_autofree char *all = g_strjoinv(" ", (char **)options);

	return !strstr(all, "pa_enable") || fail(error, "no");
}

static bool takes_nothing(G_GNUC_UNUSED const char *perf, G_GNUC_UNUSED const char *const *options,
			  GError **error)
{
	return fail(error, "no");
}

static bool has_sources(G_GNUC_UNUSED const struct sampler *sampler)
{
	return false;
}

static bool has_no_sources(G_GNUC_UNUSED const struct sampler *sampler)
{
	return true;
}

static bool is_new_perf(G_GNUC_UNUSED const char *perf)
{
	return true;
}

/* Expects the notes and then the command, or the error, joined by " | ". */
static void check_plan(const char *sysfs, struct record_host host, const char *command_line,
		       const char *expected)
{
	g_auto(GStrv) argv = g_strsplit(command_line, " ", 0);
	AUTO(record_request_free)
	struct record_request *request = record_request_new((int)g_strv_length(argv), argv);
	AUTO(sampler_free) struct sampler *sampler = sampler_find(sysfs, host.machine);
	AUTO(notes_free) struct notes *notes = notes_new();
	g_autoptr(GString) outcome = g_string_new(NULL);
	AUTO(record_plan_free) struct record_plan *plan = NULL;
	g_autoptr(GError) error = NULL;
	g_autofree char *command = NULL;

	host.sampler = sampler;
	host.perf = "perf";
	host.try_events = host.try_events ?: takes_events;
	host.can_skip_bpf = is_new_perf;
	host.lacks_sources = host.lacks_sources ?: has_sources;
	request->hardware = g_strv_contains((const char **)argv, "--hardware");
	plan = record_plan_new(request, &host, notes, &error);
	for (guint i = 0; i < notes->lines->len; i++)
		g_string_append_printf(outcome, "%s | ", (char *)notes->lines->pdata[i]);
	if (plan && plan->words)
		command = g_strjoinv(" ", (char **)plan->words->pdata);
	else
		command = g_strdup(plan ? "our recorder" : error->message);
	assert_string_equal(g_string_append(outcome, command)->str, expected);
}

TEST(power_has_no_latency_filter)
{
	add_attribute("power", "cpu/events/mem-loads");
	add_attribute("power", "cpu/events/mem-stores");
	check_plan(
		"power", (struct record_host){ "ppc64le", .may_sample = as_root }, "record app",
		"perf record -W -d --phys-data --sample-cpu -e cpu/mem-loads/ -e cpu/mem-stores/ app");
}

TEST(a_user_gets_what_intel_allows)
{
	const struct record_host host = { "x86_64", .may_sample = as_user };

	add_attribute("intel", "cpu/events/mem-loads");
	check_plan(
		"intel", host, "record -gp 1",
		"this CPU samples no stores, so no writers will be shown | "
		"recording user code only, without NUMA nodes: scope 1 refused | "
		"perf record -W -d --sample-cpu -e cpu/mem-loads,ldlat=30/P --all-user --user-callchains -gp 1");
	check_plan("intel", host, "record -ga app", "scope 2 refused");
	check_plan("intel", host, "record --cpu 1 app", "scope 2 refused");
	check_plan("intel", host, "record -g", "scope 2 refused");
}

TEST(a_user_gets_ibs_only_with_its_filter)
{
	const struct record_host host = { "x86_64", .may_sample = as_user };

	add_attribute("amd", "ibs_op/type");
	check_plan("amd", host, "record -F 9 app",
		   "memory sampling needs root here, or kernel.perf_event_paranoid=1: "
		   "recording timer samples instead | "
		   "our recorder");
	check_plan("amd", host, "record --hardware app", "scope 1 refused");
	add_attribute("amd", "ibs_op/format/swfilt");
	check_plan("amd", host, "record app",
		   "recording user code only, without NUMA nodes: scope 1 refused | "
		   "perf record -W -d --sample-cpu -e ibs_op/swfilt=1/ --all-user app");
}

TEST(a_user_gets_spe_without_physical_addresses)
{
	add_attribute("arm", "arm_spe_0/type");
	check_plan(
		"arm", (struct record_host){ "aarch64", .may_sample = as_user }, "record app",
		"recording user code only, without NUMA nodes: scope 1 refused | "
		"perf record -W -d --sample-cpu -e "
		"arm_spe_0/ts_enable=1,load_filter=1,store_filter=1,min_latency=30/ --all-user app");
	check_plan(
		"arm",
		(struct record_host){ "aarch64", .may_sample = as_root,
				      .try_events = takes_virtual_addresses },
		"record app",
		"recording without NUMA nodes: this kernel gives physical addresses only to root | "
		"perf record -W -d --sample-cpu -e "
		"arm_spe_0/ts_enable=1,load_filter=1,store_filter=1,min_latency=30/ app");
}

#define IBS "perf record -W -d --phys-data --sample-cpu -e ibs_op// "
#define ZEN_3 "AMD Zen 3 does not report loads that hit a line modified by another core"
#define TIMER_INSTEAD ": recording timer samples instead | our recorder"

TEST(blind_hardware_is_used_only_on_request)
{
	struct record_host host = { "x86_64", "AuthenticAMD,25,1,1", .may_sample = as_root };

	add_attribute("zen", "ibs_op/type");
	check_plan("zen", host, "record app", ZEN_3 TIMER_INSTEAD);
	check_plan("zen", host, "record --hardware app",
		   ZEN_3 ", so this recording will show no contention | " IBS "app");
	host.cpuid = "AuthenticAMD,25,17,1";
	check_plan("zen", host, "record app", IBS "app");
	host.lacks_sources = has_no_sources;
	check_plan(
		"zen", host, "record app",
		"this kernel gives AMD's IBS samples no data source, as before Linux 6.1" TIMER_INSTEAD);
}

TEST(refused_events_give_way_to_the_timer)
{
	struct record_host host = { "x86_64", .may_sample = as_root,
				    .try_events = takes_whole_cpus };

	add_attribute("picky", "ibs_op/type");
	check_plan("picky", host, "record -a app", IBS "-a app");
	check_plan("picky", host, "record app",
		   "on this kernel, AMD's IBS records only whole CPUs (-a)" TIMER_INSTEAD);
	host.try_events = takes_nothing;
	check_plan("picky", host, "record app",
		   "memory sampling does not work here (no)" TIMER_INSTEAD);
	check_plan(
		"picky", host, "record --hardware app",
		"memory sampling does not work here (no); without --hardware, timer samples are recorded");
}

static void add_perf(const char *folder, int status)
{
	g_autofree char *path = g_build_filename(folder, "perf", NULL);
	g_autofree char *script = g_strdup_printf("#!/bin/sh\nexit %d\n", status);

	assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
	assert_true(g_file_set_contents(path, script, -1, NULL));
	assert_int_equal(chmod(path, 0700), 0);
}

static void check_perf(const char *expected)
{
	g_autofree char *found = perf_find("tools", NULL);

	assert_string_equal(found, expected);
}

TEST(a_wrapper_that_fails_gives_way_to_the_newest_perf)
{
	g_setenv("PATH", "bin", true);
	add_perf("bin", 2);
	check_perf("bin/perf");
	add_perf("tools/6.8.0-9-generic", 0);
	add_perf("tools/6.8.0-31-generic", 0);
	add_perf("tools/6.9.0-1-generic", 127);
	check_perf("tools/6.8.0-31-generic/perf");
	add_perf("bin", 0);
	check_perf("bin/perf");
}

static bool only_perf_may(const char *perf, G_GNUC_UNUSED enum perf_scope scope, GError **error)
{
	return perf || fail(error, "refused");
}

TEST(perf_records_if_it_alone_has_the_privilege)
{
	check_plan(
		"none", (struct record_host){ "x86_64", .may_sample = only_perf_may },
		"record -F 9 app",
		"this machine offers no memory sampling: recording timer samples instead | "
		"only perf has the privilege to record, and it records without watchpoints, "
		"generated code, thread-local data and the kernel's time, and stores all registers with whatever data they hold | "
		"perf record -e cpu-clock:u -d --sample-cpu --no-bpf-event --user-regs -F 9 app");
}

TEST(a_refusal_gets_its_cause_and_remedy)
{
	static const struct {
		enum perf_scope scope;
		int errno_value;
		struct perf_limits limits;
		const char *pattern;
	} cases[] = {
		{ SCOPE_USER, EACCES, { .paranoid = 4 }, "*paranoid is 4*use sudo*paranoid=2'" },
		{ SCOPE_KERNEL, EACCES, { .paranoid = 2 }, "*the kernel or physical*paranoid=1'" },
		{ SCOPE_CPUS, EACCES, { .paranoid = 1 }, "*whole CPUs*paranoid=0'" },
		{ SCOPE_USER,
		  EACCES,
		  { 3, true, .root = true },
		  "*is 3*CAP_SYS_ADMIN*on its host" },
		{ SCOPE_CPUS,
		  EACCES,
		  { 2, true, .root = true },
		  "*is 2*CAP_PERFMON*before Docker 23*on its host" },
		{ SCOPE_USER, EPERM, { 2, true, true, true }, "*--cap-add SYS_ADMIN' or*" },
		{ SCOPE_USER, EPERM, { 2, .seccomp = true }, "a seccomp*--cap-add PERFMON*" },
		{ SCOPE_USER, EPERM, { 3, .seccomp = true }, "a seccomp*--cap-add SYS_ADMIN*" },
		{ SCOPE_USER, ENOSYS, { 2, .seccomp = true }, "a seccomp*" },
		{ SCOPE_USER, ENOSYS, { 0 }, "*CONFIG_PERF_EVENTS" },
		{ SCOPE_USER, EACCES, { .paranoid = 2 }, "*Permission denied*SELinux*" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		perf_explain_refusal(cases[i].scope, cases[i].errno_value, &cases[i].limits,
				     &error);
		if (!g_pattern_match_simple(cases[i].pattern, error->message))
			fail_msg("'%s' is not '%s'", error->message, cases[i].pattern);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(power_has_no_latency_filter),
		cmocka_unit_test(a_user_gets_what_intel_allows),
		cmocka_unit_test(a_user_gets_ibs_only_with_its_filter),
		cmocka_unit_test(a_user_gets_spe_without_physical_addresses),
		cmocka_unit_test(blind_hardware_is_used_only_on_request),
		cmocka_unit_test(refused_events_give_way_to_the_timer),
		cmocka_unit_test(a_wrapper_that_fails_gives_way_to_the_newest_perf),
		cmocka_unit_test(perf_records_if_it_alone_has_the_privilege),
		cmocka_unit_test(a_refusal_gets_its_cause_and_remedy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
