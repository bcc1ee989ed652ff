// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The syntax of -e:
 *
 *	list	item [, item]...
 *	item	event | [label] { event [, event]... } [:modifiers]
 *	event	name [:modifiers] | pmu/terms/ [modifiers] | name/terms/ [modifiers]
 */
#include <fnmatch.h>

#include "event_private.h"

/*
 * S and D ask for what always holds: members are sampled together, and pinned. P asks for the most
 * precision there is, which is none. W makes braces a wish, which is how stat treats any list. X
 * keeps perf from regrouping events, which never happens here.
 */
#define COUNTING_MODIFIERS "ukhGHI"
#define MODIFIERS COUNTING_MODIFIERS "SDpPW"
/* These are tried as part of a vendor's name first: to libpfm4, :e is the edge bit. */
#define RARE_MODIFIERS "ebRX"
/* perf lets a group have a name, which nothing here prints. */
#define LABEL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define BLANKS " \t\n"

/* An event as written, and the number and the modifiers of its braces. */
struct token {
	char text[PMC_MAX_EVENT_TEXT + 1];
	const char *modifiers;
	unsigned int group;
	const char *group_modifiers;
};

static bool are_modifiers(const char *text)
{
	return *text && !text[strspn(text, MODIFIERS)];
}

static int check_modifiers(const char *modifiers, const char *owner)
{
	static const char *const refused[][2] = {
		{ "p", "precise sampling" },
		{ "e", "having the PMU to itself" },
		{ "b", "counting through BPF" },
		{ "R", "retirement latency" },
	};
	const char *bad = modifiers + strspn(modifiers, MODIFIERS RARE_MODIFIERS);

	if (*bad)
		return pmc_fail(EINVAL,
				"unknown modifier '%s' after '%s': use u, k, h, G, H, I or S", bad,
				owner);
	for (size_t i = 0; i < PMC_COUNT_OF(refused); i++) {
		if (strchr(modifiers, *refused[i][0]))
			return pmc_fail(EINVAL, "'%s': %s is not supported; drop the %s", owner,
					refused[i][1], refused[i][0]);
	}
	return 0;
}

static bool has(const struct token *token, char modifier)
{
	return strchr(token->modifiers, modifier) || strchr(token->group_modifiers, modifier);
}

static void name_modifier(struct pmcount_event *event, char modifier)
{
	size_t length = strlen(event->name);
	bool colon = !event->has_modifiers && event->name[length - 1] != '/';

	snprintf(event->name + length, sizeof(event->name) - length, "%s%c", colon ? ":" : "",
		 modifier);
	event->has_modifiers = true;
}

static void apply_modifiers(struct pmcount_event *event, const struct token *token)
{
	event->has_mode = has(token, 'u') || has(token, 'k') || has(token, 'h');
	event->sample_read = has(token, 'S');
	event->group = has(token, 'W') ? 0 : token->group;
	for (const char *modifier = COUNTING_MODIFIERS; *modifier; modifier++) {
		if (has(token, *modifier))
			name_modifier(event, *modifier);
	}
	for (size_t i = 0; i < event->nr_variants; i++) {
		struct perf_event_attr *attr = &event->variants[i].attr;

		attr->exclude_user = event->has_mode && !has(token, 'u');
		attr->exclude_kernel = event->has_mode && !has(token, 'k');
		attr->exclude_hv = event->has_mode && !has(token, 'h');
		attr->exclude_host = has(token, 'G') && !has(token, 'H');
		attr->exclude_guest = has(token, 'H') && !has(token, 'G');
		attr->exclude_idle = has(token, 'I');
	}
}

static int lookup_resolver(const struct pmcount_events *events, struct pmcount_event *event,
			   const char *name)
{
	struct perf_event_attr attrs[PMCOUNT_MAX_CORE_TYPES] = {}, *slots[PMCOUNT_MAX_CORE_TYPES];
	struct pmc_pmu *pmus;
	int count, result = 0;
	size_t nr_pmus;

	for (size_t i = 0; i < PMCOUNT_MAX_CORE_TYPES; i++)
		slots[i] = &attrs[i];
	count = events->resolve ? events->resolve(events->resolver, name, slots) : 0;
	if (count <= 0 || count > PMCOUNT_MAX_CORE_TYPES)
		return 0;
	event->kind = PMCOUNT_EVENT_CORE;
	nr_pmus = pmc_pmus(&pmus);
	for (int i = 0; i < count && result >= 0; i++) {
		const struct pmc_pmu *pmu = NULL;

		for (size_t j = 0; j < nr_pmus; j++) {
			if (pmus[j].type == attrs[i].type)
				pmu = &pmus[j];
		}
		result = pmc_event_add(event, pmu, &attrs[i]);
	}
	free(pmus);
	return result;
}

/* The cheap look-ups come first: most commands never get to sysfs or the resolver. */
static int lookup_own(struct pmcount_event *event, const char *name, const char *terms)
{
	int result = pmc_refuse_tool_event(name);

	result = result ?: pmc_lookup_generic(event, name);
	result = result ?: pmc_lookup_raw(event, name);
	result = result ?: pmc_lookup_numeric(event, name);
	result = result ?: pmc_lookup_breakpoint(event, name);
	if (!result) {
		/* An alias has a PMU, whose fields may be among the terms. */
		result = pmc_lookup_alias(event, name, terms);
		if (result)
			return result;
	}
	result = result ?: pmc_refuse_topdown(name);
	result = result ?: pmc_lookup_tracepoint(event, name);
	return result > 0 ? pmc_apply_event_terms(event, terms) : result;
}

static int lookup_plain(const struct pmcount_events *events, struct pmcount_event *event,
			struct token *token)
{
	char *colon = strrchr(token->text, ':'), *name = event->name;
	int result = 0;

	/* What follows a colon may also be a tracepoint or a vendor's unit mask. */
	memcpy(name, token->text, sizeof(token->text));
	if (colon && !are_modifiers(colon + 1))
		result = lookup_own(event, name, "") ?: lookup_resolver(events, event, name);
	if (result)
		return result;
	if (colon)
		*colon = '\0';
	result = *token->text ? lookup_own(event, token->text, "") : 0;
	/* Intel's masks for a cache line's shared and invalid states look like modifiers. */
	if (!result && colon && (!strcmp(colon + 1, "S") || !strcmp(colon + 1, "I"))) {
		result = lookup_resolver(events, event, name);
		if (result)
			return result;
	}
	if (colon)
		token->modifiers = colon + 1;
	memcpy(name, token->text, sizeof(token->text));
	if (!result && *name)
		result = lookup_resolver(events, event, name);
	if (result)
		return result;
	if (colon && !are_modifiers(colon + 1))
		*colon = ':';
	return pmc_unknown_event(events, token->text);
}

/* Whether the character at @at of @text is a slash, other than that before a breakpoint's length. */
static bool is_slash(const char *text, const char *at)
{
	return *at == '/' && !(pmc_is_breakpoint(text) && isdigit((unsigned char)at[1]));
}

static char *first_slash(char *text)
{
	for (char *at = text; *at; at++) {
		if (is_slash(text, at))
			return at;
	}
	return NULL;
}

static int lookup_slashed(const struct pmcount_events *events, struct pmcount_event *event,
			  struct token *token)
{
	char *first = first_slash(token->text), *second = strchr(first + 1, '/');
	char written[sizeof(token->text)] = "";
	int result;

	memcpy(written, token->text, second + 1 - token->text);
	memcpy(event->name, written, sizeof(written));
	token->modifiers = second + 1 + (second[1] == ':');
	*first = *second = '\0';
	result = pmc_lookup_terms(event, token->text, first + 1);
	/* As in cycles/name=x/, an event may stand in place of the PMU. */
	if (result == -ENOENT)
		result = lookup_own(event, token->text, first + 1) ?: result;
	if (result < 0)
		return pmc_fail(-result, "'%s': %s", written, pmcount_error());
	return result ?: pmc_unknown_event(events, written);
}

static int append(struct pmcount_events *events, struct token *token)
{
	struct pmcount_event *event, **list;
	int result;

	if (events->count == PMC_MAX_EVENTS)
		return pmc_fail(E2BIG, "more than %d events", PMC_MAX_EVENTS);
	list = reallocarray(events->list, events->count + 1, sizeof(struct pmcount_event *));
	if (!list)
		return pmc_no_memory();
	events->list = list;
	event = calloc(1, sizeof(*event));
	if (!event)
		return pmc_no_memory();
	list[events->count++] = event;
	event->scale = 1;
	token->modifiers = "";
	if (first_slash(token->text))
		result = lookup_slashed(events, event, token);
	else
		result = lookup_plain(events, event, token);
	if (result >= 0)
		result = pmc_refuse_topdown_encoding(event);
	if (result >= 0)
		result = check_modifiers(token->modifiers, event->name);
	if (result >= 0)
		apply_modifiers(event, token);
	return result;
}

/* Copy the word at *@cursor, which ends at a brace or at a comma outside slashes. */
static int parse_word(const char **cursor, char word[PMC_MAX_EVENT_TEXT + 1])
{
	const char *start = *cursor + strspn(*cursor, BLANKS), *end = start;
	bool in_slashes = false;

	for (; *end && *end != '{' && *end != '}' && (*end != ',' || in_slashes); end++)
		in_slashes ^= is_slash(start, end);
	*cursor = end;
	while (end > start && strchr(BLANKS, end[-1]))
		end--;
	if (end - start > PMC_MAX_EVENT_TEXT)
		return pmc_fail(EINVAL, "the event '%.40s...' is longer than %d characters", start,
				PMC_MAX_EVENT_TEXT);
	memcpy(word, start, end - start);
	word[end - start] = '\0';
	if (in_slashes)
		return pmc_fail(EINVAL, "a slash is missing in '%s': write pmu/term=value,.../",
				word);
	return 0;
}

/* A tracepoint's name with wildcards, which stands for one event for each match. */
struct expansion {
	struct pmcount_events *events;
	const struct token *pattern;
	const char *rest; /* what follows the name: terms and modifiers */
	int result;	  /* 0 until something matches */
};

static void append_match(void *context, const char *name, const char *detail)
{
	struct expansion *expansion = context;
	struct token token = *expansion->pattern;

	(void)detail;
	if (expansion->result < 0 || fnmatch(token.text, name, 0))
		return;
	snprintf(token.text, sizeof(token.text), "%s%s", name, expansion->rest);
	expansion->result = append(expansion->events, &token) ?: 1;
}

static int append_matches(struct pmcount_events *events, const struct token *token)
{
	const char *name = strchr(token->text, ':') + 1, *rest = name + strcspn(name, ":/");
	struct token pattern = *token;
	struct expansion expansion = { events, &pattern, rest, 0 };

	pattern.text[rest - token->text] = '\0';
	pmcount_event_names(PMCOUNT_NAMES_TRACEPOINT, append_match, &expansion);
	return expansion.result ?: pmc_unknown_event(events, pattern.text);
}

static int parse_event(struct pmcount_events *events, const char **cursor, unsigned int group,
		       const char *group_modifiers)
{
	struct token token = { .group = group, .group_modifiers = group_modifiers };
	int result = parse_word(cursor, token.text);

	if (result < 0)
		return result;
	if (**cursor == '{')
		return pmc_fail(EINVAL,
				"unexpected '{' after '%s': braces follow a comma, and do not nest",
				token.text);
	if (!*token.text)
		return pmc_fail(EINVAL, "an event's name is missing in the list");
	if (strcspn(token.text, ":") < strcspn(token.text, "/") &&
	    strcspn(token.text, "*?[") < strcspn(token.text, "/"))
		return append_matches(events, &token);
	return append(events, &token);
}

static int parse_group(struct pmcount_events *events, const char **cursor)
{
	const char *close = strchr(*cursor, '}'), *after;
	char suffix[PMC_MAX_EVENT_TEXT + 1];
	int result;

	if (!close)
		return pmc_fail(EINVAL, "a '}' is missing after '%.200s'", *cursor);
	after = close + 1;
	result = parse_word(&after, suffix);
	if (result < 0)
		return result;
	if (*suffix && *suffix != ':')
		return pmc_fail(EINVAL, "a ':' or a ',' is missing before '%s'", suffix);
	result = check_modifiers(suffix + !!*suffix, "}");
	events->nr_groups++;
	while (result >= 0 && *cursor != close) {
		++*cursor;
		result = parse_event(events, cursor, events->nr_groups, suffix + !!*suffix);
	}
	*cursor = after;
	return result;
}

static int parse_list(struct pmcount_events *events, const char *cursor)
{
	for (;; cursor++) {
		size_t label;
		int result;

		cursor += strspn(cursor, BLANKS);
		label = strspn(cursor, LABEL);
		if (cursor[label] == '{') {
			cursor += label;
			result = parse_group(events, &cursor);
		} else {
			result = parse_event(events, &cursor, 0, "");
		}
		if (result < 0)
			return result;
		if (!*cursor)
			return 0;
		if (*cursor != ',')
			return pmc_fail(EINVAL, "unexpected '%.200s' in the list of events",
					cursor);
	}
}

int pmcount_events_parse(struct pmcount_events *events, const char *text)
{
	unsigned int nr_groups = events->nr_groups;
	size_t count = events->count;
	int result = parse_list(events, text);

	if (result < 0) {
		while (events->count > count)
			pmc_event_free(events->list[--events->count]);
		events->nr_groups = nr_groups;
	}
	return result;
}

static bool only_user_mode_allowed(void)
{
	struct perf_event_attr with_kernel = pmc_dummy_attr;

	with_kernel.exclude_kernel = 0;
	return pmc_probe(&with_kernel) == -EACCES && !pmc_probe(&pmc_dummy_attr);
}

int pmcount_events_fall_back_to_user(struct pmcount_events *events)
{
	int changed = 0;

	if (!only_user_mode_allowed())
		return 0;
	for (size_t i = 0; i < events->count; i++) {
		struct pmcount_event *event = events->list[i];

		if (event->has_mode || event->kind > PMCOUNT_EVENT_CORE)
			continue;
		for (size_t j = 0; j < event->nr_variants; j++) {
			event->variants[j].attr.exclude_kernel = 1;
			event->variants[j].attr.exclude_hv = 1;
		}
		event->has_mode = true;
		/* Its count is the same in either mode, and readers know it by its name. */
		if (pmc_event_is_off_cpu(event))
			continue;
		name_modifier(event, 'u');
		changed++;
	}
	return changed;
}
