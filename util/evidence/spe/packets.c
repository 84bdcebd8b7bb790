/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/spe/packets.h"

#define ADDRESS_BITS (BIT(56) - 1)

enum address_index {
	ADDRESS_OF_INSTRUCTION = 0,
	ADDRESS_OF_DATA = 2,
	ADDRESS_PHYSICAL = 3,
};

enum operation_class {
	CLASS_OTHER = 0,
	CLASS_LOAD_STORE = 1,
};

enum packet_kind {
	PACKET_BAD,
	PACKET_PADDING,
	PACKET_END,
	PACKET_TIMESTAMP,
	PACKET_EVENTS,
	PACKET_SOURCE,
	PACKET_CONTEXT,
	PACKET_OPERATION,
	PACKET_ADDRESS,
	PACKET_COUNTER,
	PACKET_EXTENDED, /* a second header byte follows */
};

struct packet {
	enum packet_kind kind;
	unsigned int index;
	u64 payload;
};

static enum packet_kind kind_of(u8 header)
{
	switch (header) {
	case 0x00:
		return PACKET_PADDING;
	case 0x01:
		return PACKET_END;
	case 0x20 ... 0x23:
		return PACKET_EXTENDED;
	case 0x42:
	case 0x52:
	case 0x62:
	case 0x72:
		return PACKET_EVENTS;
	case 0x43:
	case 0x53:
	case 0x63:
	case 0x73:
		return PACKET_SOURCE;
	case 0x48 ... 0x4a:
		return PACKET_OPERATION;
	case 0x64 ... 0x67:
		return PACKET_CONTEXT;
	case 0x71:
		return PACKET_TIMESTAMP;
	case 0x98 ... 0x9f:
		return PACKET_COUNTER;
	case 0xb0 ... 0xb7:
		return PACKET_ADDRESS;
	default:
		return PACKET_BAD;
	}
}

/* Two bits of the header give the payload's size. */
static u64 take_payload(struct cursor *packets, u8 header)
{
	switch (header >> 4 & 3) {
	case 0:
		return cursor_u8(packets);
	case 1:
		return cursor_u16(packets);
	case 2:
		return cursor_u32(packets);
	default:
		return cursor_u64(packets);
	}
}

/* Early versions of the extension pad to a power of two with one packet. */
static void skip_to_alignment(struct spe_decoder *decoder, u8 header)
{
	size_t alignment = (size_t)2 << (header & 3);
	size_t position = decoder->size - decoder->packets.left;

	cursor_take(&decoder->packets, -position & (alignment - 1));
}

static struct packet take_packet(struct spe_decoder *decoder)
{
	u8 header = cursor_u8(&decoder->packets);
	struct packet packet = { kind_of(header), .index = header & 7 };

	if (packet.kind == PACKET_EXTENDED) {
		u8 first = header;

		header = cursor_u8(&decoder->packets);
		packet = (struct packet){ kind_of(header),
					  .index = (first & 3) << 3 | (header & 7) };
		if (packet.kind == PACKET_PADDING)
			skip_to_alignment(decoder, first);
		else if (packet.kind != PACKET_ADDRESS && packet.kind != PACKET_COUNTER)
			packet.kind = PACKET_BAD;
	}
	if (packet.kind > PACKET_END)
		packet.payload = take_payload(&decoder->packets, header);
	return packet;
}

/* The top byte of an address packet holds a tag or the exception level, not address bits. */
static void set_address(struct spe_record *record, unsigned int index, u64 payload)
{
	u64 address = payload & ADDRESS_BITS;
	unsigned int level = payload >> 61 & 3;
	bool non_secure = payload & BIT(63);

	if (index == ADDRESS_OF_INSTRUCTION)
		record->ip = non_secure && (level == 1 || level == 2) ? address | ~ADDRESS_BITS
								      : address;
	else if (index == ADDRESS_OF_DATA)
		record->address = address >> 52 == 0xf ? address | ~ADDRESS_BITS : address;
	else if (index == ADDRESS_PHYSICAL)
		record->physical = address;
}

static enum spe_operation operation_of(unsigned int class, u64 subclass)
{
	bool is_scalable = (subclass & 0x09) == 0x08; /* SVE or SME */
	bool is_neon = (subclass & 0xfc) == 0x04;

	if (class == CLASS_LOAD_STORE)
		return subclass & 1 ? SPE_STORE : SPE_LOAD;
	return class == CLASS_OTHER && (is_scalable || is_neon) ? SPE_VECTOR : SPE_OTHER;
}

struct spe_decoder spe_decoder_over(const u8 *packets, size_t size)
{
	/* Packets are little-endian on any machine. */
	return (struct spe_decoder){ cursor_over(packets, size, G_BYTE_ORDER == G_BIG_ENDIAN),
				     .size = size };
}

bool spe_next_record(struct spe_decoder *decoder, struct spe_record *record)
{
	size_t nr_bytes = 0;

	*record = (struct spe_record){ 0 };
	while (decoder->packets.left) {
		size_t before = decoder->packets.left;
		struct packet packet = take_packet(decoder);
		size_t size = before - decoder->packets.left;

		decoder->nr_bad_bytes += packet.kind == PACKET_BAD ? size : 0;
		nr_bytes += packet.kind > PACKET_PADDING ? size : 0;
		if (decoder->packets.overrun)
			break;
		switch (packet.kind) {
		case PACKET_END:
		case PACKET_TIMESTAMP:
			record->timestamp = packet.payload;
			return true;
		case PACKET_EVENTS:
			record->events = packet.payload;
			break;
		case PACKET_SOURCE:
			record->source = packet.payload;
			break;
		case PACKET_CONTEXT:
			record->context = (u32)packet.payload;
			record->has_context = true;
			break;
		case PACKET_OPERATION:
			record->operation = operation_of(packet.index, packet.payload);
			break;
		case PACKET_ADDRESS:
			set_address(record, packet.index, packet.payload);
			break;
		case PACKET_COUNTER:
			if (!packet.index) /* the total latency */
				record->latency = (u32)packet.payload;
			break;
		default:
			break;
		}
	}
	decoder->nr_bad_bytes += nr_bytes;
	return false;
}
