/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a value goes, and which of those places care for the layout behind it. */
#include "util/advice/c/trail.h"

#include "util/advice/edit/members.h"

#define MEASURES "sizeof alignof _Alignof __alignof__"
/* Unlike those that end in _n, these take a struct. */
#define WHOLE_ATOMICS "__atomic_load __atomic_store __atomic_exchange __atomic_compare_exchange"
/* libstdc++ 12 takes their scratch space from plain `new`, even in C++17. */
#define BUFFERED_ALGORITHMS "stable_sort stable_partition inplace_merge"

/* These see an object as bytes that someone else reads. */
static const char *const transfers[] = {
	"read",	      "write",	"pread*", "pwrite*", "readv",	 "writev",    "fread*",
	"fwrite*",    "send",	"sendto", "sendmsg", "recv",	 "recvfrom",  "recvmsg",
	"mq_*",	      "msgsnd", "msgrcv", "ioctl",   "*sockopt", "lseek*",    "fseek*",
	"ftruncate*", "shmget", "mmap*",  "memcmp",  "bit_cast", "as_*bytes", NULL,
};

/* These work on as many bytes as they are told. */
static const char *const sized_functions[] = {
	"memset",	  "bzero",    "explicit_bzero", "memcpy", "memmove",
	"__builtin_mem*", "realloc*", "posix_memalign", "munmap", "madvise",
	"mlock",	  "qsort*",   "bsearch",	NULL,
};

/* These take one object, or only look at its address. */
static const char *const plain_functions[] = {
	"if",
	"while",
	"for",
	"switch",
	"assert",
	"free",
	"printf",
	"fprintf",
	"__builtin_expect",
	"__builtin_prefetch",
	"atomic_*",
	"__atomic_*",
	"__c11_atomic_*",
	"__sync_*",
	"pthread_mutex_*",
	"pthread_spin_*",
	"pthread_rwlock_*",
	"pthread_cond_*",
	"sem_*",
	"mtx_*",
	"omp_*_lock",
	NULL,
};

bool token_matches(const struct token *name, const char *const *patterns)
{
	g_autofree char *word = tokens_text(name, name);

	return matches_any(patterns, word);
}

bool gives_contents(const struct token *name)
{
	return token_is(
		name,
		"data get release begin end cbegin cend front back at load first second value");
}

bool is_allocator(const struct token *name)
{
	return token_matches(name, LIST("*alloc*", "*Alloc*", "*memalign", "new"));
}

static bool has_word(struct expression range, const char *words)
{
	for (const struct token *token = range.first; token <= range.last; token++)
		if (token_is(token, words))
			return true;
	return false;
}

static bool is_method(const struct token *callee)
{
	return token_is(c_before(callee), ". ->");
}

/* Sizes */

/* Whether @expression compares, outside its brackets. */
static bool compares(struct expression expression)
{
	for (const struct token *token = expression.first; token <= expression.last;
	     token = token_after(token)) {
		if (token_matches(token, LIST("*_cast")) && c_template_close(token + 1))
			token = c_template_close(token + 1);
		else if (token_is(token, "== != < > <= >="))
			return true;
	}
	return false;
}

/* As in `sizeof(all) / sizeof(all[0])`, which stays the same. */
static bool counts_elements(struct expression size)
{
	const struct token *token = c_before(size.first);

	if (token_is(c_after(size.last), "/"))
		return token_is(c_after(c_after(size.last)), "sizeof");
	if (!token_is(token, "/"))
		return false;
	token = c_before(token);
	return token_is(c_before(token->partner ?: token), "sizeof");
}

/* As in `char rest[64 - sizeof(struct stats)]`. What is left of a last line is never negative. */
static bool is_taken_from_a_constant(const struct reliance *reliance, struct expression size)
{
	const struct token *sign = c_before(size.first), *room = c_before(sign);

	return token_is(sign, "- /") && !token_is(c_after(size.last), "%") &&
	       (room->kind == TOKEN_LITERAL || token_is(sign->parent, "[") ||
		(c_is_name(room) && (trail_macro(reliance, room) || names_line_size(room))));
}

void check_size_fits(struct reliance *reliance, const struct token *last_of_type)
{
	const struct token *word =
		token_is(last_of_type, "int const") ? last_of_type - 1 : last_of_type;

	if (token_is(word, "char short") ||
	    token_matches(word, LIST("*int8*", "*int16*", "*u8", "*u16", "*s8", "*s16", "*byte")))
		trail_refuse(reliance, word, "keeps the size of %s in a type that it may outgrow");
}

static void pass_size(struct reliance *reliance, const struct usage *usage, enum cargo cargo)
{
	const struct token *callee = usage->subject;
	bool maps_memory =
		token_is(callee, "mmap") && has_word(usage->whole, "MAP_ANONYMOUS MAP_ANON");
	bool is_own = cargo == CARGO_SIZE;

	if (token_matches(callee, transfers) && !maps_memory)
		trail_refuse(reliance, callee,
			     "ties the size of %s to a file, a mapping or a message");
	else if (is_own && token_matches(callee, LIST("*assert*", "*Assert*", "*ASSERT*", "*BUG*")))
		trail_refuse(reliance, callee, "asserts the layout of %s");
	else if (is_allocator(callee) && reliance->effect.raises_alignment)
		trail_refuse(reliance, callee,
			     "allocates %s, perhaps without its alignment; pad it instead");
	else if (!trail_follow_parameter(reliance, callee, usage->index, cargo, false) && is_own &&
		 !maps_memory && !is_allocator(callee) && !token_matches(callee, sized_functions) &&
		 !token_is(callee, MEASURES " alignas _Alignas aligned"))
		trail_refuse(reliance, callee, "hands on the size of %s, which would change");
}

static void follow_size(struct reliance *reliance, struct expression size, enum cargo cargo)
{
	struct usage usage;

	if (counts_elements(size))
		return;
	do {
		if (cargo == CARGO_SIZE && is_taken_from_a_constant(reliance, size))
			trail_refuse(reliance, size.first, "fits %s into a room of a fixed size");
		size = c_operand_around(size);
		if (cargo == CARGO_SIZE && compares(size)) {
			trail_refuse(reliance, size.first, "asserts or tests the layout of %s");
			return;
		}
		/* A pointer that was computed with it, as by container_of(), is no size. */
		if (size.first->partner && c_ends_cast(size.first->partner) &&
		    token_is(size.first->partner - 1, "*"))
			return;
	} while (c_take_brackets(&size));
	usage = c_usage_of(size);
	if (token_is(size.first, "(") && size.first->partner && c_ends_cast(size.first->partner))
		check_size_fits(reliance, size.first->partner - 1);
	if (usage.kind == USAGE_ARGUMENT)
		pass_size(reliance, &usage, cargo);
	else if (usage.kind == USAGE_CAST)
		follow_size(reliance, usage.whole, cargo);
	else if (usage.kind == USAGE_STORED ||
		 (usage.kind == USAGE_RETURNED && cargo == CARGO_SIZE))
		trail_follow(reliance, usage.subject, cargo);
	else if (usage.kind == USAGE_LISTED && cargo == CARGO_SIZE)
		trail_refuse(reliance, size.first, "hands on the size of %s, which would change");
}

/* Objects and pointers */

/* Where the trail is lost. To reach one member from another is undefined, so that needs proof. */
static void lose(struct reliance *reliance, const struct token *token, enum cargo cargo)
{
	if (cargo == CARGO_ELEMENT_POINTER)
		trail_refuse(reliance, token,
			     "keeps a pointer into %s, which may serve to reach other elements");
	else if (cargo != CARGO_MEMBER_POINTER)
		trail_refuse(reliance, token, "hands %s to code that may rely on its layout");
	else if (token_matches(token, LIST("*_n", "span", "_mm*", "vld1*", "vst1*")) ||
		 (c_is_declarator(token) &&
		  has_word((struct expression){ c_statement_start(token), token }, "span")))
		trail_refuse(reliance, token, "steps from one part of %s to the next");
}

/* A name that has the struct's type is followed as that anyway. */
static enum cargo when_stored(enum cargo cargo)
{
	return cargo == CARGO_OBJECT ? CARGO_BYTES : cargo;
}

/* As with pthread_create() and std::thread: the function before it gets the argument. */
static bool pass_to_callback(struct reliance *reliance, const struct usage *usage, enum cargo cargo)
{
	for (int i = usage->index - 1; i >= 0; i--) {
		const struct token *last = c_argument(usage->call, i + 1) - 2;

		if (c_is_name(last) && !trail_macro(reliance, last) &&
		    trail_follow_parameter(reliance, last, usage->index - i - 1, when_stored(cargo),
					   false))
			return true;
	}
	return false;
}

static void pass_whole(struct reliance *reliance, const struct usage *usage)
{
	const struct token *callee = usage->subject;
	const struct token *other = c_argument(usage->call, !usage->index);
	const struct token *comparer = usage->call->partner - 1;

	trail_doubt(reliance, (struct doubt_to_settle){ usage->call, .needs_size = true });
	if (token_matches(callee, LIST("*memcpy", "*memmove")) && other)
		trail_doubt(reliance, (struct doubt_to_settle){ .token = other });
	for (int i = 0; i < 2 && token_is(callee, "qsort bsearch") && c_is_name(comparer); i++)
		trail_follow_parameter(reliance, comparer, i, CARGO_BYTES, false);
}

/* C++ converts to no other pointer than void * by itself, and its library keeps the type. */
static bool keeps_type(const struct reliance *reliance, const struct usage *usage)
{
	return reliance->is_cxx &&
	       (is_method(usage->subject) || token_is(usage->whole.first, "std") ||
		c_is_declarator(usage->subject) ||
		trail_has(reliance, usage->subject, CARGO_OBJECT) ||
		trail_has(reliance, usage->subject, CARGO_TYPE));
}

static bool is_own_member(const struct reliance *reliance, const struct token *name)
{
	const struct type *type = reliance->effect.type;

	for (size_t i = 0; i < type->nr_members; i++)
		if (token_is(name, type->members[i].name))
			return type->members[i].type->kind != TYPE_ARRAY;
	return false;
}

/* Whether the call is told the size of one member or one number, and no count but 1. */
static bool takes_one_member(const struct reliance *reliance, const struct usage *usage)
{
	const struct token *size = token_find(usage->call + 1, "sizeof");
	const struct token *last = token_find(size, ",") - 1;

	if (!token_is(size, "sizeof") || has_word(usage->whole, "* + - offsetof"))
		return false;
	if (token_matches(usage->subject, LIST("fread*", "fwrite*")) &&
	    !token_is(c_argument(usage->call, 1), "1") &&
	    !token_is(c_argument(usage->call, 2), "1"))
		return false;
	last -= token_is(last, ")");
	return is_own_member(reliance, last) ||
	       token_is(last, "char short int long float double") ||
	       token_matches(last, LIST("*int*_t", "size_t"));
}

/* As in `std::fill(&first, &last, 0)`. */
static bool takes_range_of_members(const struct reliance *reliance, const struct usage *usage)
{
	const struct token *next = c_argument(usage->call, usage->index + 1);

	return token_is(usage->whole.first, "std") && token_is(next, "&") &&
	       is_own_member(reliance, token_find(next, ",") - 1);
}

static void pass_bytes(struct reliance *reliance, const struct usage *usage, enum cargo cargo)
{
	if (cargo == CARGO_ELEMENT_POINTER)
		lose(reliance, usage->subject, cargo);
	else if (cargo == CARGO_MEMBER_POINTER) {
		if (!takes_one_member(reliance, usage))
			trail_refuse(reliance, usage->subject,
				     "may take several members of %s as one stretch of bytes");
	} else if (token_matches(usage->subject, transfers))
		trail_refuse(reliance, usage->subject,
			     "reads or writes the bytes of %s, so its layout is a format");
	else
		pass_whole(reliance, usage);
}

static void pass_pointer(struct reliance *reliance, const struct usage *usage, enum cargo cargo)
{
	const struct token *callee = usage->subject;

	if (token_is(callee, MEASURES)) {
		if (cargo == CARGO_OBJECT) {
			g_hash_table_add(reliance->marked[CARGO_SIZE], (void *)callee);
			follow_size(reliance, usage->whole, CARGO_SIZE);
		}
	} else if (token_is(callee, "typeof __typeof__ __typeof decltype")) {
		if (cargo == CARGO_OBJECT)
			trail_mark(reliance, callee, CARGO_TYPE);
	} else if ((token_is(callee, "move forward ref cref addressof launder") ||
		    (cargo == CARGO_OBJECT && token_is(callee, "span"))) &&
		   token_is(usage->whole.first, "std")) {
		follow_value(reliance, usage->whole, cargo);
	} else if (cargo == CARGO_OBJECT && token_is(callee, WHOLE_ATOMICS)) {
		trail_refuse(reliance, callee, ATOMIC_REFUSAL);
	} else if (cargo == CARGO_OBJECT && token_is(callee, BUFFERED_ALGORITHMS) &&
		   reliance->effect.raises_alignment) {
		trail_refuse(reliance, callee,
			     "copies %s to a buffer that may lack its alignment; pad it instead");
	} else if (!is_method(callee) &&
		   (token_matches(callee, transfers) || token_matches(callee, sized_functions))) {
		pass_bytes(reliance, usage, cargo);
	} else if (!trail_follow_parameter(reliance, callee, usage->index, cargo, true) &&
		   !token_matches(callee, plain_functions) &&
		   !pass_to_callback(reliance, usage, cargo) &&
		   !trail_follow_parameter(reliance, callee, usage->index, when_stored(cargo),
					   false) &&
		   !(cargo == CARGO_OBJECT && keeps_type(reliance, usage))) {
		if (cargo == CARGO_MEMBER_POINTER && takes_range_of_members(reliance, usage))
			trail_refuse(reliance, callee, "steps from one part of %s to the next");
		lose(reliance, callee, cargo);
	}
}

static bool is_declared(const struct reliance *reliance, const struct token *name)
{
	g_autoptr(GPtrArray) mentions = trail_mentions(reliance, name);

	for (guint i = 0; i < mentions->len; i++)
		if (c_is_declarator(mentions->pdata[i]) || c_defines_macro(mentions->pdata[i]))
			return true;
	return false;
}

static void store(struct reliance *reliance, const struct token *name, enum cargo cargo)
{
	if (trail_has(reliance, name, CARGO_OBJECT) && when_stored(cargo) == CARGO_BYTES)
		return;
	if (!is_declared(reliance, name))
		lose(reliance, name, cargo);
	else
		trail_follow(reliance, name, c_defines_macro(name) ? cargo : when_stored(cargo));
}

/* What the object is after the cast whose type follows @open; NR_CARGOS for another type. */
static enum cargo after_cast(const struct reliance *reliance, const struct token *open)
{
	struct expression type = { open, open->partner ?: c_template_close(open) ?: open };

	for (const struct token *token = type.first; token < type.last; token++)
		if (trail_has(reliance, token, CARGO_TYPE))
			return CARGO_OBJECT;
	return has_word(type, "void uintptr_t intptr_t size_t") ? CARGO_BYTES : NR_CARGOS;
}

/* From C++20 on, `all.emplace_back(1, 2)` lists members as braces do. */
static bool emplaces_members(const struct reliance *reliance, const struct token *name)
{
	const struct token *open = name + 1, *last = NULL;

	if (!reliance->is_contained || !token_matches(name, LIST("*emplace*")) ||
	    !token_is(open, "("))
		return false;
	for (int i = 1; c_argument(open, i); i++)
		last = c_argument(open, i);
	return last && !trail_has(reliance, last, CARGO_TYPE) &&
	       !trail_has(reliance, c_before(open->partner), CARGO_OBJECT);
}

/* False unless *@value, which takes in the member, still is what it was. */
static bool select_member(struct reliance *reliance, const struct token *name,
			  struct expression *value)
{
	value->last = c_expression_of(name).last;
	if (reliance->effect.adds_members && emplaces_members(reliance, name))
		trail_refuse(reliance, name, ORDER_REFUSAL);
	if (is_own_member(reliance, name))
		follow_value(reliance, *value, CARGO_MEMBER);
	else if (reliance->is_cxx && gives_contents(name) && !is_declared(reliance, name))
		return true;
	doubt_braces_among(reliance, name + 1);
	return false;
}

/* Whether a step leaves a pointer, unlike `p += 1` and `p - base`. */
static bool step_goes_on(const struct reliance *reliance, const struct usage *usage,
			 struct expression value)
{
	const struct token *sign = usage->subject, *other = c_after(sign);

	other = token_is(other, "&") ? c_after(other) : other;
	return !token_is(sign, "+= -=") &&
	       !(token_is(sign, "-") &&
		 (sign < value.first || trail_has(reliance, other, CARGO_OBJECT)));
}

/* Braces do not name the member that gets a value, so any `void *` among them may be the one. */
static void follow_untyped_slots(struct reliance *reliance, const struct token *listed)
{
	g_autoptr(GPtrArray) types = sources_find(reliance->files, "void");
	const struct token *list = listed->parent;

	while (token_is(c_before(list), "{ ,") && list->parent)
		list = list->parent;
	for (guint i = 0; i < types->len; i++) {
		const struct token *star = c_after(types->pdata[i]), *name = c_after(star);

		name = token_is(name, "const") ? c_after(name) : name;
		if (token_is(star, "*") && c_is_name(name) && !token_is(c_after(name), "(") &&
		    (c_is_in_record(name) || token_find(name, "{ ;") == list))
			trail_follow(reliance, name, CARGO_BYTES);
	}
}

/* Moves *@value on by one use, or ends its trail and returns false. */
static bool advance_pointer(struct reliance *reliance, struct expression *value, enum cargo *cargo)
{
	struct usage usage = c_usage_of(*value);
	bool is_typed = *cargo == CARGO_OBJECT, is_whole = is_typed || *cargo == CARGO_BYTES;
	struct expression before = *value;

	*value = usage.whole;
	switch (usage.kind) {
	case USAGE_SELECTED:
		/* C turns void * into any pointer without a cast. */
		if (*cargo == CARGO_BYTES && !reliance->is_cxx)
			trail_refuse(reliance, before.first,
				     "views %s as another type, and so relies on its layout");
		return is_typed && select_member(reliance, usage.subject, value);
	case USAGE_TARGET:
		return is_typed;
	case USAGE_ADDRESS:
		return true;
	case USAGE_STEPPED:
		if (!is_typed && !token_is(c_after(usage.subject), "offsetof __builtin_offsetof"))
			trail_refuse(reliance, usage.subject,
				     is_whole ? "computes an address within %s"
					      : "steps from one part of %s to the next");
		return is_typed && step_goes_on(reliance, &usage, before);
	case USAGE_CAST:
		if (is_whole)
			*cargo = after_cast(reliance, usage.subject);
		else
			parts_doubt_type(reliance, usage.subject->partner ?: c_template_close(usage.subject) ?: usage.subject);
		if (*cargo == NR_CARGOS)
			trail_refuse(reliance, usage.subject,
				     "views %s as another type, and so relies on its layout");
		return *cargo != NR_CARGOS;
	case USAGE_ARGUMENT:
		pass_pointer(reliance, &usage, *cargo);
		break;
	case USAGE_STORED:
	case USAGE_RETURNED:
		store(reliance, usage.subject, *cargo);
		break;
	case USAGE_ASSIGNED:
		if (is_typed)
			trail_doubt(reliance, (struct doubt_to_settle){ .token = usage.subject });
		break;
	case USAGE_LISTED:
		if (is_whole)
			follow_untyped_slots(reliance, before.first);
		else
			lose(reliance, before.first, *cargo);
		break;
	case USAGE_YIELDED:
		if (!is_typed || !reliance->is_cxx)
			lose(reliance, before.first, *cargo);
		break;
	case USAGE_UNKNOWN:
		lose(reliance, before.first, *cargo);
		break;
	case USAGE_TESTED:
		break;
	}
	return false;
}

/* An element or a member is free to move, unless its address is taken, by any name. */
static void follow_part(struct reliance *reliance, struct expression part, enum cargo cargo)
{
	enum cargo pointer = cargo == CARGO_ELEMENT ? CARGO_ELEMENT_POINTER : CARGO_MEMBER_POINTER;
	struct usage usage = c_usage_of(part);

	if (usage.kind == USAGE_ADDRESS ||
	    (usage.kind == USAGE_ARGUMENT && token_is(usage.subject, "addressof"))) {
		if (cargo == CARGO_MEMBER)
			parts_add_member(reliance, part.last);
		follow_value(reliance, usage.whole, pointer);
	} else if (usage.kind == USAGE_ARGUMENT && usage.call) {
		trail_follow_parameter(reliance, usage.subject, usage.index, cargo,
				       !reliance->is_cxx);
	} else if ((usage.kind == USAGE_RETURNED && c_defines_macro(usage.subject)) ||
		   (usage.kind == USAGE_STORED && token_is(c_before(usage.subject), "&"))) {
		trail_follow(reliance, usage.subject, cargo);
	}
}

void follow_value(struct reliance *reliance, struct expression value, enum cargo cargo)
{
	if (cargo == CARGO_SIZE || cargo == CARGO_PASSED_SIZE)
		follow_size(reliance, value, cargo);
	else if (cargo == CARGO_ELEMENT || cargo == CARGO_MEMBER)
		follow_part(reliance, value, cargo);
	else
		while (advance_pointer(reliance, &value, &cargo))
			;
}
