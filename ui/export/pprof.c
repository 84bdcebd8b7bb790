/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings in pprof's format. */
#include "ui/export/documents.h"

#include <libdeflate.h>
#include <unistd.h>

#include "ui/export/pprof.pb-c.h"
#include "util/base/memory.h"
#include "util/base/numbering.h"

#define GZIP_LEVEL 6
/* Another file is not unpacked further than this to see whether it is a profile. */
#define MAX_EARLIER_SIZE (64 << 20)

/* The last two are there only if the recording has waits. */
enum value {
	VALUE_CONTENDED,
	VALUE_COST,
	VALUE_ASLEEP,  /* on a lock, at the call that waited */
	VALUE_HOLDING, /* the same time, at the call that had the lock */
	NR_VALUES
};

struct builder {
	GPtrArray *owned;
	GPtrArray *texts, *functions, *locations, *samples;
	GHashTable *text_numbers;
	struct table function_numbers, location_numbers;
	size_t nr_values;
};

static void *keep(struct builder *builder, const void *data, size_t size)
{
	void *copy = g_memdup2(data, size);

	g_ptr_array_add(builder->owned, copy);
	return copy;
}

#define KEEP(builder, object) keep(builder, &(object), sizeof(object))

static s64 text_number(struct builder *builder, const char *text)
{
	void *number = NULL;

	if (!g_hash_table_lookup_extended(builder->text_numbers, text, NULL, &number)) {
		number = GUINT_TO_POINTER(builder->texts->len);
		g_hash_table_insert(builder->text_numbers, (char *)text, number);
		g_ptr_array_add(builder->texts, (char *)text);
	}
	return GPOINTER_TO_UINT(number);
}

/* Ids start at 1. */
static u64 function_id(struct builder *builder, const struct finding_frame *frame)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.name = text_number(builder, frame->function);
	function.path = text_number(builder, frame->path ?: "");
	function.id = 1 + number_of(&builder->function_numbers, function.name, function.path);
	if (function.id > builder->functions->len)
		g_ptr_array_add(builder->functions, KEEP(builder, function));
	return function.id;
}

/* It has no address, so that profiles of other processes and builds add up. */
static u64 location_id(struct builder *builder, const struct finding_frame *frame)
{
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT, *kept;

	line.function_id = function_id(builder, frame);
	line.number = (s64)frame->line;
	location.id = 1 + number_of(&builder->location_numbers, line.function_id, frame->line);
	if (location.id <= builder->locations->len)
		return location.id;
	kept = KEEP(builder, line);
	location.n_lines = 1;
	location.lines = keep(builder, &kept, sizeof(void *));
	g_ptr_array_add(builder->locations, KEEP(builder, location));
	return location.id;
}

static Pprof__Label *label_of(struct builder *builder, const char *key, const char *text)
{
	Pprof__Label label = PPROF__LABEL__INIT;

	label.key = text_number(builder, key);
	label.text = text_number(builder, text);
	return KEEP(builder, label);
}

static Pprof__Measure *measure_of(struct builder *builder, const char *name, const char *unit)
{
	Pprof__Measure measure = PPROF__MEASURE__INIT;

	measure.name = text_number(builder, name);
	measure.unit = text_number(builder, unit);
	return KEEP(builder, measure);
}

static void add_sample(struct builder *builder, const struct finding *finding,
		       const struct finding_chain *chain, const s64 values[NR_VALUES])
{
	Pprof__Label *labels[] = { label_of(builder, "field", chain->field),
				   label_of(builder, "verdict", verdict_words[finding->verdict]) };
	g_autofree u64 *ids = g_new(u64, chain->nr_frames);
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	for (size_t i = 0; i < chain->nr_frames; i++)
		ids[i] = location_id(builder, &chain->frames[i]);
	sample.n_location_ids = chain->nr_frames;
	sample.location_ids = keep(builder, ids, chain->nr_frames * sizeof(*ids));
	sample.n_values = builder->nr_values;
	sample.values = keep(builder, values, NR_VALUES * sizeof(*values));
	sample.n_labels = G_N_ELEMENTS(labels);
	sample.labels = KEEP(builder, labels);
	g_ptr_array_add(builder->samples, KEEP(builder, sample));
}

static s64 clamped(double value)
{
	return (s64)MIN(value, 1e18);
}

/* Of a site, whose source is "file.c:12". */
static struct finding_frame frame_of(struct builder *builder, const struct finding_wait_site *site)
{
	char *path = site->source ? keep(builder, site->source, strlen(site->source) + 1) : NULL;
	char *colon = path ? strrchr(path, ':') : NULL;

	if (colon)
		*colon = '\0';
	return (struct finding_frame){ site->function, path,
				       colon ? g_ascii_strtoull(colon + 1, NULL, 10) : 0 };
}

static void add_wait_sites(struct builder *builder, const struct finding *finding, enum value value,
			   const struct finding_wait_site *sites, size_t count)
{
	for (const struct finding_wait_site *site = sites; site < sites + count; site++) {
		const struct finding_frame frames[] = { { .function = site->doing },
							frame_of(builder, site) };
		const struct finding_chain chain = { frames + !site->doing, 1 + !!site->doing,
						     .field = finding->title };
		s64 values[NR_VALUES] = { 0 };

		values[value] = clamped(site->share * finding->wait->seconds * 1e9);
		add_sample(builder, finding, &chain, values);
	}
}

static void add_finding(struct builder *builder, const struct finding *finding, double period)
{
	const struct finding_wait *wait = finding->wait;

	for (size_t i = 0; i < finding->nr_chains; i++) {
		const struct finding_chain *chain = &finding->chains[i];

		add_sample(builder, finding, chain,
			   (s64[NR_VALUES]){ (s64)chain->contended,
					     clamped((double)chain->weight * period) });
	}
	if (!wait)
		return;
	add_wait_sites(builder, finding, VALUE_ASLEEP, wait->waiters, wait->nr_waiters);
	add_wait_sites(builder, finding, VALUE_HOLDING, wait->holders, wait->nr_holders);
}

static GString *pack(const Pprof__Profile *profile)
{
	struct libdeflate_compressor *compressor =
		allocated(libdeflate_alloc_compressor(GZIP_LEVEL));
	size_t size = pprof__profile__get_packed_size(profile);
	g_autofree u8 *plain = g_malloc(size);
	GString *packed = g_string_set_size(g_string_new(NULL),
					    libdeflate_gzip_compress_bound(compressor, size));

	pprof__profile__pack(profile, plain);
	g_string_truncate(packed, libdeflate_gzip_compress(compressor, plain, size, packed->str,
							   packed->len));
	libdeflate_free_compressor(compressor);
	return packed;
}

static GString *build(struct builder *builder, const struct findings *findings)
{
	const struct evidence_kind *evidence = evidence_kind(findings->evidence);
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	Pprof__Measure *measures[NR_VALUES];

	text_number(builder, ""); /* the format wants it first */
	measures[VALUE_CONTENDED] = measure_of(builder, "contended", "count");
	measures[VALUE_COST] = measure_of(builder, evidence->cost, evidence->cost_unit);
	builder->nr_values = findings->thread_time ? NR_VALUES : VALUE_ASLEEP;
	if (findings->thread_time) {
		measures[VALUE_ASLEEP] = measure_of(builder, "asleep", "nanoseconds");
		measures[VALUE_HOLDING] = measure_of(builder, "holding", "nanoseconds");
		profile.default_measure =
			measures[findings->contended ? VALUE_COST : VALUE_ASLEEP]->name;
	}
	for (size_t i = 0; i < findings->nr_findings; i++)
		add_finding(builder, &findings->findings[i], MAX(findings->period, 1));
	profile.n_measures = builder->nr_values;
	profile.measures = measures;
	profile.period_measure = measure_of(builder, evidence->period, evidence->period_unit);
	profile.period = (s64)findings->period;
	profile.duration_nanoseconds = clamped(findings->duration * 1e9);
	profile.n_samples = builder->samples->len;
	profile.samples = (Pprof__Sample **)builder->samples->pdata;
	profile.n_locations = builder->locations->len;
	profile.locations = (Pprof__Location **)builder->locations->pdata;
	profile.n_functions = builder->functions->len;
	profile.functions = (Pprof__Function **)builder->functions->pdata;
	profile.n_texts = builder->texts->len;
	profile.texts = (char **)builder->texts->pdata;
	return pack(&profile);
}

static bool is_profile(int fd)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
	struct libdeflate_decompressor *decompressor = allocated(libdeflate_alloc_decompressor());
	g_autofree u8 *plain = g_malloc(MAX_EARLIER_SIZE);
	Pprof__Profile *profile = NULL;
	bool has_texts;
	size_t size;

	if (file && g_mapped_file_get_length(file) &&
	    !libdeflate_gzip_decompress(decompressor, g_mapped_file_get_contents(file),
					g_mapped_file_get_length(file), plain, MAX_EARLIER_SIZE,
					&size))
		profile = pprof__profile__unpack(NULL, size, plain);
	has_texts = profile && profile->n_texts && profile->n_measures;
	pprof__profile__free_unpacked(profile, NULL);
	libdeflate_free_decompressor(decompressor);
	return has_texts;
}

const struct product pprof_profile = { "profile", "a profile for pprof", is_profile };

bool pprof_write(const char *path, const struct findings *findings, GError **error)
{
	g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free),
			     texts = g_ptr_array_new();
	g_autoptr(GPtrArray) functions = g_ptr_array_new(), locations = g_ptr_array_new(),
			     samples = g_ptr_array_new();
	g_autoptr(GHashTable) text_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	struct builder builder = { owned,     texts,   functions,
				   locations, samples, .text_numbers = text_numbers };
	g_autoptr(GString) packed = build(&builder, findings);

	table_clear(&builder.function_numbers);
	table_clear(&builder.location_numbers);
	return save_file(path, &pprof_profile, packed, error);
}
