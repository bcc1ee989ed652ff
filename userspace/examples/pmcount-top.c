// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * pmcount-top PID [SECONDS]: each thread's time on a CPU, waiting for one and asleep, and its
 * instructions per cycle. It prints a table every SECONDS, and the sums when the process ends.
 *
 *	cc -o pmcount-top pmcount-top.c $(pkg-config --cflags --libs pmcount)
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <pmcount.h>

/* The members, and then what else is kept of a thread. */
enum {
	OFF_CPU,
	CYCLES,
	INSTRUCTIONS,
	ON_CPU,
	WAITING,
	NR_FIGURES
};

struct thread {
	uint64_t id;
	uint32_t tid;
	char name[16];
	uint64_t now[NR_FIGURES], shown[NR_FIGURES];
};

static struct thread *threads;
static size_t nr_threads;

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", pmcount_error());
	return result;
}

static struct pmcount_session *attach(pid_t pid)
{
	struct pmcount_events *events = pmcount_events_new();
	struct pmcount_session *session = pmcount_session_open();

	check(events && session ? pmcount_events_parse(events, "offcpu-time,cycles,instructions") :
				  -1);
	if (pmcount_events_fall_back_to_user(events) > 0)
		warnx("this user may not count kernel mode, so IPC is that of user mode");
	for (size_t i = 0; i < pmcount_events_count(events); i++)
		check(pmcount_session_add(session, pmcount_events_get(events, i)));
	pmcount_events_free(events);
	check(pmcount_session_set(session, PMCOUNT_OPT_PER_THREAD, 1));
	check(pmcount_session_set(session, PMCOUNT_OPT_INHERIT, 1));
	check(pmcount_session_attach_process(session, pid, NULL, NULL));
	return session;
}

/* Ids rise, so the threads stay sorted by them if new ones are put in their place. */
static struct thread *find_thread(uint64_t id)
{
	size_t low = 0, high = nr_threads;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (threads[middle].id == id)
			return &threads[middle];
		if (threads[middle].id < id)
			low = middle + 1;
		else
			high = middle;
	}
	threads = reallocarray(threads, nr_threads + 1, sizeof(*threads));
	if (!threads)
		err(1, "threads");
	memmove(&threads[low + 1], &threads[low], (nr_threads++ - low) * sizeof(*threads));
	threads[low] = (struct thread){ .id = id };
	return &threads[low];
}

static void update(struct pmcount_reader *reader)
{
	const struct pmcount_item *item;

	while (check(pmcount_reader_next(reader, &item))) {
		const struct pmcount_thread_record *record = (const void *)item->record;
		struct thread *thread;

		if (item->record->type == PMCOUNT_RECORD_LOST)
			warnx("some threads' last counts were lost");
		if (!item->who)
			continue;
		thread = find_thread(item->who->id);
		thread->tid = item->who->tid;
		/* A thread can give itself any name, and a terminal would act on some. */
		memcpy(thread->name, record->comm, sizeof(thread->name));
		for (char *letter = thread->name; *letter; letter++)
			*letter = *letter < ' ' || *letter > '~' ? '?' : *letter;
		memcpy(thread->now, item->counts, ON_CPU * sizeof(*item->counts));
		thread->now[ON_CPU] = item->total_run_time;
		thread->now[WAITING] = item->wait_time == UINT64_MAX ? 0 : item->wait_time;
	}
}

/* What has been added since the table before, or with @sums everything. */
static void show(struct pmcount_session *session, bool sums)
{
	struct pmcount_totals totals;

	check(pmcount_session_read(session, &totals));
	printf("%s%8s  %-15s %12s %12s %12s %6s\n", isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n",
	       "tid", sums ? "in all" : "name", "on CPU ms", "waiting ms", "asleep ms", "IPC");
	for (struct thread *thread = threads; thread < threads + nr_threads; thread++) {
		double gain[NR_FIGURES];

		for (int i = 0; i < NR_FIGURES; i++) {
			gain[i] = (double)thread->now[i] - (sums ? 0 : (double)thread->shown[i]);
			thread->shown[i] = thread->now[i];
		}
		if (gain[ON_CPU] + gain[OFF_CPU] <= 0)
			continue;
		printf("%8u  %-15s %12.3f %12.3f %12.3f", thread->tid, thread->name,
		       gain[ON_CPU] / 1e6, gain[WAITING] / 1e6,
		       (gain[OFF_CPU] - gain[WAITING]) / 1e6);
		if (gain[CYCLES] > 0 && !(totals.flags & PMCOUNT_TOTALS_F_INVALID))
			printf(" %6.2f\n", gain[INSTRUCTIONS] / gain[CYCLES]);
		else
			printf(" %6s\n", "-");
	}
	if (totals.flags & PMCOUNT_TOTALS_F_PARTIAL)
		puts("Some threads could not be counted to their end.");
	fflush(stdout);
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	pid_t pid = argc > 1 ? (pid_t)strtol(argv[1], NULL, 10) : 0;
	double interval = argc > 2 ? strtod(argv[2], NULL) : 1, due;
	struct pmcount_session *session;
	struct pmcount_reader *reader;
	struct pollfd fds[2];

	if (argc > 3 || pid <= 0 || !(interval >= 0.001 && interval <= 3600))
		errx(2, "usage: pmcount-top PID [SECONDS]");
	session = attach(pid);
	reader = pmcount_session_reader(session);
	fds[0] = (struct pollfd){ .fd = check(pmcount_session_pidfd(session, pid)),
				  .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = pmcount_session_fd(session), .events = POLLIN };
	check(reader ? pmcount_session_start(session) : -1);

	for (due = seconds() + interval; !fds[0].revents;) {
		double left = due - seconds();

		if (left > 0) {
			if (poll(fds, 2, (int)(left * 1000) + 1) < 0 && errno != EINTR)
				err(1, "poll");
			update(reader);
			continue;
		}
		check(pmcount_reader_snapshot(reader));
		update(reader);
		show(session, false);
		due = seconds() + interval;
	}
	check(pmcount_session_pause(session));
	update(reader);
	show(session, true);
	pmcount_session_close(session);
	return 0;
}
