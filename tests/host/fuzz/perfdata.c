// SPDX-License-Identifier: GPL-2.0-only
/* A recording, read as a file and as a pipe, through every form of report and of diff. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "diff/cause.h"
#include "diff/print.h"
#include "report/data.h"
#include "report/svg.h"
#include "report/text.h"

struct run {
	int fd;
	struct perfdata_reader *reader;
	struct analysis *analysis;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int as_file(const uint8_t *data, size_t size)
{
	int fd = memfd_create("recording", 0);

	if (pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	return fd;
}

/* What does not fit in the pipe is cut off, which gives diff two different runs. */
static int as_pipe(const uint8_t *data, size_t size)
{
	int fds[2];

	if (pipe2(fds, O_NONBLOCK) || write(fds[1], data, size - size / 8) < 0)
		abort();
	close(fds[1]);
	return fds[0];
}

static void check_sums(const struct analysis *analysis)
{
	struct tally sum = { 0 };

	array_for_each(phase, analysis->phases.slices)
		tally_add(&sum, &phase->tally);
	if (memcmp(&sum, &analysis->sampled, offsetof(struct tally, variances)) != 0)
		abort();
}

static void run_report(struct run *run)
{
	static struct mark items[] = {
		{ 1, 1, "early" },	{ 6000000000, 2, "<a>" }, { 6000000000, 3, "" },
		{ 6200000000, 4, "b" }, { INT64_MAX, 5, "late" },
	};
	static struct mark *marks;
	char error[256];

	for (size_t i = arrlenu(marks); i < ARRAY_SIZE(items); i++)
		arrput(marks, items[i]);
	run->reader = perfdata_open_fd(run->fd, error, sizeof(error));
	if (!run->reader)
		return;
	run->analysis = analysis_run(run->reader, "fuzz", marks, 0);
	check_sums(run->analysis);
	report_text(run->analysis);
	report_json(run->analysis);
	report_csv(run->analysis, ",");
	report_svg(run->analysis, stdout);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct run runs[] = { { .fd = as_file(data, size) }, { .fd = as_pipe(data, size) } };
	static bool silenced;

	if (!silenced && !freopen("/dev/null", "w", stdout))
		abort();
	silenced = true;
	run_report(&runs[A]);
	run_report(&runs[B]);
	if (runs[A].reader && runs[B].reader) {
		struct comparison *comparison = comparison_new(runs[A].analysis, runs[B].analysis);

		comparison_explain(comparison);
		diff_text(comparison);
		diff_json(comparison);
		comparison_free(comparison);
	}
	for (int i = A; i <= B; i++) {
		if (runs[i].reader)
			analysis_free(runs[i].analysis);
	}
	return 0;
}
