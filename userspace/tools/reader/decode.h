/* SPDX-License-Identifier: GPL-2.0-only */
/* Decoding single records, pmcount's notes among them, from a file or a perf_event_open ring. */
#ifndef PMCOUNT_READER_DECODE_H
#define PMCOUNT_READER_DECODE_H

#include "perfdata/cursor.h"
#include "perfdata/note.h"

/* A pid, tid or cpu that the record does not give. */
#define PERFDATA_NONE UINT32_MAX

/* A record in this machine's byte order. What it lacks is 0. */
struct perfdata_record {
	uint32_t type;
	uint16_t misc, size;
	int event; /* the index of the event that @id names, or -1; set by the reader */
	uint32_t pid, tid, cpu; /* or PERFDATA_NONE */
	uint64_t time;
	uint64_t id, stream_id; /* they differ for an inherited event, whose @id is its parent's */
	uint64_t ip, period;	/* SAMPLE; the period is its own, or else the attr's */
	uint64_t cgroup;	/* SAMPLE with PERF_SAMPLE_CGROUP */
	uint64_t lost;		/* LOST and LOST_SAMPLES */
	uint32_t parent_tid;	/* FORK and EXIT */
	char comm[16];		/* COMM; terminated, but not yet printable */
	/* READ, and SAMPLE with PERF_SAMPLE_READ. perfdata_record_value() decodes @values. */
	uint32_t nr_values;
	uint64_t read_format, time_enabled, time_running;
	struct cursor values;
	struct cursor raw;  /* SAMPLE with PERF_SAMPLE_RAW */
	struct cursor body; /* all between the header and the sample_id */
};

/* One event's cumulative count. @id and @lost are 0 unless the read_format has them. */
struct perfdata_value {
	uint64_t value, id, lost;
};

struct perf_event_header perfdata_parse_header(struct cursor *cursor);

/*
 * Decode the record in @bytes, which came from an event opened with @attr. They may have any
 * alignment, and must outlive @record. Returns false if they are too few for its fields.
 */
bool perfdata_decode(const struct perf_event_attr *attr, struct cursor bytes,
		     struct perfdata_record *record);

/* The value at @index, which is below nr_values; a group's leader is first. */
struct perfdata_value perfdata_record_value(const struct perfdata_record *record, size_t index);

/* "SAMPLE" for PERF_RECORD_SAMPLE, and so on; NULL for an unknown type. */
const char *perfdata_type_name(uint32_t type);

/* An enum perfdata_note_kind, or 0 if @record is no note. */
uint64_t note_kind(const struct perfdata_record *record);
/*
 * Fill the struct at @note, of @size bytes, from its kind on. Fields that an older recording
 * lacks are 0. False if the record is too short for a note of its kind.
 */
bool note_read(const struct perfdata_record *record, struct perfdata_note *note, size_t size);
/* Fill @values with a THREAD or TOTALS note's struct for each member. False if it lacks some. */
bool note_read_values(const struct perfdata_record *record, void *values, size_t nr_members);

#endif
