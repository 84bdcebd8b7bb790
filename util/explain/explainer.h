/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A finding for each line that is asked about, for `report`'s tables and the browser. */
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
