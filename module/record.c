// SPDX-License-Identifier: GPL-2.0-only
/* Writing records into this CPU's ring. This runs in NMI or with interrupts off. */
#include <linux/sched/signal.h>

#include "callchain.h"
#include "cgroup.h"
#include "clock.h"
#include "ledger.h"
#include "record.h"

#define CLOCK_PAIR_INTERVAL (10 * NSEC_PER_MSEC)

/* Add the running time up to @time to the throttled time, if that is what it was. */
static void account_throttled_time(struct pmcount_cpu_group *cpu_group, u64 time)
{
	struct pmcount_throttling *state = &cpu_group->out->throttle;
	u64 elapsed = max_t(s64, time - cpu_group->throttled_since, 0);

	if (cpu_group->throttled) {
		state->span += elapsed;
		WRITE_ONCE(state->time_throttled, state->time_throttled + elapsed);
	}
	cpu_group->throttled_since = time;
}

/* Write a THROTTLE or UNTHROTTLE record if this CPU's state changes. @who may be NULL. */
static void announce(struct pmcount_session_cpu *out, bool throttled, u16 flags,
		     const struct pmcount_who *who, u64 period, u64 now)
{
	u8 type = throttled ? PMCOUNT_RECORD_THROTTLE : PMCOUNT_RECORD_UNTHROTTLE;
	struct pmcount_throttling *state = &out->throttle;
	struct pmcount_throttle_record *record;

	if (throttled == state->announced)
		return;
	state->announced = throttled;
	record = pmcount_ring_reserve(&out->ring, type, sizeof(*record), now);
	if (record) {
		record->header.flags = flags;
		record->who = who ? *who : (struct pmcount_who){};
		record->period = period;
		record->duration = throttled ? 0 : state->span;
	}
	if (throttled)
		WRITE_ONCE(state->throttles, state->throttles + 1);
	else
		state->span = 0;
}

/* The group is throttled as one: for as long as any of its members is. */
void pmcount_record_throttle(struct pmcount_sampler *sampler,
			     const struct pmcount_overflow *overflow)
{
	struct pmcount_cpu_group *cpu_group = sampler->cpu_group;

	account_throttled_time(cpu_group, overflow->progress.time);
	cpu_group->throttled &= ~BIT(sampler->index);
	cpu_group->throttled |= sampler->throttle.slowed << sampler->index;
	announce(cpu_group->out, cpu_group->throttled,
		 overflow->stopped ? PMCOUNT_RECORD_F_BY_KERNEL : 0, &cpu_group->account->who,
		 sampler->period.mean, overflow->now);
}

/* The interrupt can come late, so an event that excludes the kernel may still land in it. */
static __always_inline void locate(struct pmcount_sample *sample, const struct pmcount_event *event,
				   struct pt_regs *regs)
{
	if (likely(user_mode(regs))) {
		sample->header.mode = PMCOUNT_MODE_USER;
		sample->ip = instruction_pointer(regs);
	} else if (!event->type->attr.exclude_kernel) {
		sample->header.mode = PMCOUNT_MODE_KERNEL;
		sample->ip = instruction_pointer(regs);
	} else {
		regs = pmcount_user_regs(regs);
		sample->header.mode = PMCOUNT_MODE_USER;
		sample->ip = regs ? instruction_pointer(regs) : 0;
	}
}

/* The account's values as of now. Fails if the driver was interrupted in moving an event. */
static __always_inline bool read_members(const struct pmcount_sampler *trigger, u64 *value)
{
	const struct pmcount_cpu_group *cpu_group = trigger->cpu_group;
	const struct pmcount_member *member = cpu_group->members;
	const struct pmcount_member *end = member + cpu_group->session->config.nr_members;
	const u64 *credited = cpu_group->account->values;
	u64 count;

	do {
		if (member == trigger->member)
			count = pmcount_event_count(&member->event);
		else if (pmcount_event_direct(&member->event))
			count = pmcount_event_read_direct(&member->event);
		else if (!pmcount_event_moving(&member->event))
			count = pmcount_event_read_by_driver(&member->event);
		else
			return false;
		*value++ = *credited++ + count - member->base;
	} while (++member != end);
	return true;
}

/*
 * Under freeze, a record is a gap unless the trigger has seen all of the thread's time
 * since its previous one. The reader does the subtracting: only it sees all CPUs. Returns
 * flags for the record that ends this interval at the thread's running time @time.
 */
static u16 end_frozen_interval(struct pmcount_session_cpu *out, struct pmcount_account *account,
			       u64 time)
{
	u32 starts = READ_ONCE(out->session->starts);
	bool gap = account->gap || (account->sampled_at && account->starts != starts);

	if (!gap)
		WRITE_ONCE(out->throttle.time_kept,
			   out->throttle.time_kept + time - account->sampled_at);
	account->gap = false;
	account->sampled_at = time;
	account->starts = starts;
	return gap ? PMCOUNT_RECORD_F_GAP : 0;
}

/* Write a sample's optional fields from @field on, and add to the flags in its @header. */
void pmcount_record_fields(const struct pmcount_moment *moment, struct pmcount_record *header,
			   u64 *field)
{
	const struct pmcount_sampler *sampler = moment->sampler;
	const struct perf_event_attr *attr = &sampler->member->event.type->attr;
	u64 fields = sampler->cpu_group->session->config.fields;
	const struct pmcount_callchain *chain = moment->chain;

	if (fields & PMCOUNT_FIELD_RUN_TIME)
		*field++ = moment->run_time;
	if (fields & PMCOUNT_FIELD_CHEAP_TIME)
		*field++ = moment->cheap_time;
	if (fields & PMCOUNT_FIELD_PERIOD)
		*field++ = sampler->period.mean;
	if (fields & PMCOUNT_FIELD_CGROUP)
		*field++ = pmcount_cgroup_id(moment->task);
	if (fields & PMCOUNT_FIELD_REGS_USER)
		field = pmcount_user_write_regs(field, moment->regs, attr->sample_regs_user);
	if (fields & PMCOUNT_FIELD_STACK_USER)
		field = pmcount_user_write_stack(field, moment->task, moment->regs,
						 attr->sample_stack_user);
	if (chain) {
		header->flags |= chain->truncated ? PMCOUNT_RECORD_F_TRUNCATED : 0;
		*field++ = chain->nr;
		memcpy(field, chain->ips, chain->nr * sizeof(u64));
	}
}

/* The optional fields of the running task's sample, and what freeze has to say of it. */
static noinline void write_fields(struct pmcount_sampler *sampler, struct pmcount_record *header,
				  u64 *field, struct pt_regs *regs, u64 cheap_time)
{
	struct pmcount_cpu_group *cpu_group = sampler->cpu_group;
	const struct pmcount_session *session = cpu_group->session;
	struct pmcount_account *account = cpu_group->account;
	struct pmcount_moment moment = {
		sampler, current, regs, sampler->callchain, 0, cheap_time
	};

	if (session->budget.freeze || (session->config.fields & PMCOUNT_FIELD_RUN_TIME))
		moment.run_time = account->time + pmcount_uncredited_time(cpu_group);
	if (session->budget.freeze)
		header->flags |= end_frozen_interval(cpu_group->out, account, moment.run_time);
	pmcount_record_fields(&moment, header, field);
}

static noinline void write_clocks(struct pmcount_session_cpu *out, u64 now)
{
	struct pmcount_clocks_record *record;

	record = pmcount_ring_reserve(&out->ring, PMCOUNT_RECORD_CLOCKS, sizeof(*record), now);
	if (record)
		pmcount_clock_pair(out->session, &record->clocks);
	out->clocks_due = now + CLOCK_PAIR_INTERVAL;
}

/* Returns false if the sample is lost or skipped, either of which is counted. */
bool pmcount_record_sample(struct pmcount_sampler *sampler, struct pt_regs *regs, u64 weight,
			   u64 now)
{
	struct pmcount_cpu_group *cpu_group = sampler->cpu_group;
	const struct pmcount_session *session = cpu_group->session;
	const struct pmcount_event *event = &sampler->member->event;
	const struct pmcount_account *account = cpu_group->account;
	struct pmcount_session_cpu *out = cpu_group->out;
	bool trigger = session->budget.trigger, throttled;
	struct pmcount_member_sample *own;
	u32 size = sampler->sample_size;
	struct pmcount_sample *sample;
	u64 cheap_time = now, *fields;

	if (unlikely(session->config.clock == PMCOUNT_CLOCK_CHEAP)) {
		if (now >= out->clocks_due)
			write_clocks(out, now);
	} else if (unlikely(session->config.fields & PMCOUNT_FIELD_CHEAP_TIME)) {
		cheap_time = local_clock();
	}
	if (sampler->callchain) {
		pmcount_callchain_capture(sampler->callchain, &event->type->attr, regs);
		size += sampler->callchain->nr * sizeof(u64);
	}

	sample = pmcount_ring_reserve(&out->ring, PMCOUNT_RECORD_SAMPLE, size, now);
	if (unlikely(!sample)) {
		WRITE_ONCE(out->samples, out->samples + 1);
		return false;
	}
	if (!trigger) {
		own = (struct pmcount_member_sample *)sample;
		own->weight = weight;
		own->member = sampler->index;
		own->reserved = 0;
		fields = own->fields;
		throttled = cpu_group->throttled;
	} else if (likely(read_members(sampler, sample->values))) {
		fields = &sample->values[session->config.nr_members];
		throttled = account->throttled;
	} else {
		pmcount_ring_cancel(&out->ring, size);
		local64_inc(&out->skipped);
		return false;
	}
	sample->header.flags = READ_ONCE(session->record_flags) |
			       (throttled ? PMCOUNT_RECORD_F_THROTTLED : 0);
	sample->who = account->who;
	locate(sample, event, regs);
	if (session->config.fields || session->budget.freeze)
		write_fields(sampler, &sample->header, fields, regs, cheap_time);
	WRITE_ONCE(out->samples, out->samples + 1);
	return true;
}

/* In the account's thread, after its last credit. */
void pmcount_record_thread_end(struct pmcount_account *account, u16 flags)
{
	struct pmcount_cpu_group *cpu_group = this_cpu_ptr(account->cpus);
	struct pmcount_session *session = cpu_group->session;
	struct pmcount_session_cpu *out = cpu_group->out;
	bool paused = READ_ONCE(session->paused);
	struct pmcount_thread_record *record;
	u64 now;

	if (WARN_ON_ONCE(!pmcount_ring_enter(&out->ring)))
		return;
	now = pmcount_clock_stamp(out, pmcount_clock_now(session));
	if (paused) {
		flags |= PMCOUNT_RECORD_F_PAUSED;
		account->gap = true;
	} else {
		flags |= account->throttled ? PMCOUNT_RECORD_F_THROTTLED : 0;
		account_throttled_time(cpu_group, cpu_group->time);
		announce(out, false, 0, &account->who, 0, now);
	}

	record = pmcount_ring_reserve(&out->ring, PMCOUNT_RECORD_THREAD_END,
				      pmcount_thread_record_size(session), now);
	if (record) {
		if (session->budget.freeze)
			flags |= end_frozen_interval(out, account, account->time);
		if (thread_group_leader(current) && account->first_tid != account->who.pid)
			flags |= PMCOUNT_RECORD_F_BECAME_LEADER;
		record->header.flags = flags;
		pmcount_account_describe(account, record);
	}
	pmcount_ring_leave(&out->ring);
}

/* Once the session is paused and this CPU's accounts are credited. */
void pmcount_record_pause(struct pmcount_session *session)
{
	struct pmcount_session_cpu *out = this_cpu_ptr(session->cpus);
	struct pmcount_group *group;

	if (WARN_ON_ONCE(!pmcount_ring_enter(&out->ring)))
		return;
	list_for_each_entry(group, &session->groups, node) {
		struct pmcount_cpu_group *cpu_group = this_cpu_ptr(group->cpus);

		account_throttled_time(cpu_group, cpu_group->time);
		cpu_group->throttled = 0;
	}
	announce(out, false, 0, NULL, 0, pmcount_clock_stamp(out, pmcount_clock_now(session)));
	pmcount_ring_leave(&out->ring);
}
