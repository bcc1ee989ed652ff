// SPDX-License-Identifier: GPL-2.0-only
/* Turning the module's records into perf's records and pmcount's notes. */
#include "events/attr.h"
#include "drain.h"

#define THREAD_FLAGS                                                                    \
	(PMCOUNT_RECORD_F_GAP | PMCOUNT_RECORD_F_THROTTLED | PMCOUNT_RECORD_F_INVALID | \
	 PMCOUNT_RECORD_F_DETACHED)

static void put(struct drain *drain, const void *data, size_t size)
{
	memcpy(queue_reserve(drain->queue, size), data, size);
}

/* Write the @size bytes of one of the kernel's records, followed by its sample_id. */
static void put_with_id(struct drain *drain, struct perf_event_header *header, size_t size,
			const struct perfdata_sample_id *id)
{
	char *out;

	header->size = size + sizeof(*id);
	out = queue_reserve(drain->queue, header->size);
	memcpy(out, header, size);
	memcpy(out + size, id, sizeof(*id));
}

static struct perfdata_sample_id sample_id_of(const struct pmcount_record *record,
					      const struct pmcount_who *who)
{
	return (struct perfdata_sample_id){
		.pid = who ? who->pid : 0,
		.tid = who ? who->tid : 0,
		.time = record->time,
		.cpu = record->cpu,
		.id = PERFDATA_MEMBER_ID(0),
	};
}

static const __u64 *field(const struct drain *drain, const struct pmcount_item *item,
			  uint64_t which)
{
	return drain->fields & which ?
		       pmcount_sample_field(drain->session, (const void *)item->record, which) :
		       NULL;
}

static __u64 *put_words(__u64 *out, const __u64 *words, size_t count)
{
	return mempcpy(out, words, count * sizeof(*words));
}

/* Only what could be read is written, and no more than leaves room for the other fields. */
static __u64 *put_stack(const struct perfdata_sample *sample, __u64 *out, const __u64 *stack)
{
	size_t room = UINT16_MAX - ((const char *)(out + 4) - (const char *)sample);
	uint64_t size = MIN(stack[0], room) & ~7ULL;

	*out = size;
	out = put_words(out + 1, stack + 1, size / sizeof(*stack));
	if (size)
		*out++ = size;
	return out;
}

/* Write @item's optional fields after @sample, in perf's order. Returns the size of it all. */
static size_t put_fields(const struct drain *drain, const struct pmcount_item *item,
			 struct perfdata_sample *sample)
{
	const __u64 *chain = field(drain, item, PMCOUNT_FIELD_CALLCHAIN);
	const __u64 *regs = field(drain, item, PMCOUNT_FIELD_REGS_USER);
	const __u64 *stack = field(drain, item, PMCOUNT_FIELD_STACK_USER);
	const __u64 *cheap = field(drain, item, PMCOUNT_FIELD_CHEAP_TIME);
	const __u64 *cgroup = field(drain, item, PMCOUNT_FIELD_CGROUP);
	__u64 *out = (__u64 *)(sample + 1);

	if (chain)
		out = put_words(out, chain, 1 + chain[0]);
	if (regs)
		out = put_words(out, regs,
				1 + (regs[0] == PERF_SAMPLE_REGS_ABI_NONE ? 0 : drain->nr_regs));
	if (stack)
		out = put_stack(sample, out, stack);
	if (cheap)
		*out++ = *cheap;
	if (cgroup)
		*out++ = *cgroup;
	return (char *)out - (char *)sample;
}

/* A member that counted nothing gets no sample, since flame graph scripts take a period of 0 for 1. */
static inline void put_samples(struct drain *drain, const struct pmcount_item *item)
{
	const struct pmcount_sample *sample = (const void *)item->record;
	size_t most = sizeof(struct perfdata_sample) + (drain->fields ? sample->header.size : 0);

	drain->last_sample = sample->header.time;
	drain->tally.truncated += !!(item->flags & PMCOUNT_RECORD_F_TRUNCATED);
	for (size_t i = 0; i < drain->start->nr_members; i++) {
		struct perfdata_sample *out;

		if (!item->deltas[i])
			continue;
		out = queue_reserve(drain->queue, most);
		*out = (struct perfdata_sample){
			.header = { PERF_RECORD_SAMPLE, sample->header.mode, sizeof(*out) },
			.id = PERFDATA_MEMBER_ID(i),
			.ip = sample->ip,
			.pid = sample->who.pid,
			.tid = sample->who.tid,
			.time = sample->header.time,
			.cpu = sample->header.cpu,
			.period = item->deltas[i],
		};
		if (!drain->fields)
			continue;
		out->header.size = put_fields(drain, item, out);
		queue_give_back(drain->queue, most - out->header.size);
	}
}

static void handle_sample(struct drain *drain, const struct pmcount_item *item)
{
	if (item->flags & PMCOUNT_RECORD_F_GAP) {
		drain->tally.left_out++;
		return;
	}
	tasks_write_for(drain->tasks, item);
	drain->first_sample = drain->first_sample ?: item->record->time;
	put_samples(drain, item);
}

static void put_span(struct drain *drain, const struct pmcount_throttle_record *end,
		     const struct pmcount_record *begin)
{
	struct perfdata_span span = {
		.note = note_header(PERFDATA_NOTE_SPAN, end->header.time, 0),
		.cpu = end->header.cpu,
		.begin = begin->type ? begin->time : end->header.time - end->duration,
		.duration = end->duration,
		.flags = begin->flags & PMCOUNT_RECORD_F_BY_KERNEL,
	};

	put(drain, &span, sizeof(span));
}

static void handle_throttle(struct drain *drain, const struct pmcount_throttle_record *record)
{
	struct pmcount_record *begin = &drain->throttles[record->header.cpu % drain->nr_cpus];
	struct perfdata_sample_id id = sample_id_of(&record->header, &record->who);
	bool begins = record->header.type == PMCOUNT_RECORD_THROTTLE;
	struct perfdata_throttle throttle = {
		.header.type = begins ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE,
		.time = id.time,
		.id = id.id,
		.stream_id = id.id,
	};

	put_with_id(drain, &throttle.header, sizeof(throttle), &id);
	if (!begins)
		put_span(drain, record, begin);
	*begin = begins ? record->header : (struct pmcount_record){ 0 };
}

/* Write, at the time of @record, the losses that bring the recording's up to @total. */
static void put_losses(struct drain *drain, const struct pmcount_record *record, uint64_t total)
{
	struct perfdata_sample_id id = sample_id_of(record, NULL);
	struct perfdata_lost lost = { { .type = PERF_RECORD_LOST },
				      id.id,
				      total - drain->lost_in_file };
	struct perfdata_lost_samples each = { { .type = PERF_RECORD_LOST_SAMPLES }, lost.lost };
	size_t count = drain->start->nr_members;

	if (total <= drain->lost_in_file)
		return;
	drain->lost_in_file = total;
	put_with_id(drain, &lost.header, sizeof(lost), &id);
	/* Rings do not tell whose samples they dropped, if each member has its own. */
	if (drain->start->flags & PERFDATA_START_F_INDEPENDENT)
		count = 1;
	for (size_t i = 0; i < count; i++) {
		id.id = PERFDATA_MEMBER_ID(i);
		put_with_id(drain, &each.header, sizeof(each), &id);
	}
}

void drain_losses(struct drain *drain, const struct pmcount_totals *totals)
{
	put_losses(drain, &(struct pmcount_record){ .time = drain->time }, totals->lost_samples);
}

struct read_record read_record_of(const struct perfdata_thread *thread, size_t member,
				  uint64_t count)
{
	uint64_t id = PERFDATA_MEMBER_ID(member);

	return (struct read_record){
		.read = { .header = { PERF_RECORD_READ, 0, sizeof(struct read_record) },
			  .pid = thread->pid,
			  .tid = thread->tid,
			  .value = count,
			  .time_enabled = thread->run_time,
			  .time_running = thread->run_time,
			  .id = id },
		.id = { thread->pid, thread->tid, thread->note.time, thread->cpu, 0, id },
	};
}

/* perf adds up a thread's READ records, so only its @final values get them. */
static void handle_thread(struct drain *drain, const struct pmcount_item *item, bool final)
{
	const struct pmcount_thread_record *record = (const void *)item->record;
	size_t count = drain->start->nr_members;
	bool is_cpu = drain->start->target == PERFDATA_TARGET_CPUS;
	struct perfdata_thread thread = {
		.note = note_header(PERFDATA_NOTE_THREAD, record->header.time, count),
		.values_offset = sizeof(thread),
		.ended = record->header.type == PMCOUNT_RECORD_THREAD_END,
		.flags = item->flags & THREAD_FLAGS,
		.pid = is_cpu ? 0 : record->who.pid,
		.tid = is_cpu ? 0 : record->who.tid,
		.cpu = record->header.cpu,
		.run_time = item->total_run_time,
	};
	struct perfdata_thread_value *values;

	if (drain->off_cpu >= 0 && !is_cpu && item->wait_time != UINT64_MAX) {
		thread.wait_time = MIN(item->wait_time, item->counts[drain->off_cpu]);
		thread.sleep_time = item->counts[drain->off_cpu] - thread.wait_time;
	}
	memcpy(thread.comm, record->comm, strnlen(record->comm, sizeof(thread.comm) - 1));
	for (size_t i = 0; i < count && final && !is_cpu; i++) {
		struct read_record read = read_record_of(&thread, i, item->counts[i]);

		put(drain, &read, sizeof(read));
	}
	values = mempcpy(queue_reserve(drain->queue, thread.note.update.header.size), &thread,
			 sizeof(thread));
	for (size_t i = 0; i < count; i++)
		values[i] = (struct perfdata_thread_value){ item->counts[i], item->deltas[i] };

	if (item->counts[0] > drain->tally.longest_count) {
		drain->tally.longest_count = item->counts[0];
		drain->tally.longest_run_time = item->total_run_time;
	}
}

/* What a round's snapshots of one CPU add up to. */
struct cpu_sum {
	struct pmcount_item item;
	bool has_any;
};

static void add_to_sum(struct drain *drain, const struct pmcount_item *item)
{
	struct cpu_sum *sum = &drain->sums[item->record->cpu % drain->nr_cpus];

	sum->has_any = true;
	sum->item.flags |= item->flags;
	sum->item.total_run_time += item->total_run_time;
	for (size_t i = 0; i < drain->start->nr_members; i++) {
		sum->item.counts[i] += item->counts[i];
		sum->item.deltas[i] += item->deltas[i];
	}
}

static void put_sums(struct drain *drain)
{
	for (unsigned int cpu = 0; cpu < drain->nr_cpus; cpu++) {
		struct pmcount_thread_record record = { .header = { .cpu = cpu,
								    .time = drain->time } };
		struct cpu_sum *sum = &drain->sums[cpu];

		sum->item.record = &record.header;
		if (sum->has_any)
			handle_thread(drain, &sum->item, false);
		*sum = (struct cpu_sum){ 0 };
	}
}

static void put_clocks(struct drain *drain, const struct pmcount_clocks *pair, uint64_t time)
{
	struct perfdata_clocks clocks = {
		.note = note_header(PERFDATA_NOTE_CLOCKS, time, 0),
		.raw = pair->raw,
		.cheap = pair->cheap,
	};

	put(drain, &clocks, sizeof(clocks));
}

/* It is not inline, so that the loop over plain samples keeps its registers. */
static __attribute__((noinline)) void handle_any(struct drain *drain,
						 const struct pmcount_item *item, enum round round)
{
	const struct pmcount_record *record = item->record;

	tasks_write(drain->tasks, record->time);
	switch (record->type) {
	case PMCOUNT_RECORD_SAMPLE:
		handle_sample(drain, item);
		break;
	case PMCOUNT_RECORD_THROTTLE:
	case PMCOUNT_RECORD_UNTHROTTLE:
		handle_throttle(drain, (const void *)record);
		break;
	case PMCOUNT_RECORD_LOST:
		drain->lost_in_rings += ((const struct pmcount_lost_record *)record)->samples;
		put_losses(drain, record, drain->lost_in_rings);
		break;
	case PMCOUNT_RECORD_SNAPSHOT:
		if (round != ROUND_PLAIN && drain->sums)
			add_to_sum(drain, item);
		else if (round != ROUND_PLAIN)
			handle_thread(drain, item, round == ROUND_FINAL);
		break;
	case PMCOUNT_RECORD_THREAD_END:
		handle_thread(drain, item, true);
		tasks_write_for(drain->tasks, item);
		break;
	case PMCOUNT_RECORD_CLOCKS:
		put_clocks(drain, &((const struct pmcount_clocks_record *)record)->clocks,
			   record->time);
		break;
	}
}

/* Handle @item and the rest of its round. Returns the time of the last. */
static uint64_t handle_items(struct drain *drain, const struct pmcount_item *item, enum round round)
{
	struct pmcount_reader *reader = drain->reader;
	struct tasks *tasks = drain->tasks;
	uint64_t time, plain_until = 0;
	int more;

	do {
		const struct pmcount_sample *sample = (const void *)item->record;

		time = sample->header.time;
		if (time < plain_until && sample->header.type == PMCOUNT_RECORD_SAMPLE &&
		    !(item->flags & PMCOUNT_RECORD_F_GAP) && tasks_know(tasks, &sample->who)) {
			put_samples(drain, item);
		} else {
			handle_any(drain, item, round);
			if (drain->first_sample)
				plain_until = tasks->quiet_until;
		}
		more = pmcount_reader_next(reader, &item);
	} while (more > 0);
	must(more);
	return time;
}

uint64_t recording_time(const struct perfdata_start *start, const struct pmcount_clocks *clocks)
{
	return start->clock == PERFDATA_CLOCK_CHEAP ? clocks->cheap : clocks->raw;
}

void drain_round(struct drain *drain, enum round round)
{
	static const struct perf_event_header finished = { PERFDATA_RECORD_FINISHED_ROUND, 0,
							   sizeof(finished) };
	const struct pmcount_item *item;
	uint64_t time;
	bool any;

	must(pmcount_session_clocks(drain->session, &drain->clocks));
	any = must(pmcount_reader_next(drain->reader, &item));
	drain->tasks->nr_rounds++;
	time = any ? handle_items(drain, item, round) : 0;

	drain->time = MAX(recording_time(drain->start, &drain->clocks), time);
	tasks_write(drain->tasks, drain->time);
	if (round != ROUND_PLAIN && drain->sums)
		put_sums(drain);
	put(drain, &finished, sizeof(finished));
}

void drain_totals(struct drain *drain, const struct pmcount_totals *totals,
		  const struct rusage *usage)
{
	size_t count = drain->start->nr_members;
	struct perfdata_note note = note_header(PERFDATA_NOTE_TOTALS, drain->time, count);
	/* The round may have told of losses that came after @totals were read. */
	uint64_t lost = MAX(totals->lost_samples, drain->lost_in_file);
	struct perfdata_total *values;
	struct perfdata_totals *out;

	put_clocks(drain, &drain->clocks, drain->time);
	out = queue_reserve(drain->queue, note.update.header.size);
	*out = (struct perfdata_totals){
		.note = note,
		.values_offset = sizeof(*out),
		.final = !!usage,
		.flags = totals->flags & ~PMCOUNT_TOTALS_F_PAUSED,
		.max_rate = totals->max_rate,
		.time_enabled = totals->time_enabled,
		.time_running = totals->time_running,
		.time_throttled = totals->time_throttled,
		.samples = totals->samples + (lost - totals->lost_samples),
		.left_out = drain->tally.left_out,
		.lost_samples = lost,
		.lost_records = totals->lost_records,
		.lost_sideband = drain->tasks->lost,
		.skipped = totals->skipped,
		.throttles = totals->throttles,
		.user_time = usage ? timeval_ns(usage->ru_utime) : 0,
		.system_time = usage ? timeval_ns(usage->ru_stime) : 0,
	};
	values = (void *)(out + 1);
	for (size_t i = 0; i < count; i++) {
		const struct pmcount_count *member = &totals->members[i];

		values[i] = (struct perfdata_total){ member->value, member->time_enabled,
						     member->time_running, member->flags };
	}
}

void drain_open(struct drain *drain, struct pmcount_session *session, struct tasks *tasks,
		const struct perfdata_config *config)
{
	unsigned int nr_cpus = pmcount_session_info(session)->nr_cpus;

	*drain = (struct drain){
		.session = session,
		.reader = must_have(pmcount_session_reader(session)),
		.tasks = tasks,
		.queue = tasks->queue,
		.start = &config->start,
		.fields = pmcount_session_config(session)->fields &
			  (PMCOUNT_FIELD_CALLCHAIN | PMCOUNT_FIELD_REGS_USER |
			   PMCOUNT_FIELD_STACK_USER | PMCOUNT_FIELD_CHEAP_TIME |
			   PMCOUNT_FIELD_CGROUP),
		.nr_regs = __builtin_popcountll(config->attrs[0].sample_regs_user),
		.throttles = xcalloc(nr_cpus, sizeof(*drain->throttles)),
		.nr_cpus = nr_cpus,
		.off_cpu = -1,
	};
	for (size_t i = 0; i < config->start.nr_members; i++) {
		if (attr_is_off_cpu(&config->attrs[i]))
			drain->off_cpu = (int)i;
	}
	if (config->start.flags & PERFDATA_START_F_CGROUPS)
		drain->sums = xcalloc(nr_cpus, sizeof(*drain->sums));
}

void drain_close(struct drain *drain)
{
	free(drain->throttles);
	free(drain->sums);
}
