// SPDX-License-Identifier: GPL-2.0-only
/*
 * manual_loop PID
 *
 * Runs the loop of docs/library.md as it is written. Prints "sample NAME FILE OFFSET DELTA" for
 * each sample, "rest DELTA" for each remainder, and then "total COUNT FLAGS USER_ONLY".
 */
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <pmcount.h>

static struct change {
	uint32_t type;
	struct pmcount_mappings_item item;
	char name[256];
} changes[1024];
static size_t nr_changes;

static void learn(const struct pmcount_mappings_item *item)
{
	struct change *change = &changes[nr_changes];

	if (++nr_changes > sizeof(changes) / sizeof(changes[0]))
		errx(1, "too many changes");
	*change = (struct change){ .type = item->record->type, .item = *item };
	snprintf(change->name, sizeof(change->name), "%s", item->name ?: "");
}

/* The latest name of the thread, or mapping of @ip in its process, going back through its forks. */
static const struct change *find(uint32_t type, const struct pmcount_who *who, uint64_t ip)
{
	static const struct change unknown = { .name = "unknown" };
	uint32_t pid = who->pid, tid = who->tid;

	for (size_t i = nr_changes; i--;) {
		const struct pmcount_mappings_item *item = &changes[i].item;

		if (changes[i].type == PERF_RECORD_FORK && item->tid == tid) {
			pid = item->parent_pid;
			tid = item->parent_tid;
		}
		if (changes[i].type == type &&
		    (type == PERF_RECORD_COMM ?
			     item->tid == tid :
			     item->pid == pid && ip - item->start < item->length))
			return &changes[i];
	}
	return &unknown;
}

static void use(const struct pmcount_item *item)
{
	const struct change *map;
	uint64_t ip;

	if (item->record->type != PMCOUNT_RECORD_SAMPLE) {
		printf("rest %" PRIu64 "\n", item->deltas[0]);
		return;
	}
	ip = ((const struct pmcount_sample *)item->record)->ip;
	map = find(PERF_RECORD_MMAP2, item->who, ip);
	printf("sample %s %s %" PRIu64 " %" PRIu64 "\n", find(PERF_RECORD_COMM, item->who, 0)->name,
	       map->name, ip - map->item.start + map->item.offset, item->deltas[0]);
}

int main(int argc, char **argv)
{
	pid_t pid = argc == 2 ? (pid_t)strtol(argv[1], NULL, 10) : -1;
	const struct pmcount_mappings_item *change;
	struct pmcount_mappings *mappings;
	struct pmcount_session *session;
	const struct pmcount_item *item;
	struct pmcount_events *events;
	struct pmcount_reader *reader;
	struct pmcount_totals totals;
	struct pmcount_clocks now;
	bool user_only;
	int alive;

#include "manual_loop.inc"

	printf("total %llu %u %d\n", (unsigned long long)totals.members[0].value,
	       totals.flags & ~PMCOUNT_TOTALS_F_PAUSED, user_only);
	pmcount_mappings_close(mappings);
	pmcount_session_close(session);
	pmcount_events_free(events);
	return 0;
}
