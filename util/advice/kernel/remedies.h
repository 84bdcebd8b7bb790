/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to do about contention in the kernel: from a program, and in the kernel's own source. */
#pragma once

/*
 * Sentences on what a program can do about the kernel's data or function of this @name, as in
 * "struct file.f_count" or "__fget_files". NULL if nothing is known.
 */
const char *kernel_remedy_for(const char *name);
