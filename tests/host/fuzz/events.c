// SPDX-License-Identifier: GPL-2.0-only
/* The text of -e and of -C. The PMUs are made up, so that any machine reaches their terms. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "event_private.h"
#include "util/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char root[] = "/tmp/pmcount-fuzz-XXXXXX";

/* A NULL @text makes a directory. */
static void make(const char *name, const char *text)
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", root, name);
	if (!text) {
		mkdir(path, 0700);
		return;
	}
	file = fopen(path, "w");
	if (!file || fputs(text, file) < 0 || fclose(file))
		abort();
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void remove_pmus(void)
{
	nftw(root, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static void make_pmus(void)
{
	pmc_pmu_directory = mkdtemp(root);
	atexit(remove_pmus);
	make("cpu", NULL);
	make("cpu/type", "4");
	make("cpu/format", NULL);
	make("cpu/format/e", "config:0-7,32-35");
	make("cpu/format/u", "config1:63");
	make("cpu/events", NULL);
	make("cpu/events/a", "e=0x10,u=?");
	make("cpu/events/b", "e=1");
	make("cpu/events/b.scale", "0.5");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pmcount_events *events = pmcount_events_new();
	char *text = strndup((const char *)data, size);
	int *ids = NULL;
	bool refused;

	if (pmc_pmu_directory != root)
		make_pmus();
	refused = pmcount_events_parse(events, text) < 0;
	if (refused != !pmcount_events_count(events))
		abort();
	for (size_t i = 0; i < pmcount_events_count(events); i++) {
		const struct pmcount_event *event = pmcount_events_get(events, i);

		if (!*pmcount_event_name(event) || !pmcount_event_nr_attrs(event))
			abort();
	}
	ids_parse(&ids, text, 1023, true);
	arrfree(ids);
	pmcount_events_free(events);
	free(text);
	return 0;
}
