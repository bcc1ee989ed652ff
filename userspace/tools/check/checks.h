/* SPDX-License-Identifier: GPL-2.0-only */
/* The checks, where their traces come from, and their output. */
#ifndef PMCOUNT_CMD_CHECK_CHECKS_H
#define PMCOUNT_CMD_CHECK_CHECKS_H

#include "reader/reader.h"
#include "trace.h"

/* A task is also unthrottled when it is scheduled in, so end by sleeping now and then. */
#define PROBE_NAPS (1U << 0)
#define PROBE_DISABLED_MEMBER (1U << 1) /* add a third member, and never enable it */
#define PROBE_PRECISE (1U << 2)		/* the leader has precise_ip */
#define PROBE_TWO_SAMPLERS (1U << 3)	/* the member samples too, into no ring */
#define PROBE_REFRESH (1U << 4)		/* start with PERF_EVENT_IOC_REFRESH */
#define PROBE_UNREAD (1U << 5) /* samples hold no counts, so only the end reads the member */

/* One kind of run, and the rule that judges it. */
struct trial {
	rule_fn *rule;
	unsigned int probe_flags;
};

#define ON_HARDWARE (1U << 0)
#define ON_TASK_CLOCK (1U << 1)
#define ON_CPU_CLOCK (1U << 2)
#define ON_CLOCKS (ON_TASK_CLOCK | ON_CPU_CLOCK)

/* One thing that a kernel should get right. */
struct check {
	const char *name, *summary;
	struct trial trial, second; /* a live run must also pass @second, if that has a rule */
	unsigned int events;	    /* ON_* */
	bool live_only;		    /* a recording lacks what the rule needs */
	bool essential;		    /* the kernel has not been tested if this was skipped */
	bool known_failure;	    /* no upstream kernel passes it */
	bool risky;		    /* it has hung or crashed a released kernel */
	const char *fix;	    /* the upstream commit, or NULL */
};

/* Ends with a NULL name. */
extern const struct check checks[];

bool check_applies(const struct check *check, const struct perf_event_attr *attr);

/* One check on every event. */
struct outcome {
	const struct check *check;
	bool named;		  /* on the command line */
	struct finding *findings; /* one for each event, or one that says why there is none */
};

/* Keep a copy of @finding, under the name @event. */
void outcome_add(struct outcome *outcome, const char *event, const struct finding *finding);
/* The first finding with the greatest verdict. There must be one. */
const struct finding *outcome_worst(const struct outcome *outcome);
/* Whether it affects the exit status. */
bool outcome_counts(const struct outcome *outcome);
/* The verdict on the kernel; never VERDICT_SKIP. */
enum verdict overall_verdict(const struct outcome *outcomes, size_t count);

/* An event under test, on the CPU that this thread is bound to. */
struct tested_event {
	const struct pmcount_event *event;
	struct perf_event_attr attr; /* for that CPU, without anything about sampling */
	double rate;		     /* events in a nanosecond of the workload */
	uint64_t read_time;	     /* how long a read() of it takes */
	struct trace baseline;	     /* an unthrottled run */
};

struct probe {
	uint64_t period;
	unsigned int ticks, flags;
};

/* The time between the kernel's ticks. */
uint64_t tick_time(void);
/* These two return false, with @finding concluded, if the event cannot be used. */
bool probe_calibrate(struct tested_event *tested, struct finding *finding);
/* Fills all of @trace but what is about the limit. The caller frees it. */
bool probe_run(const struct tested_event *tested, const struct probe *probe, struct trace *trace,
	       struct finding *finding);

/* Binds this thread to its CPU. @events must outlive the result. A @period of 0 is chosen. */
struct live *live_open(const struct pmcount_events *events, uint64_t period);
void live_close(struct live *live);
/* Add a finding to @outcome for each event that its check applies to. */
void live_check(struct live *live, struct outcome *outcome);

/* Limits on records, counted once for each pair of events that they concern, and on pairs. */
#define MAX_ENTRIES 16000000
#define MAX_PAIRS 256

/* @leader and @member index a sample's values. False if @record means nothing to a trace. */
bool entry_from_record(const struct perfdata_record *record, size_t leader, size_t member,
		       struct entry *entry);
/* Read all of @reader, which must outlive the result. NULL if it is too large to judge. */
struct recording *recording_read(struct perfdata_reader *reader);
void recording_free(struct recording *recording);
/* Add a finding to @outcome for each pair of events that its check applies to. */
void recording_check(const struct recording *recording, struct outcome *outcome);

/* What a maintainer asks first about a live run. Texts are empty if they are not known. */
struct machine {
	char cpu[128], pmu[64];
	uint64_t hz, max_sample_rate, cpu_time_max_percent;
	const char *hypervisor; /* "QEMU", "some", or "none" where the CPU can tell */
};

void machine_read(struct machine *machine);
bool machine_has_precise_events(void);

/* All that one invocation has to say. */
struct verdicts {
	const char *release, *arch;    /* of the kernel that is judged; empty if unknown */
	const char *input;	       /* the recording's path, or NULL for a live run */
	const char *damage;	       /* why the recording is not whole, or NULL */
	const struct machine *machine; /* NULL for a recording */
	struct outcome *outcomes;
	enum verdict verdict;
	int status;
};

/* KTAP is printed as the checks run, JSON at the end. */
void ktap_begin(const struct verdicts *verdicts);
void ktap_announce(const struct check *check);
void ktap_outcome(const struct outcome *outcome, size_t number);
void ktap_end(const struct verdicts *verdicts);
void json_verdicts(const struct verdicts *verdicts);

/* A C program that repeats the live run behind @outcome's verdict, and judges it. */
void reproducer_print(const struct outcome *outcome);
/* KTAP comments on how to show @outcome's failure without pmcount. */
void reproducer_print_hint(const struct outcome *outcome);

#endif
