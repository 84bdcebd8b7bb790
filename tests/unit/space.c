/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Address maps over time, against a plain search of every map. */
#include "tests/unit.h"
#include "util/program/machine/map-cache.h"
#include "util/program/machine/state.h"

#define NR_PIDS 6
#define NR_STEPS 300
#define NR_ADDRESSES 64

/* For each time, pid and address, the time of the map that holds it; 0 for none. */
static u64 expected[NR_STEPS + 1][NR_PIDS][NR_ADDRESSES];

static void take_step(struct machine *machine, GRand *random, u64 time, struct dso *dso)
{
	s32 pid = g_rand_int_range(random, 0, NR_PIDS);
	s32 parent = g_rand_int_range(random, 0, NR_PIDS);
	struct map map = { .start = g_rand_int_range(random, 0, NR_ADDRESSES), .time = time };

	memcpy(expected[time], expected[time - 1], sizeof(expected[time]));
	if (pid != parent && !g_rand_int_range(random, 0, 8)) {
		machine_start_process(machine, pid, time, machine_space(machine, parent));
		memcpy(expected[time][pid], expected[time][parent], sizeof(expected[time][pid]));
		return;
	}
	map.end = map.start + g_rand_int_range(random, 0, 12);
	map.dso = g_rand_int_range(random, 0, 10) ? dso : NULL;
	space_add_map(machine_space(machine, pid), &map);
	for (u64 address = map.start; address < MIN(map.end, NR_ADDRESSES); address++)
		expected[time][pid][address] = map.dso ? time : 0;
}

TEST(searches_find_the_latest_map_at_their_time)
{
	for (guint32 seed = 1; seed <= 20; seed++) {
		AUTO(machine_free) struct machine *machine = machine_new();
		g_autofree struct map_cache *cache = g_new0(struct map_cache, 1);
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		struct dso dso = { 0 };

		for (u64 time = 1; time <= NR_STEPS; time++)
			take_step(machine, random, time, &dso);
		machine_index(machine, 2);

		for (int i = 0; i < 5000; i++) {
			u64 time = g_rand_int_range(random, 0, NR_STEPS + 1);
			s32 pid = g_rand_int_range(random, 0, NR_PIDS);
			u64 address = g_rand_int_range(random, 0, NR_ADDRESSES);
			const struct map *map = machine_find_map(machine, PERF_RECORD_MISC_USER,
								 pid, time, address);

			assert_int_equal(map ? map->time : 0, expected[time][pid][address]);
			/* Near the last search, where the cache may think that it knows. */
			for (u64 near = time - MIN(time, 3); near <= MIN(time + 3, NR_STEPS);
			     near++) {
				address ^= near & 1;
				map = map_cache_find(cache, machine, PERF_RECORD_MISC_USER, pid,
						     near, address);
				assert_int_equal(map ? map->time : 0, expected[near][pid][address]);
			}
		}
	}
}

TEST(a_live_space_knows_the_present_as_it_grows)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct space *space = space_new_live(NULL);
	u64 times[2 * NR_ADDRESSES] = { 0 };
	struct dso dso = { 0 };

	for (u64 time = 1; time <= 5000; time++) {
		struct map map = { .start = g_rand_int_range(random, 0, NR_ADDRESSES),
				   .time = time,
				   .dso = &dso };

		map.end = map.start + g_rand_int_range(random, 0, 12);
		space_add_map(space, &map);
		for (u64 address = map.start; address < map.end; address++)
			times[address] = time;
		if (time % 2000 == 10) {
			struct space *parent = space;

			space = space_new_live(parent);
			space_free(parent);
		}
		for (u64 address = 0; address < G_N_ELEMENTS(times); address++) {
			const struct map *found = space_map_at(space, address);

			assert_int_equal(found ? found->time : 0, times[address]);
		}
	}
	space_free(space);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(searches_find_the_latest_map_at_their_time),
		cmocka_unit_test(a_live_space_knows_the_present_as_it_grows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
