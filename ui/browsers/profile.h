/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The profile in the browser: on its own, or opened at a function from another view. */
#pragma once

#include "ui/profile-columns.h"

/* Shows @profile until the user quits. It fails if there is no terminal to use. */
bool profile_browse(const struct profile *profile, struct profile_figures figures, GError **error);

/* The profile of all @session's events side by side. It is built when first opened. */
struct profile_link *profile_link_new(struct session *session);
void profile_link_free(struct profile_link *link);

/* Shows it until the user goes back, at the function of @code if any. The terminal is open. */
void profile_link_open(struct profile_link *link, const struct code *code);
