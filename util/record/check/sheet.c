/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/check/sheet.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/evidence/timer/calibration.h"
#include "util/program/symbols/kernel/image.h"
#include "util/record/calibration/probe.h"
#include "util/record/cpu.h"
#include "util/record/recorder/proc.h"
#include "util/record/ring.h"

static void clear_row(void *row)
{
	g_free(((struct sheet_row *)row)->text);
}

struct sheet *sheet_new(void)
{
	struct sheet *sheet = g_new0(struct sheet, 1);

	sheet->rows = g_array_new(false, false, sizeof(struct sheet_row));
	g_array_set_clear_func(sheet->rows, clear_row);
	return sheet;
}

void sheet_free(struct sheet *sheet)
{
	g_array_unref(sheet->rows);
	g_free(sheet->answer);
	g_free(sheet);
}

void sheet_add_heading(struct sheet *sheet, const char *title)
{
	g_array_append_val(sheet->rows, ((struct sheet_row){ title, NULL }));
}

void sheet_add(struct sheet *sheet, const char *label, const char *format, ...)
{
	struct sheet_row row = { .label = label };
	va_list args;

	va_start(args, format);
	row.text = text_escape_vprintf(format, args);
	va_end(args);
	g_array_append_val(sheet->rows, row);
}

static void add_system(struct sheet *sheet, const struct record_host *host)
{
	g_autofree char *maker = proc_read("/sys/class/dmi/id/sys_vendor");
	g_autofree char *product = proc_read("/sys/class/dmi/id/product_name");
	g_autofree char *paranoid = proc_read("/proc/sys/kernel/perf_event_paranoid");
	g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
	g_autofree char *perf = host->perf ? perf_version(host->perf) : NULL;
	g_autofree char *cpu = cpu_model();
	g_autoptr(GArray) cpus = probe_allowed_cpus();
	struct utsname system;

	uname(&system);
	sheet_add(sheet, "perf-c2c", VERSION);
	sheet_add(sheet, "perf", "%s", perf ?: host->perf ? "it does not run" : "not on PATH");
	/* Without an os-release file, GLib gives the kernel's name and release. */
	if (distribution && !strstr(distribution, system.release))
		sheet_add(sheet, "System", "%s, Linux %s, %s", distribution, system.release,
			  system.machine);
	else
		sheet_add(sheet, "System", "Linux %s, %s", system.release, system.machine);
	if (maker && product)
		sheet_add(sheet, "Model", "%s %s", maker, product);
	sheet_add(sheet, "CPUs", "%u usable of %ld: %s", cpus->len, sysconf(_SC_NPROCESSORS_ONLN),
		  cpu);
	sheet_add(sheet, "User", "%s; kernel.perf_event_paranoid is %s",
		  geteuid() ? "not root" : "root", paranoid ?: "unknown");
}

static bool add_scope(struct sheet *sheet, const struct record_host *host, const char *label,
		      enum perf_scope scope)
{
	g_autoptr(GError) refusal = NULL;

	if (host->may_sample(NULL, scope, NULL))
		sheet_add(sheet, label, "yes");
	else if (host->may_sample(host->perf, scope, &refusal))
		sheet_add(sheet, label, "only through perf, which has the privilege");
	else
		sheet_add(sheet, label, "no: %s", refusal->message);
	return !refusal;
}

/* Some hypervisors accept a watchpoint that then never traps. */
static void add_watchpoints(struct sheet *sheet)
{
	volatile u64 word;
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
					.bp_type = HW_BREAKPOINT_RW,
					.bp_addr = (uintptr_t)&word,
					.bp_len = HW_BREAKPOINT_LEN_8,
					.exclude_kernel = true,
					.exclude_hv = true };
	int fd = event_open(&attr, 0, -1, -1);
	u64 nr_traps;

	if (fd < 0) {
		sheet_add(sheet, "Watchpoints", "no (%s), so light contention may not show",
			  g_strerror(errno));
		return;
	}
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	word = 1;
	if (read(fd, &nr_traps, sizeof(nr_traps)) == sizeof(nr_traps) && nr_traps)
		sheet_add(sheet, "Watchpoints", "yes");
	else
		sheet_add(sheet, "Watchpoints",
			  "no: they never trap; record with --no-watch, which samples more often");
	close(fd);
}

static void add_kernel_code(struct sheet *sheet)
{
	g_autoptr(GError) refusal = NULL;
	AUTO(kernel_image_free) struct kernel_image *image = kernel_image_of_running(&refusal);

	if (!image) {
		sheet_add(sheet, "Kernel's code", "no: %s", refusal->message);
		return;
	}
	if (kernel_types(image, image->parts->pdata[0]))
		sheet_add(sheet, "Kernel's code", "yes, with its types");
	else
		sheet_add(sheet, "Kernel's code", "yes, but it has no BTF to name fields with");
	if (!symtab_find_name(image->symtab, "init_task"))
		sheet_add(sheet, "",
			  "its variables have no names, for lack of CONFIG_KALLSYMS_ALL");
}

void sheet_add_machine(struct sheet *sheet, const struct record_host *host)
{
	sheet_add_heading(sheet, "This machine");
	add_system(sheet, host);
	sheet_add_heading(sheet, "What you can record");
	if (!add_scope(sheet, host, "Your programs", SCOPE_USER))
		return;
	if (add_scope(sheet, host, "The kernel", SCOPE_KERNEL))
		add_kernel_code(sheet);
	add_scope(sheet, host, "Whole CPUs", SCOPE_CPUS);
	add_watchpoints(sheet);
}

static void add_skid(struct sheet *sheet, const char *label, const u64 *landed,
		     const struct skid *skid)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (skid)
		g_string_printf(text, "skid %u; ", skid->usual);
	g_string_append_printf(text, "samples at 0 to %d:", NR_MEASURED_SKIDS - 1);
	for (size_t distance = 0; distance < NR_MEASURED_SKIDS; distance++)
		g_string_append_printf(text, " %" PRIu64, landed[distance]);
	sheet_add(sheet, label, "%s", text->str);
}

void sheet_add_calibration(struct sheet *sheet, const struct attached_calibration *calibration)
{
	struct timer_sight sight = timer_sight_of(arch_host(), calibration);

	sheet_add_heading(sheet, "How many instructions after a stall the timer lands");
	sheet_add(sheet, "Samples", "%" PRIu64 ", %s; %" PRIu64 " just after a branch",
		  calibration->nr_samples,
		  calibration->is_together ? "with two CPUs at once" : "with no two CPUs free",
		  calibration->nr_after_branch);
	add_skid(sheet, "An atomic", calibration->nr_landed[STALL_ATOMIC],
		 sight.is_measured ? &sight.skids.of[STALL_ATOMIC] : NULL);
	add_skid(sheet, "A load", calibration->nr_landed[STALL_PLAIN],
		 sight.is_measured ? &sight.skids.of[STALL_PLAIN] : NULL);
}
