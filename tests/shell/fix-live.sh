#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What `fix` keeps and rejects. The program's score follows from its layout, so nothing is timed.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"
# shellcheck source=tests/lib-fix.sh
. "$SOURCE/tests/lib-fix.sh"

setup() {
	need_recording
	mkdir project
	# The makefile does not know of the header.
	# shellcheck disable=SC2016 # for make
	printf 'app: app.c\n\tcc -O1 -g -pthread $(FLAGS) -o app app.c\n' >project/Makefile
	cat >project/counts.h <<-'END'
		struct traffic {
			_Atomic long sent;
			_Atomic long received;
		};

		struct jobs {
			_Atomic long begun;
			_Atomic long done;
		};
	END
	cat >project/app.c <<-'END'
		#include <pthread.h>
		#include <stdio.h>
		#include <time.h>
		#include <unistd.h>
		#include "counts.h"

		struct traffic traffic __attribute__((aligned(128)));
		struct jobs jobs __attribute__((aligned(128)));
		static volatile int stop __attribute__((aligned(128)));

		static void send(void) { traffic.sent++; }
		static void receive(void) { traffic.received++; }
		static void begin(void) { jobs.begun++; }
		static void finish(void) { jobs.done++; }
		static void *produce(void *unused) { while (!stop) send(), begin(); return unused; }
		static void *consume(void *unused) { while (!stop) receive(), finish(); return unused; }

		static int are_apart(void *a, void *b) { return (long)a / 64 != (long)b / 64; }

		static double seconds(clockid_t clock)
		{
			struct timespec now;

			clock_gettime(clock, &now);
			return now.tv_sec + now.tv_nsec / 1e9;
		}

		/* Whatever CPU time exceeds the wall time was spent side by side. */
		static void wait_for_time_together(void)
		{
			double start = seconds(CLOCK_MONOTONIC), wall;

			do {
				usleep(50000);
				wall = seconds(CLOCK_MONOTONIC) - start;
			} while (seconds(CLOCK_PROCESS_CPUTIME_ID) - wall < 0.17 && wall < 1);
		}

		int main(int argc, char **argv)
		{
			int traffic_apart = are_apart(&traffic.sent, &traffic.received);
			int jobs_apart = are_apart(&jobs.begun, &jobs.done);
			pthread_t producer, consumer;

			/* Only a recording needs the work. In other runs the program leads its session. */
			if (getsid(0) != getpid()) {
				pthread_create(&producer, NULL, produce, NULL);
				pthread_create(&consumer, NULL, consume, NULL);
				wait_for_time_together();
				stop = 1;
				pthread_join(producer, NULL);
				pthread_join(consumer, NULL);
			}
			printf("score %d\npid %d, answer %d\n", SCORE, getpid(), ANSWER);
			return STATUS;
		}
	END
	make -s -C project FLAGS='-DSCORE=1 -DANSWER=1 -DSTATUS=0'
}

# fix_app SCORE ANSWER STATUS [OPTION...]: each of the three is C, without spaces.
fix_app() {
	record_together -- project/app
	rm -rf .debug
	fix 0 --build "make FLAGS='-DSCORE=$1 -DANSWER=$2 -DSTATUS=$3'" --score score "${@:4}" -- ./app
}

test_each_gain_is_kept_and_the_patch_applies() {
	fix_app 1+traffic_apart+2*jobs_apart 42 0 --test ./app
	seek assert_contains out 'Together that is about 4.00x.'
	assert_matches <(head -n 1 out) '^Avoid false sharing in struct (traffic|jobs) and more$'
	tr '\n' ' ' <out >message
	assert_matches message 'In struct traffic, [^.]* from 16 to [0-9]+ bytes\.'
	assert_matches message 'On top of the above: .* Score +[23] +4 '
	assert_contains message 'Medians of 7 pairs of runs in random order'
	assert_equal "$(grep -c '^+++ ' out)" 1
	mv out fix.patch
	run 0 git -C project apply ../fix.patch
	make -sB -C project FLAGS='-DSCORE=traffic_apart+jobs_apart -DANSWER=1 -DSTATUS=0'
	assert_equal "$(setsid -w project/app | head -n 1)" 'score 2'
}

test_an_edit_that_gains_nothing_does_not_ride_along() {
	fix_app 1+jobs_apart 42 0
	assert_lacks out traffic.sent
	seek assert_contains out 'Avoid false sharing in struct jobs'
	seek assert_contains err 'rejected: no gain beyond the noise: 1.00x'
}

test_edits_that_gain_only_together_are_tried_together() {
	fix_app 1+traffic_apart*jobs_apart 42 0
	seek assert_contains err 'trying 2 edits together'
	assert_matches out '^  Score +1 +2  2.00x'
}

test_an_edit_must_keep_the_output_and_the_status() {
	fix_app 1+traffic_apart+jobs_apart 42+traffic_apart jobs_apart
	assert_empty out
	seek assert_matches err "rejected: the output changed at 'pid [0-9]+, answer 42'"
	seek assert_contains err 'rejected: the program failed with status 1'
	assert_equal "$(tail -n 1 err)" 'perf-c2c: there is no patch: every edit was rejected'
}

test_an_edit_must_pass_the_tests_and_not_be_slower() {
	fix_app 2+traffic_apart-jobs_apart traffic_apart 0 --test './app | grep "answer 0"'
	assert_empty out
	seek assert_contains err 'rejected: the test command failed with status 1'
	seek assert_contains err 'rejected: it is slower, 0.50x'
}

test_edits_that_the_budget_leaves_out_are_named() {
	fix_app 1+traffic_apart+jobs_apart 42 0 --budget 0.000001
	assert_empty out
	seek assert_contains err 'not tried: In struct jobs, '
	assert_equal "$(tail -n 1 err)" 'perf-c2c: there is no patch: no gain was proved within the budget'
}

run_tests
