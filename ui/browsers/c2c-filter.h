/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one process or object that all views of a report are narrowed to. It changes no figure. */
#pragma once

#include "ui/browsers/hist-browser.h"
#include "util/program/function.h"
#include "util/views/c2c/hists.h"

/* It keeps everything at first. @hists must outlive it. */
struct c2c_filter *c2c_filter_new(const struct c2c_hists *hists);
void c2c_filter_free(struct c2c_filter *filter);

/* Lets the user choose another, and applies it to @browser. */
void c2c_filter_ask(struct c2c_filter *filter, struct hist_browser *browser);

/* For a view that is shown again: the filter may have changed meanwhile. */
void c2c_filter_apply(const struct c2c_filter *filter, struct hist_browser *browser);

/* As hist_browser_select(), but if the filter hides that row it is lifted. */
void c2c_filter_select(struct c2c_filter *filter, struct hist_browser *browser,
		       const void *const *path, size_t depth);

/* Whether the process or the object has a sample there. */
bool c2c_filter_keeps_line(const struct c2c_filter *filter, const struct c2c_line *line);
bool c2c_filter_keeps_row(const struct c2c_filter *filter, const struct c2c_row *row);
bool c2c_filter_keeps_function(struct c2c_filter *filter, const struct function *function);
