// SPDX-License-Identifier: GPL-2.0-only
/* pmcount check -i: from a recording's bytes to the verdicts. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void judge_all(const struct recording *recording)
{
	for (const struct check *check = checks; check->name; check++) {
		struct outcome outcome = { .check = check };

		if (!check->live_only)
			recording_check(recording, &outcome);
		arrfree(outcome.findings);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("perf.data", MFD_CLOEXEC);
	struct perfdata_reader *reader;
	struct recording *recording;
	char error[256];

	if (fd < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	reader = perfdata_open_fd(fd, error, sizeof(error));
	if (reader) {
		recording = recording_read(reader);
		if (recording) {
			judge_all(recording);
			recording_free(recording);
		}
		perfdata_close(reader);
	}
	return 0;
}
