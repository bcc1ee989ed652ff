// SPDX-License-Identifier: GPL-2.0-only
/* pmcount list: the events that this machine can count. */
#include <fnmatch.h>

#include "commands.h"
#include "events/events.h"
#include "events/vendor.h"

static const struct argp argp = {
	.args_doc = "[hw|sw|cache|pmu|vendor|tracepoint|PATTERN]...",
	.doc = "List the events that -e takes on this machine: all, those of some kinds, or those "
	       "whose names contain PATTERN, which may have the shell's wildcards.",
};

static const struct section {
	const char *word;
	const char *label;
	unsigned int set; /* 0 for the vendor's */
} sections[] = {
	{ "hw", "hardware", PMCOUNT_NAMES_HARDWARE },
	{ "sw", "software", PMCOUNT_NAMES_SOFTWARE },
	{ "cache", "cache", PMCOUNT_NAMES_CACHE },
	{ "pmu", "pmu", PMCOUNT_NAMES_PMU },
	{ "vendor", "vendor", 0 },
	{ "tracepoint", "tracepoint", PMCOUNT_NAMES_TRACEPOINT },
};

struct listing {
	char **words;
	const struct section *section;
	size_t nr_listed;
};

static const struct section *section_named(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!strcmp(word, sections[i].word) || !strcmp(word, sections[i].label))
			return &sections[i];
	}
	return NULL;
}

/* With a NULL @name: whether any name of the section could be wanted. */
static bool is_wanted(const struct listing *listing, const char *name)
{
	bool wanted = !*listing->words;

	for (char **word = listing->words; *word && !wanted; word++) {
		const struct section *section = section_named(*word);
		char *pattern = xasprintf("*%s*", *word);

		if (section)
			wanted = section == listing->section;
		else
			wanted = !name || !fnmatch(pattern, name, FNM_CASEFOLD);
		free(pattern);
	}
	return wanted;
}

/* The kernel has the generic names everywhere, so only opening one tells. */
static bool is_supported(const struct section *section, const char *name)
{
	if (section->set == PMCOUNT_NAMES_PMU)
		return !strstr(name, "/topdown-");
	return !section->set || section->set == PMCOUNT_NAMES_TRACEPOINT ||
	       event_is_supported(name);
}

static void list_event(void *context, const char *name, const char *detail)
{
	struct listing *listing = context;
	bool other_name = listing->section->set & (PMCOUNT_NAMES_HARDWARE | PMCOUNT_NAMES_SOFTWARE);
	char *line;

	if (!is_wanted(listing, name) && !(other_name && is_wanted(listing, detail)))
		return;
	if (!is_supported(listing->section, name))
		return;
	line = xasprintf("%-44s [%s]%s%s%s", name, listing->section->label, *detail ? " " : "",
			 *detail && other_name ? "also " : "", detail);
	puts(make_printable(line));
	free(line);
	listing->nr_listed++;
}

static void list_section(struct listing *listing)
{
	size_t before = listing->nr_listed;
	unsigned int set = listing->section->set;

	if (set)
		pmcount_event_names(set, list_event, listing);
	else
		vendor_names(NULL, list_event, listing);
	/* Say why a whole section is empty, unless a pattern may have emptied it. */
	if (listing->nr_listed > before || !is_wanted(listing, ""))
		return;
	fflush(stdout);
	if (set == PMCOUNT_NAMES_HARDWARE)
		notice("no hardware events: this machine has no hardware PMU");
	else if (set == PMCOUNT_NAMES_TRACEPOINT)
		notice("no tracepoints: they need root, and tracefs on /sys/kernel/tracing");
	else if (!set)
		notice("no vendor events: libpfm4 %s",
		       vendor_available() ? "does not know this CPU" :
					    "is not installed, or the tool was built without it");
}

int cmd_list(char **argv)
{
	struct listing listing = { .words = parse_options(&argp, argv, NULL, false) };

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		listing.section = &sections[i];
		if (is_wanted(&listing, NULL))
			list_section(&listing);
	}
	return listing.nr_listed ? 0 : 1;
}
