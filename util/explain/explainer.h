/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns contended lines into findings: names their bytes, judges them and gives the advice. */
#pragma once

#include "util/c2c/lines.h"
#include "util/explain/findings.h"

/* Cheap: names are looked up on first use. @lines must outlive it. Not thread-safe. */
struct explainer *explainer_new(const struct c2c_lines *lines);
void explainer_free(struct explainer *explainer);
DEFINE_AUTO(struct explainer, explainer_free)

/*
 * The finding for @line alone, however the lines were collected. It is made once, and lasts as
 * long as @explainer.
 */
const struct finding *explainer_line(struct explainer *explainer, const struct c2c_line *line);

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
