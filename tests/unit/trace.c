/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Steps through real code, and checks each address that a site infers against what then ran. */
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __x86_64__
#include <sys/reg.h>
#endif

#include "tests/generator/script.h"
#include "tests/unit.h"
#include "util/arch/site.h"
#include "util/program/session.h"

#define MAX_STEPS 12000

struct step {
	u64 ip;
	struct cpu_state state;
};

static struct step steps[MAX_STEPS];
static int nr_steps;

/* Formatting, hashing, allocating and decoding: code of the C library, GLib, Zydis and ours. */
static void work(void)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct instruction parts[MAX_PARTS];

	for (int i = 0; i < MAX_STEPS / 100; i++) {
		char *name = g_strdup_printf("%d %g", i, i / 7.0);

		g_hash_table_add(names, name);
		arch_x86_64.decode((const u8 *)name, strlen(name), 0, parts);
	}
}

static bool read_step(pid_t child, struct step *step)
{
	u64 words[64] = { 0 };
#ifdef __x86_64__
	static const u8 slots[] = { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8,
				    R9,	 R10, R11, R12, R13, R14, R15, RIP };
#else
	const u8 *slots = arch_host()->sampled_as;
#endif

	if (ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &(struct iovec){ words, sizeof(words) }))
		return false;
	for (int reg = 0; reg < arch_host()->nr_registers; reg++)
		step->state.registers[reg] = words[slots[reg]];
	step->ip = words[slots[arch_host()->nr_registers]];
	return true;
}

/* A child has its code where we have ours. False if it cannot be traced, as under an emulator. */
static bool trace_some_work(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL) && !raise(SIGSTOP))
			work();
		_exit(0);
	}
	for (; waitpid(child, &status, 0) == child && WIFSTOPPED(status); nr_steps++) {
		if (nr_steps == MAX_STEPS || !read_step(child, &steps[nr_steps]) ||
		    ptrace(PTRACE_SINGLESTEP, child, NULL, NULL)) {
			kill(child, SIGKILL);
			waitpid(child, &status, 0);
			break;
		}
	}
	return nr_steps;
}

static struct sample_site *site_of(struct dsos *dsos, struct step *step)
{
	struct dso_origin origin = { .kind = DSO_USER };
	const struct decoded_function *function;
	g_autofree char *path = NULL;
	struct link_map *object;
	Dl_info info;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (!dladdr1((void *)step->ip, &info, (void **)&object, RTLD_DL_LINKMAP))
		return NULL;
	origin.path = path = realpath(*object->l_name ? object->l_name : "/proc/self/exe", NULL);
	if (!path)
		return NULL;
	step->state.bias = object->l_addr;
	function = dso_decode(dsos_get(dsos, &origin), step->ip - object->l_addr);
	return function ? sample_site_new(function, step->ip - object->l_addr, NULL) : NULL;
}

static u64 real_address(const struct memory_operand *memory, const struct cpu_state *at, u64 bias)
{
	u64 address = memory->displacement + (memory->pc_relative ? bias : 0);
	u64 index = memory->index == NO_REGISTER ? 0 : at->registers[memory->index];

	if (memory->base != NO_REGISTER)
		address += at->registers[memory->base];
	if (memory->index_kind != INDEX_WHOLE)
		index = memory->index_kind == INDEX_SIGNED_32 ? (u64)(s32)index : (u32)index;
	return address + index * memory->scale;
}

static bool happened_near(int at, const struct site_access *access, u64 address)
{
	u64 bias = steps[at].state.bias;

	for (int i = at - MAX_RUN_LENGTH; i < at + MAX_RUN_LENGTH; i++) {
		if (steps[i].ip == access->instruction->address + bias &&
		    real_address(access->memory, &steps[i].state, bias) == address)
			return true;
	}
	return false;
}

/* As the recorder does. */
static void withhold(const struct sample_site *site, struct cpu_state *stored)
{
	u64 used = sample_site_registers(arch_host(), site);

	for (unsigned int reg = 0; reg < arch_host()->nr_registers; reg++) {
		if (!(used & BIT(arch_host()->sampled_as[reg])))
			stored->registers[reg] = WITHHELD_REGISTER;
	}
}

TEST(inferred_accesses_happened)
{
	AUTO(notes_free) struct notes *notes = NULL;
	AUTO(session_close) struct session *session = NULL;
	u64 values[MAX_SITE_VALUES], nr_inferred = 0, nr_wrong = 0;

	if (!arch_host() || !trace_some_work())
		skip();
	notes = notes_new();
	gen_write("perf.data", "without hostname\nsample l1");
	session = session_open(&(struct session_options){ .input = "perf.data" }, notes, NULL);
	assert_int_equal(nr_steps, MAX_STEPS);

	for (int at = MAX_RUN_LENGTH; at < nr_steps - MAX_RUN_LENGTH; at += 3) {
		AUTO(sample_site_free)
		struct sample_site *site = site_of(session->dsos, &steps[at]);
		struct cpu_state stored = steps[at].state;

		if (!site)
			continue;
		withhold(site, &stored);
		solution_apply(&site->solution, &stored, NULL, values);
		for (unsigned int i = 0; i < site->nr_accesses; i++) {
			const struct site_access *access = &site->accesses[i];

			if (access->guessed || access->recalls)
				continue;
			nr_inferred++;
			nr_wrong += !happened_near(at, access, values[access->address]);
		}
	}
	print_message("%" PRIu64 " of %" PRIu64 " did not happen\n", nr_wrong, nr_inferred);
	assert_in_range(nr_inferred, MAX_STEPS / 10, UINT32_MAX);
	/*
	 * The cases of a switch, and jumps from a function's cold part, are joins that go unseen.
	 */
	assert_in_range(nr_wrong, 0, nr_inferred / 200);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(inferred_accesses_happened) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
