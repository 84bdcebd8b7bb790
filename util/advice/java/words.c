/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Advice in Java's terms. */
#include "util/advice/language.h"

#define CONTENDED "@jdk.internal.vm.annotation.Contended"
#define CONTENDED_FLAGS \
	"compile with --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED, and run with -XX:-RestrictContended"

static bool has_role(struct runtime_party party, enum runtime_role role)
{
	return party.member && party.member->role == role;
}

static bool is_editable(struct runtime_party party)
{
	return party.member && !party.member->is_library;
}

/* The JVM moves a small field into any gap of a superclass, and only bytes leave no gap. */
static char *spell_padding(u32 line_size)
{
	return g_strdup_printf("%u unused byte fields", line_size);
}

static char *part_fields(struct runtime_party field, struct runtime_party other, u32 line_size)
{
	g_autofree char *padding = spell_padding(line_size);

	if (field.object == other.object && is_editable(other) && field.member != other.member)
		return g_strdup_printf(
			"Annotate %s with " CONTENDED ", " CONTENDED_FLAGS
			". Without those flags, pad by inheritance: move %s to a superclass, and put a class of %s between the two.",
			field.name, field.name, padding);
	return g_strdup_printf(
		"Annotate %s with " CONTENDED ", " CONTENDED_FLAGS
		". Without those flags, pad by inheritance: give its class a superclass and a subclass of %s each, and create the subclass.",
		field.name, padding);
}

static char *part_elements(struct runtime_party element, u32 line_size)
{
	u32 step = MAX(line_size / element.member->size, 1);

	return g_strdup_printf(
		"Keep the threads' elements of the %s a line apart: use index %u * (i + 1) in place of i, and leave %u elements unused at the end. The first line holds the length, which each access reads.",
		element.holder, step, step);
}

static char *advise_parting(struct runtime_party culprit, struct runtime_party neighbour,
			    u32 line_size)
{
	struct runtime_party own =
		is_editable(culprit) || !is_editable(neighbour) ? culprit : neighbour;
	struct runtime_party other = own.name == culprit.name ? neighbour : culprit;
	g_autofree char *padding = spell_padding(line_size);

	if (has_role(own, RUNTIME_ELEMENT))
		return part_elements(own, line_size);
	if (has_role(own, RUNTIME_STATIC) && is_editable(own))
		return g_strdup_printf(
			"Move %s into an object of its own, whose class has a superclass and a subclass of %s each. @Contended does nothing for a static field.",
			own.name, padding);
	if (is_editable(own))
		return part_fields(own, other, line_size);
	if (has_role(own, RUNTIME_ATOMIC))
		return g_strdup_printf(
			"Create each %s as a subclass with %s. For a counter that is seldom read, a LongAdder pads itself.",
			own.holder, padding);
	if (own.member)
		return g_strdup_printf(
			"The layout of %s is not yours to change. Let each thread allocate its own, with a byte[%u] that stays reachable before and after; a collection may still bring them together.",
			own.holder, line_size);
	return NULL;
}

const struct language_advice java_advice = {
	.remedies = {
		.pad_type = "annotate the class with @Contended",
		.pad_value = "use @Contended with -XX:-RestrictContended, or pad by inheritance",
		.align_block = "allocate a line more than is needed",
		.own_copy = "a LongAdder does that",
		.borrow = "pass a plain reference",
		.wait = "park them with LockSupport",
		.own_list = "in a ThreadLocal",
		.own_generator = "ThreadLocalRandom.current() in place of a shared Random or seed",
		.allocate = "raise -XX:TLABSize",
	},
	.advise_parting = advise_parting,
	.own_data_advice = {
		[RUNTIME_COLLECTOR] = "Each store of a reference marks a byte in the collector's card table, and objects that lie close share a line of it. Run with -XX:+UseCondCardMark, or store references less often.",
		[RUNTIME_PROFILE] = "These are the compiler's counters, which only code that is still warming up writes. Record a longer run, or attach later.",
		[RUNTIME_TYPE_CACHE] = "The JVM writes this whenever objects of the class are checked against another interface than the last. Check against one interface, or use JDK 23 or later.",
	},
};
