/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why samples were contended, and the verdict that follows. */
#pragma once

#include "util/verdict/findings.h"

/* Contended samples by their cause. One sample may be split between the first two. */
struct causes {
	double same_data;  /* another thread used the same bytes, or ones that go with them */
	double other_data; /* another thread used other bytes */
	double unseen;	   /* no access that could have caused it was sampled */
	double distant;	   /* of same_data: only samples far apart in time show that */
};

void causes_add(struct causes *sum, const struct causes *causes, double times);
/* The share of what is explained that is true sharing; 0 if nothing is. */
double causes_true_share(const struct causes *causes);
enum verdict causes_verdict(const struct causes *causes);
