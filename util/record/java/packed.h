/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers in HotSpot's compressed streams, in the coding that Pack200 calls UNSIGNED5. */
#pragma once

#include "util/perfdata/cursor.h"
#include "util/record/java/jvm.h"

/* Up to five digits in base 64, the lowest first. A byte of 192 or more has another after it. */
static inline u32 jvm_unpack(const struct jvm *jvm, struct cursor *cursor)
{
	/* Since JDK 20 no byte is 0, and each stands for one less. */
	u32 bias = jvm->version >= 20, value = 0;

	for (unsigned int shift = 0; shift <= 24; shift += 6) {
		u32 byte = cursor_u8(cursor);

		cursor->overrun |= byte < bias;
		value += (byte - bias) << shift;
		if (byte < 192)
			break;
	}
	return value;
}

/* The sign is in the lowest bit. The result is in two's complement, to be added. */
static inline u32 jvm_unpack_signed(const struct jvm *jvm, struct cursor *cursor)
{
	u32 value = jvm_unpack(jvm, cursor);

	return value & 1 ? ~(value >> 1) : value >> 1;
}
