/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The findings of a whole recording. */
#pragma once

#include "util/c2c/lines.h"
#include "util/explain/findings.h"

/*
 * Collect lines with these for findings_of_lines(). Call chains help to name locks: the caller
 * frees the options' stacks, if there are any, after the lines.
 */
struct c2c_line_options findings_line_options(struct session *session, bool double_lines);

/*
 * The top @limit (1 or more) findings, with a copy of the session's notes. They may outlive
 * @lines.
 */
struct findings *findings_of_lines(const struct c2c_lines *lines, size_t limit);

/* Collects the lines of @session and returns up to MAX_FINDINGS of their findings. */
struct findings *findings_of_session(struct session *session, bool double_lines, GError **error);
