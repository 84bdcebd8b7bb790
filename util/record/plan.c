/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/plan.h"

#include <sys/utsname.h>

#include "util/arch/arch.h"
#include "util/evidence/evidence.h"
#include "util/record/cpu.h"

#define LOADS_OR_BOTH (BIT(MEMORY_LOADS) | BIT(MEMORY_BOTH))

#define LOST_WITH_PERF \
	"records without watchpoints, generated code, thread-local data and the kernel's time, and stores all registers with whatever data they hold"

struct planner {
	const struct record_request *request;
	const struct record_host *host;
	struct notes *notes;
	GPtrArray *words;
	struct recorder_options *options; /* if our own recorder is to be used */
	char *why_timer;
};

struct record_host *record_host_find(void)
{
	struct record_host *host = g_new(struct record_host, 1);
	struct utsname system;

	uname(&system);
	*host = (struct record_host){
		.machine = intern_string(system.machine),
		.cpuid = g_strdup(g_getenv("PERF_CPUID")) ?: cpu_id(),
		.sampler = sampler_find(g_getenv("SYSFS_PATH") ?: "/sys", system.machine),
		.perf = perf_find(UBUNTU_TOOLS, NULL),
		.buildid_dir = g_getenv("PERF_BUILDID_DIR"),
		.may_sample = perf_may_sample,
		.try_events = perf_try_events,
		.can_skip_bpf = perf_can_skip_bpf,
		.lacks_sources = sampler_lacks_sources,
	};
	return host;
}

void record_host_free(struct record_host *host)
{
	g_free((char *)host->cpuid);
	sampler_free((struct sampler *)host->sampler);
	g_free((char *)host->perf);
	g_free(host);
}

static G_GNUC_NULL_TERMINATED void add_words(struct planner *planner, ...)
{
	va_list args;

	va_start(args, planner);
	for (const char *word; (word = va_arg(args, const char *));)
		g_ptr_array_add(planner->words, g_strdup(word));
	va_end(args);
}

static bool may_sample(const struct planner *planner, enum perf_scope scope, GError **error)
{
	return planner->host->may_sample(planner->host->perf, scope, error);
}

/* Some kernels refuse a user the kernel's part of a chain, even for samples of user code. */
static void keep_chains_to_user_code(struct planner *planner)
{
	if (planner->request->call_chains)
		add_words(planner, "--user-callchains", NULL);
}

bool record_timer_works(const struct record_host *host)
{
	return arch_decodes(arch_named(host->machine));
}

/* The option that only our own recorder has, or NULL. */
static const char *own_option(const struct record_request *request)
{
	return request->cost ? "--cost" : request->alloc ? "--alloc" : NULL;
}

static bool asks_for_timer(const struct record_request *request)
{
	return request->timer || own_option(request) ||
	       g_ptr_array_find_with_equal_func(request->events, TIMER_EVENT, g_str_equal, NULL);
}

static enum perf_scope scope_of(const struct record_request *request)
{
	return request->whole_cpus ? SCOPE_CPUS : SCOPE_USER;
}

static void plan_timer_of_perf(struct planner *planner)
{
	const struct record_request *request = planner->request;

	/* -d also records the data mappings. */
	add_words(planner, "-e", TIMER_SELECTOR, "-d", "--sample-cpu", NULL);
	if (planner->host->can_skip_bpf(planner->host->perf))
		add_words(planner, SKIP_BPF, NULL);
	if (!request->dumps_stack && !request->names_registers)
		add_words(planner, "--user-regs", NULL);
	keep_chains_to_user_code(planner);
	if (!request->sets_rate)
		add_words(planner, "-F", G_STRINGIFY(TIMER_RATE), NULL);
}

static bool choose_recorder(struct planner *planner, GError **error)
{
	AUTO(recorder_options_free)
	struct recorder_options *options = recorder_options_new(planner->request, error);

	if (!options)
		return false;
	if (own_option(planner->request) && options->foreign)
		return fail_usage(error, "%s cannot go with %s, which only perf has",
				  own_option(planner->request), options->foreign);
	if (planner->request->alloc && (!options->command || recorder_attaches(options)))
		return fail_usage(
			error,
			"--alloc needs a command to start: it cannot reach into a running process");
	if (planner->request->cost && recorder_takes_cpus(options))
		return fail_usage(
			error,
			"--cost needs a command, -p or -t: it cannot hold a whole machine back");
	if (options->foreign && !planner->host->perf)
		return fail(
			error,
			"the option %s needs perf, which is not on PATH; leave it out, or " HOW_TO_GET_PERF,
			options->foreign);
	if (options->foreign) {
		notes_add(planner->notes, "the option %s needs perf, which " LOST_WITH_PERF,
			  options->foreign);
	} else if (!planner->host->may_sample(NULL, scope_of(planner->request), NULL)) {
		if (own_option(planner->request))
			return planner->host->may_sample(NULL, scope_of(planner->request), error);
		notes_add(planner->notes,
			  "only perf has the privilege to record, and it " LOST_WITH_PERF);
	} else {
		planner->options = g_steal_pointer(&options);
		return true;
	}
	plan_timer_of_perf(planner);
	return true;
}

/* @reason is why the hardware is not used; NULL if the user asked for the timer. */
static bool plan_timer(struct planner *planner, const char *reason, GError **error)
{
	const struct record_request *request = planner->request;

	if (reason && request->hardware)
		return fail(error, "%s; without --hardware, timer samples are recorded", reason);
	if (!record_timer_works(planner->host))
		return fail(error,
			    "%s%stimer samples work only on " DECODED_CPUS ", and this is %s",
			    reason ?: "", reason ? ", and " : "", planner->host->machine);
	if (request->all_kernel && reason)
		return fail(error, "%s, and timer samples cover only user code; leave out -k",
			    reason);
	if (request->all_kernel)
		return fail_usage(error, "timer samples cover only user code; leave out -k");

	if (reason)
		notes_add(planner->notes, "%s: recording timer samples instead", reason);
	if (request->latency != DEFAULT_LATENCY || (reason && request->events->len))
		notes_add(planner->notes, "-e and -l have no effect on timer samples");
	if (!choose_recorder(planner, error))
		return false;
	planner->why_timer = g_strdup(reason);
	return true;
}

/* As in perf, a word selects each event whose name contains it: "loads", "ldlat". */
static unsigned int events_named(const struct sampler *sampler, const char *word)
{
	unsigned int events = 0;

	for (enum memory_event event = 0; event < NR_MEMORY_EVENTS; event++) {
		if (strstr(sampler_event_name(sampler, event) ?: "", word))
			events |= BIT(event);
	}
	return events;
}

static bool choose_events(struct planner *planner, unsigned int *events, GError **error)
{
	const struct sampler *sampler = planner->host->sampler;
	const GPtrArray *lists = planner->request->events;

	*events = 0;
	for (guint i = 0; i < lists->len; i++) {
		g_auto(GStrv) words = g_strsplit(lists->pdata[i], ",", 0);

		for (char **word = words; *word; word++) {
			if (!**word)
				continue;
			if (!events_named(sampler, *word))
				return fail_usage(
					error,
					"no memory event is called '%s': see '-e list', or put perf record's own -e after '--'",
					*word);
			*events |= events_named(sampler, *word);
		}
	}
	if (*events)
		return true;
	*events = sampler->events & BIT(MEMORY_BOTH) ?: sampler->events;
	return true;
}

static bool sets_ibs_latency(const struct planner *planner)
{
	u32 latency = planner->request->latency;

	return planner->host->sampler->kind == SAMPLER_IBS && latency && latency != DEFAULT_LATENCY;
}

static bool check_latency(const struct planner *planner, GError **error)
{
	u32 latency = planner->request->latency;

	if (sets_ibs_latency(planner) && planner->host->sampler->filters_latency &&
	    (latency < LEAST_IBS_LATENCY || latency > MOST_IBS_LATENCY))
		return fail_usage(error, "-l: this CPU takes only %d to %d cycles, or 0 for all",
				  LEAST_IBS_LATENCY, MOST_IBS_LATENCY);
	return true;
}

static void note_hardware(struct planner *planner, unsigned int events, const GError *refusal)
{
	const struct sampler *sampler = planner->host->sampler;

	if (!planner->request->events->len && events == BIT(MEMORY_LOADS))
		notes_add(planner->notes,
			  "this CPU samples no stores, so no writers will be shown");
	if (sets_ibs_latency(planner))
		notes_add(planner->notes,
			  sampler->filters_latency
				  ? "with -l this CPU drops all stores, so no writers will be shown"
				  : "-l has no effect: IBS filters by latency only since Zen 5");
	if (sampler->some_cpus)
		notes_add(planner->notes, "only CPUs %s can sample memory accesses",
			  sampler->some_cpus);
	if (refusal)
		notes_add(planner->notes, "recording user code only, without NUMA nodes: %s",
			  refusal->message);
}

static void add_hardware_words(struct planner *planner, unsigned int events, bool privileged,
			       bool physical)
{
	const struct record_request *request = planner->request;
	const struct sampling sampling = {
		.latency = request->latency,
		.physical = physical,
		.one_mode = !privileged || request->all_user || request->all_kernel,
	};
	g_autoptr(GPtrArray) selectors =
		sampler_selectors(planner->host->sampler, events, &sampling);

	if (events & BIT(MEMORY_LOADS) || !request->events->len)
		add_words(planner, "-W", NULL);
	add_words(planner, "-d", physical ? "--phys-data" : NULL, NULL);
	add_words(planner, "--sample-cpu", NULL);
	for (guint i = 0; i < selectors->len; i++)
		add_words(planner, "-e", selectors->pdata[i], NULL);
	if (request->all_user || !privileged)
		add_words(planner, "--all-user", NULL);
	if (!privileged)
		keep_chains_to_user_code(planner);
	if (request->all_kernel)
		add_words(planner, "--all-kernel", NULL);
}

/* sysfs lists events that a hypervisor or an old kernel then refuses. */
static bool takes_words(const struct planner *planner, guint first_word, bool whole_cpus,
			GError **error)
{
	g_autoptr(GPtrArray) options = g_ptr_array_new();

	for (guint i = first_word; i < planner->words->len; i++)
		g_ptr_array_add(options, planner->words->pdata[i]);
	if (whole_cpus)
		g_ptr_array_add(options, (char *)"-a");
	g_ptr_array_add(options, NULL);
	return planner->host->try_events(planner->host->perf, (const char **)options->pdata, error);
}

/* Before Linux 6.12, SPE gives physical addresses only with a capability, whatever the sysctl. */
static bool takes_spe_without_physical(struct planner *planner, guint first_word,
				       unsigned int events)
{
	g_ptr_array_set_size(planner->words, (int)first_word);
	add_hardware_words(planner, events, true, false);
	if (!takes_words(planner, first_word, planner->request->whole_cpus, NULL))
		return false;
	notes_add(
		planner->notes,
		"recording without NUMA nodes: this kernel gives physical addresses only to root");
	return true;
}

/* @refusal is why the kernel cannot be sampled, or NULL if it can. */
static bool plan_hardware(struct planner *planner, const GError *refusal, GError **error)
{
	enum sampler_kind kind = planner->host->sampler->kind;
	bool whole_cpus = planner->request->whole_cpus;
	guint first_word = planner->words->len;
	g_autoptr(GError) failure = NULL;
	g_autofree char *reason = NULL;
	unsigned int events;

	if (!choose_events(planner, &events, error) || !check_latency(planner, error))
		return false;
	add_hardware_words(planner, events, !refusal, !refusal);
	if (takes_words(planner, first_word, whole_cpus, &failure) ||
	    (kind == SAMPLER_SPE && !refusal &&
	     takes_spe_without_physical(planner, first_word, events))) {
		note_hardware(planner, events, refusal);
		return true;
	}
	if (kind == SAMPLER_IBS && !whole_cpus && takes_words(planner, first_word, true, NULL))
		reason = g_strdup("on this kernel, AMD's IBS records only whole CPUs (-a)");
	else
		reason = g_strdup_printf("memory sampling does not work here (%s)",
					 failure->message);
	g_ptr_array_set_size(planner->words, (int)first_word);
	return plan_timer(planner, reason, error);
}

/* Some vendors' kernels have what came with Linux 6.1, so the release number does not tell. */
static const char *why_blind(const struct record_host *host)
{
	if (host->sampler->kind != SAMPLER_IBS)
		return NULL;
	return blind_hardware_cause(host->cpuid)
		       ?: host->lacks_sources(host->sampler)
			  ? "this kernel gives AMD's IBS samples no data source, as before Linux 6.1"
			  : NULL;
}

static bool plan_events(struct planner *planner, GError **error)
{
	const struct record_request *request = planner->request;
	const struct record_host *host = planner->host;
	const char *blindness = asks_for_timer(request) ? NULL : why_blind(host);
	bool insists = request->hardware || request->all_kernel;
	g_autoptr(GError) refusal = NULL;

	if (asks_for_timer(request))
		return plan_timer(planner, NULL, error);
	if (!(host->sampler->events & LOADS_OR_BOTH))
		return plan_timer(planner, "this machine offers no memory sampling", error);
	if (!host->perf)
		return plan_timer(planner, "memory sampling needs perf, which is not on PATH",
				  error);
	if (blindness && !insists)
		return plan_timer(planner, blindness, error);
	if (blindness)
		notes_add(planner->notes, "%s, so this recording will show no contention",
			  blindness);
	if (may_sample(planner, SCOPE_KERNEL, &refusal) ||
	    (host->sampler->separates_modes && !request->all_kernel))
		return plan_hardware(planner, refusal, error);
	if (insists)
		return fail(error, "%s", refusal->message);
	return plan_timer(
		planner, "memory sampling needs root here, or kernel.perf_event_paranoid=1", error);
}

static bool check_request(const struct record_request *request, GError **error)
{
	if (request->hardware && asks_for_timer(request))
		return fail_usage(error, "%s and --hardware exclude each other",
				  own_option(request) ?: "--timer");
	if (request->all_user && request->all_kernel)
		return fail_usage(error, "-u and -k exclude each other; with neither you get both");
	return true;
}

/*
 * Whether the word at @index names perf as the workload. Where perf is a wrapper script, the real
 * one puts its own folder first on the workload's PATH, and would be run without the wrapper.
 */
static bool runs_perf(const struct record_request *request, guint index)
{
	char **words = (char **)request->perf_words->pdata;

	return index == request->workload && index + 1 < request->perf_words->len &&
	       !strcmp(words[index], "perf") && strcmp(words[index + 1], "c2c") != 0;
}

struct record_plan *record_plan_new(const struct record_request *request,
				    const struct record_host *host, struct notes *notes,
				    GError **error)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	struct planner planner = { request, host, notes, .words = words };
	struct record_plan *plan;

	add_words(&planner, host->perf, NULL);
	if (host->buildid_dir)
		add_words(&planner, "--buildid-dir", host->buildid_dir, NULL);
	add_words(&planner, "record", NULL);
	if (!check_request(request, error) || !may_sample(&planner, scope_of(request), error) ||
	    !plan_events(&planner, error))
		return NULL;
	plan = g_new0(struct record_plan, 1);
	plan->options = planner.options;
	plan->why_timer = planner.why_timer;
	if (plan->options)
		return plan;
	for (unsigned int i = 0; i < request->verbose; i++)
		add_words(&planner, "-v", NULL);
	for (guint i = 0; i < request->perf_words->len; i++)
		add_words(&planner,
			  runs_perf(request, i) ? host->perf : request->perf_words->pdata[i], NULL);
	g_ptr_array_add(words, NULL);
	plan->words = g_steal_pointer(&words);
	return plan;
}

void record_plan_free(struct record_plan *plan)
{
	g_clear_pointer(&plan->options, recorder_options_free);
	g_clear_pointer(&plan->words, g_ptr_array_unref);
	g_free(plan->why_timer);
	g_free(plan);
}
