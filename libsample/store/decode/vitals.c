/* Decodes vital signs. */
#include "libsample/store/decode/decoder.h"
#include "libsample/store/format/chunk.h"

static bool take_subjects(Decoder *decoder, Cursors *in)
{
	uint32_t count;
	if (!decoder_open_segment(in, decoder->subjects, &(VitalSubject){ 0 }, MAX_READINGS, &count,
				  NULL))
		return false;
	for (; count; count--) {
		VitalSubject subject = { .is_defined = true };
		subject.cgroup = take_string(in, READING_SUBJECTS, MAX_TEXT_LENGTH);
		subject.host_name = take_string(in, READING_SUBJECTS, MAX_TEXT_LENGTH);
		if (cursors_failed(in))
			return false;
		g_array_append_val(decoder->subjects, subject);
	}
	return true;
}

static void take_values(Cursors *in, VitalReading *reading)
{
	reading->known = take_number(in, READING_KNOWN) % (1U << VITAL_COUNT);
	for (Vital vital = 0; vital < VITAL_COUNT; vital++)
		if (reading->known & 1U << vital)
			reading->values[vital] =
				take_number(in, READING_VALUES + vital) * vital_grain(vital);
}

bool decode_vitals(Decoder *decoder, Cursors *in)
{
	if (!take_subjects(decoder, in))
		return false;
	uint64_t id = 0, end = 0;
	for (uint64_t count = take_number(in, HEADS); count; count--) {
		id += take_signed(in, READING_IDS);
		end += take_signed(in, READING_ENDS);
		uint64_t length = take_number(in, READING_LENGTHS);
		VitalSubject subject = g_array_index(decoder->subjects, VitalSubject,
						     known_id(decoder->subjects, id));
		VitalReading reading = { .cgroup = subject.cgroup, .host_name = subject.host_name };
		take_values(in, &reading);
		if (cursors_failed(in) || end > MAX_MOMENT / VITAL_TICK || !length ||
		    length > end || decoder->readings->len == MAX_READINGS)
			return false;
		reading.when = (TimeRange){ (int64_t)(end - length) * VITAL_TICK,
					    (int64_t)end * VITAL_TICK };
		if (subject.is_defined && span_overlaps(reading.when, decoder->range))
			g_array_append_val(decoder->readings, reading);
	}
	return !cursors_failed(in);
}
