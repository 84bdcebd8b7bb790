/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Steps through real code, and checks each address that a site infers against what then ran. */
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>

#include "tests/generator/script.h"
#include "tests/unit.h"
#include "util/arch/site.h"
#include "util/program/session.h"

#ifdef __x86_64__

#define MAX_STEPS 12000
#define TRAP_FLAG 0x100

struct step {
	u64 ip;
	struct cpu_state state;
};

static struct step steps[MAX_STEPS];
static int nr_steps;

static void record_step(int signal G_GNUC_UNUSED, siginfo_t *info G_GNUC_UNUSED, void *context)
{
	static const int slots[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_R8,	REG_R9,	 REG_R10, REG_R11,
				     REG_R12, REG_R13, REG_R14, REG_R15 };
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	steps[nr_steps].ip = registers[REG_RIP];
	for (int reg = 0; reg < arch_x86_64.nr_registers; reg++)
		steps[nr_steps].state.registers[reg] = registers[slots[reg]];
	registers[REG_EFL] &= ~TRAP_FLAG;
	if (++nr_steps < MAX_STEPS)
		registers[REG_EFL] |= TRAP_FLAG;
}

/* Formatting, hashing, allocating and decoding: code of the C library, GLib and Zydis. */
static void trace_some_work(void)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct sigaction action = { .sa_sigaction = record_step, .sa_flags = SA_SIGINFO };
	struct instruction instruction;

	sigaction(SIGTRAP, &action, NULL);
	__asm__ volatile("int3");
	for (int i = 0; i < MAX_STEPS / 100; i++) {
		g_hash_table_add(names, g_strdup_printf("%d %g", i, i / 7.0));
		arch_x86_64.decode((const u8 *)steps, sizeof(u64), 0, &instruction);
	}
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

	if (memory->base != NO_REGISTER)
		address += at->registers[memory->base];
	if (memory->index != NO_REGISTER)
		address += at->registers[memory->index] * memory->scale;
	return address;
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
	u64 used = sample_site_registers(&arch_x86_64, site);

	for (unsigned int reg = 0; reg < arch_x86_64.nr_registers; reg++) {
		if (!(used & BIT(arch_x86_64.sampled_as[reg])))
			stored->registers[reg] = WITHHELD_REGISTER;
	}
}

TEST(inferred_accesses_happened)
{
	AUTO(notes_free) struct notes *notes = notes_new();
	AUTO(session_close) struct session *session = NULL;
	u64 values[MAX_SITE_VALUES], nr_inferred = 0, nr_wrong = 0;

	gen_write("perf.data", "without hostname\nsample l1");
	session = session_open(&(struct session_options){ .input = "perf.data" }, notes, NULL);
	trace_some_work();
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

#else

TEST(inferred_accesses_happened)
{
	skip();
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(inferred_accesses_happened) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
