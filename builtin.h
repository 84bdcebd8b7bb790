/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands. Each gets the words from its own name on, and returns the exit status. */
#pragma once

int cmd_report(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_explain(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_fix(int argc, char **argv);
int cmd_profile(int argc, char **argv);
int cmd_check(int argc, char **argv);

/* The whole command line, when the program is called `perf`. @run_c2c gets it from `c2c` on. */
int cmd_perf(int argc, char **argv, int (*run_c2c)(int argc, char **argv));
