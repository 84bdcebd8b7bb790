/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/timer.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/arch/arch.h"
#include "util/perfdata/kernel-facts.h"
#include "util/record/clock.h"
#include "util/record/perf.h"
#include "util/record/recorder/proc.h"
#include "util/record/recorder/scouts.h"
#include "util/record/recorder/targets.h"

/* Where the rings are small or fill fast, only the C library's frames are copied. */
#define SMALL_STACK_SIZE 256
#define BRIEF_PERIOD (MILLISECOND / 4)
/* Periods are lengthened by 0 to 4 steps of a 400th, so by 1% at most. */
#define NR_DETUNINGS 5
#define STEPS_IN_PERIOD 400

/* A few named threads are cheapest to follow by themselves. */
bool timer_goes_on_cpus(const struct recorder_options *options)
{
	return recorder_takes_cpus(options) ||
	       (!options->tids->len && perf_may_sample(NULL, SCOPE_CPUS, NULL));
}

struct events *timer_prepare(const struct recorder_options *options, const GArray *threads,
			     GError **error)
{
	GArray *cpus = targets_list_cpus(options, error);

	if (!cpus)
		return NULL;
	if (!timer_goes_on_cpus(options))
		targets_narrow_cpus(cpus, threads);
	return events_new(cpus, options, error);
}

void timer_describe_samples(const struct recorder_options *options, struct perf_event_attr *attr)
{
	attr->sample_type |= COMMON_SAMPLE_TYPE | PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER;
	attr->sample_id_all = true;
	attr->sample_regs_user = arch_host()->sampled_registers;
	if (options->call_chains) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = options->chain_depth;
		/* Some kernels refuse a user the kernel's part, even for samples of user code. */
		attr->exclude_callchain_kernel = attr->exclude_kernel;
	}
	if (options->stack_size) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = options->stack_size;
		attr->exclude_callchain_user = true;
	}
}

static u64 allowed_rate(u64 rate, struct notes *notes)
{
	u64 limit = proc_number("/proc/sys/kernel/perf_event_max_sample_rate", G_MAXINT32);

	if (rate > limit && rate != HIGHEST_RATE)
		notes_add(
			notes,
			"sampling %" PRIu64
			" times a second, which is all that kernel.perf_event_max_sample_rate allows",
			limit);
	return MIN(rate, limit);
}

u64 timer_period(const struct timer *timer)
{
	return timer->attr.freq ? SECOND / timer->attr.sample_freq : timer->attr.sample_period;
}

static void report_tasks_and_maps(struct perf_event_attr *attr)
{
	attr->task = attr->comm = attr->comm_exec = true;
	attr->mmap = attr->mmap2 = attr->mmap_data = true;
}

/* A thread that has exited meanwhile is no failure. */
static bool open_on_all(struct timer *timer, struct events *events, const GArray *targets,
			struct bytes *ids)
{
	for (guint i = 0; i < targets->len; i++) {
		if (!events_open(events, &timer->attr, g_array_index(targets, s32, i), timer->fds,
				 ids) &&
		    errno != ESRCH)
			return false;
	}
	errno = ESRCH;
	return timer->fds->len;
}

/* The scouts' samples have the timer's layout, and the file counts their records as the timer's. */
static bool add_scouts(struct timer *timer, struct events *events, struct bytes *ids)
{
	struct perf_event_attr attr = timer->attr;

	report_tasks_and_maps(&attr);
	timer->scouts = scouts_new(events, attr, ids);
	return timer->scouts;
}

static bool try_to_open(struct timer *timer, struct events *events, const GArray *targets)
{
	bool has_scouts = timer->sees_others && scouts_pay(events->cpus->len, timer_period(timer));
	struct perf_event_attr declared;
	NATIVE_BYTES(ids);

	if (!has_scouts)
		report_tasks_and_maps(&timer->attr);
	if (!open_on_all(timer, events, targets, &ids) ||
	    (has_scouts && !add_scouts(timer, events, &ids))) {
		int cause = errno;

		g_array_set_size(timer->fds, 0);
		errno = cause;
		return false;
	}
	declared = timer->attr;
	report_tasks_and_maps(&declared);
	events_declare(events, declared.exclude_kernel ? "cpu-clock:u" : "cpu-clock", &declared,
		       &ids);
	return true;
}

static bool open_for_mode(struct timer *timer, struct events *events, const GArray *targets,
			  const struct recorder_options *options, bool user_only)
{
	timer->attr.exclude_kernel = timer->attr.exclude_hv = user_only;
	timer_describe_samples(options, &timer->attr);
	if (user_only)
		timer->attr.sample_regs_intr = 0;
	timer->attr.sample_type &= ~(u64)PERF_SAMPLE_REGS_INTR;
	timer->attr.sample_type |= timer->attr.sample_regs_intr ? PERF_SAMPLE_REGS_INTR : 0;
	if (!options->stack_size) {
		timer->attr.sample_type |= PERF_SAMPLE_STACK_USER;
		timer->attr.sample_stack_user = user_only || timer_period(timer) < BRIEF_PERIOD
							? SMALL_STACK_SIZE
							: ENTRY_STACK_SIZE;
	}
	timer->attr.read_format = READ_FORMAT_LOST;
	if (try_to_open(timer, events, targets))
		return true;
	timer->attr.read_format = 0; /* before Linux 6.0 */
	return errno == EINVAL && try_to_open(timer, events, targets);
}

static void explain_refusal(guint nr_threads, guint nr_cpus, int cause, GError **error)
{
	if (cause == EACCES || cause == EPERM)
		fail(error,
		     "the kernel does not let you record that process: it belongs to another user, or changed its user; use sudo");
	else if (cause == ESRCH)
		fail(error, "the process has exited");
	else if (cause == EMFILE && nr_threads > 1)
		fail(error,
		     "%u threads on %u CPUs need a file descriptor for each pair; use -p with sudo, which needs none for a thread, or raise 'ulimit -Hn'",
		     nr_threads, nr_cpus);
	else if (cause == EOVERFLOW)
		fail(error, "the depth of --call-graph is more than kernel.perf_event_max_stack");
	else
		fail(error, "the kernel refuses the timer (perf_event_open: %s)",
		     g_strerror(cause));
}

static void close_fd(void *fd)
{
	close(*(int *)fd);
}

struct timer *timer_open(struct events *events, const struct recorder_options *options,
			 const GArray *threads, s32 command_pid, bool with_kernel_registers,
			 struct notes *notes, GError **error)
{
	g_autoptr(GArray) one = g_array_new(false, false, sizeof(s32));
	struct timer *timer = g_new0(struct timer, 1);
	bool on_cpus = timer_goes_on_cpus(options);
	const GArray *targets = threads && !on_cpus ? threads : one;

	g_array_append_vals(one, &(s32){ on_cpus ? -1 : command_pid }, 1);
	timer->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = options->period ?: allowed_rate(options->rate, notes),
		.freq = !options->period,
		.sample_type = PERF_SAMPLE_PERIOD,
		.inherit = !on_cpus,
		.enable_on_exec = !on_cpus && !threads,
		.exclude_idle = true,
		.sample_regs_intr = with_kernel_registers ? arch_host()->sampled_registers : 0,
	};
	timer->sees_others = on_cpus && !recorder_takes_cpus(options);
	timer->fds = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(timer->fds, close_fd);
	if ((!options->user_only && open_for_mode(timer, events, targets, options, false)) ||
	    open_for_mode(timer, events, targets, options, true))
		return timer;
	explain_refusal(targets->len, events->cpus->len, errno, error);
	timer_free(timer);
	return NULL;
}

void timer_free(struct timer *timer)
{
	g_clear_pointer(&timer->scouts, scouts_free);
	g_array_unref(timer->fds);
	g_free(timer);
}

/*
 * While CPUs tick in step, each thread is sampled just while the others are interrupted, and
 * leaves its lines alone. So timers that start together are spread over half a period.
 */
static void start_in_turn(const struct timer *timer, const GArray *fds)
{
	for (guint i = 0; i < fds->len; i++) {
		if (i && !timer->attr.inherit)
			g_usleep(MIN(timer_period(timer), MILLISECOND) / 2 / fds->len / 1000);
		ioctl(g_array_index(fds, int, i), PERF_EVENT_IOC_ENABLE, 0);
	}
}

/*
 * The timers of CPUs would keep their distance for ever. Only samples that are very close tell
 * short turns from contention, so they are made to drift past each other. Those of threads do so
 * anyway.
 */
static void detune(const struct timer *timer)
{
	for (guint i = 0; i < timer->fds->len; i++) {
		u64 period = timer_period(timer) +
			     i % NR_DETUNINGS * (timer_period(timer) / STEPS_IN_PERIOD);

		ioctl(g_array_index(timer->fds, int, i), PERF_EVENT_IOC_PERIOD, &period);
	}
}

void timer_start(struct timer *timer)
{
	if (!timer->attr.inherit)
		detune(timer);
	if (timer->scouts)
		scouts_start(timer->scouts);
	else if (!timer->attr.enable_on_exec)
		start_in_turn(timer, timer->fds);
}

void timer_stop(struct timer *timer)
{
	for (guint i = 0; i < timer->fds->len; i++)
		ioctl(g_array_index(timer->fds, int, i), PERF_EVENT_IOC_DISABLE, 0);
	g_clear_pointer(&timer->scouts, scouts_free);
}

bool timer_take_tick(struct timer *timer, const struct sample *sample)
{
	if (timer->scouts)
		scouts_see_target(timer->scouts, sample);
	return sample->period != SCOUT_PERIOD || timer_period(timer) == SCOUT_PERIOD;
}

void timer_take_map(struct timer *timer, struct record_origin origin)
{
	if (timer->scouts)
		scouts_expect_target(timer->scouts, origin.cpu, origin.time);
}

void timer_follow_target(struct timer *timer, u64 now)
{
	g_autoptr(GArray) starting = g_array_new(false, false, sizeof(int));

	for (guint i = 0; timer->scouts && i < timer->fds->len; i++) {
		int fd = g_array_index(timer->fds, int, i);
		enum scouted news = scouts_report(timer->scouts, i, now);

		if (news == TARGET_CAME)
			g_array_append_val(starting, fd);
		else if (news == TARGET_LEFT)
			ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	}
	start_in_turn(timer, starting);
}

bool timer_has_ended(struct timer *timer)
{
	for (; timer->nr_ended < timer->fds->len; timer->nr_ended++) {
		struct pollfd entry = { .fd = g_array_index(timer->fds, int, timer->nr_ended) };

		if (poll(&entry, 1, 0) != 1 || !(entry.revents & POLLHUP))
			return false;
	}
	return true;
}

u64 timer_count_lost(const struct timer *timer)
{
	u64 total = 0;

	for (guint i = 0; i < timer->fds->len; i++) {
		struct {
			u64 count, lost;
		} values;

		if (read(g_array_index(timer->fds, int, i), &values, sizeof(values)) ==
		    sizeof(values))
			total += values.lost;
	}
	return total;
}
