// SPDX-License-Identifier: GPL-2.0-only
/* --fail-above: limits on how much an event's count may rise from A to B. */
#include "limit.h"

/* An event's own name may have '=' in it, as in cpu/event=0xc0/. */
struct limit limit_parse(const char *text)
{
	const char *equals = strrchr(text, '=');
	struct limit limit = { .text = text };
	char *end = NULL;

	if (equals && equals > text) {
		limit.name_length = (int)(equals - text);
		limit.percent = strtod(equals + 1, &end);
	}
	if (!end || end == equals + 1 || end != equals + 1 + strspn(equals + 1, "0123456789.") ||
	    strcmp(end, "%") != 0)
		die("--fail-above takes an event and a percentage, such as instructions:u=0.5%%, not '%s'",
		    text);
	return limit;
}

static bool is_named(const struct limit *limit, const char *name)
{
	return !strncmp(name, limit->text, limit->name_length) && !name[limit->name_length];
}

/* The two recordings may spell one event differently, and either spelling will do. */
static const struct event_pair *find_event(const struct limit *limit,
					   const struct comparison *comparison)
{
	const struct column *in_b = comparison->runs[B]->columns.items;

	for (size_t i = 0; i < comparison->nr_shared; i++) {
		const struct event_pair *event = &comparison->events[i];

		if (is_named(limit, event->name) || is_named(limit, in_b[event->columns[B]].name))
			return event;
	}
	return NULL;
}

static void complain_of_name(const struct limit *limit, const struct comparison *comparison)
{
	struct buffer shared;
	FILE *out = buffer_open(&shared);

	for (size_t i = 0; i < comparison->nr_shared; i++)
		fprintf(out, "%s%s", i ? ", " : "", comparison->events[i].name);
	buffer_close(out);
	complain("cannot judge %s: that event is not in both recordings, which share %s",
		 limit->text, comparison->nr_shared ? shared.data : "none");
	free(shared.data);
}

/* NULL if the total of the column at @index is exact. */
static const char *why_inexact(const struct analysis *analysis, int index)
{
	const struct column *column = &analysis->columns.items[index];

	if (analysis->accuracy == ACCURACY_SAMPLED)
		return "it is only a sum of samples: record with 'pmcount record'";
	if (analysis->accuracy == ACCURACY_PARTIAL)
		return "it is partial";
	if (column->absence > 0)
		return "it leaves out the time on types of core that lack the event";
	if (event_is_stuck(column_event(column), analysis->total.counts[index],
			   analysis->totals.time_enabled,
			   analysis->start.target == PERFDATA_TARGET_COMMAND))
		return "it is 0, since " PMU_IS_STUCK;
	return NULL;
}

int limit_judge(const struct limit *limit, const struct comparison *comparison)
{
	const struct event_pair *event = find_event(limit, comparison);
	const uint64_t *totals;

	if (!event) {
		complain_of_name(limit, comparison);
		return EXIT_TROUBLE;
	}
	for (int run = A; run <= B; run++) {
		const char *why = why_inexact(comparison->runs[run], event->columns[run]);

		if (why) {
			complain("cannot judge %s by the count in %s: %s", limit->text,
				 comparison->runs[run]->name, why);
			return EXIT_TROUBLE;
		}
	}
	totals = event->totals;
	/* One division rounds as strtod() did, so a rise of just the limit passes. */
	if (totals[B] <= totals[A] ||
	    (totals[A] && 100 * change_of(totals) / (double)totals[A] <= limit->percent))
		return 0;
	complain("%s rose%s%s, from %s to %s, which is above the limit of %s", event->name,
		 totals[A] ? " by " : "", totals[A] ? format_change(totals).text : "",
		 format_count(totals[A]).text, format_count(totals[B]).text,
		 limit->text + limit->name_length + 1);
	return 1;
}
