/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a Java thread waits for, and who has that. The kernel cannot tell: each thread sleeps on a
 * condition of its own, whatever the lock.
 */
#pragma once

#include "util/record/java/heap.h"

/* NULL if this JVM does not export its threads. */
struct java_threads *java_threads_new(struct java_heap *heap);
void java_threads_free(struct java_threads *threads);

/* As describe_thread() of a runtime's reader. */
bool java_threads_describe(struct java_threads *threads, struct runtime_thread *thread);
