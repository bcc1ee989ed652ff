// SPDX-License-Identifier: LGPL-2.1-or-later
/* Events in a PMU's own terms: pmu/field=value,alias/. */
#include <fnmatch.h>
#include <locale.h>

#include "event_private.h"

/* What pmc_apply_terms() fails with if a lone word is neither a field nor an alias. */
#define UNKNOWN_WORD ESRCH
#define FORMAT_SIZE 128
#define TERMS_SIZE 256

/* Terms that set a whole event or config word go first, so that they erase no field. */
enum rank {
	RANK_WHOLE,
	RANK_FIELD,
};

static int refuse_topdown(const char *name)
{
	return pmc_fail(
		EOPNOTSUPP,
		"'%s' is not supported: Intel's topdown events count only in a kernel group led by 'slots', and a module's counters cannot be grouped; use 'perf stat --topdown'",
		name);
}

/* For a name that is no alias. Before Ice Lake, and on Atom, such aliases are ordinary events. */
int pmc_refuse_topdown(const char *name)
{
	return strncasecmp(name, "topdown-", strlen("topdown-")) ? 0 : refuse_topdown(name);
}

/* They are event 0 with the masks 0x80 to 0x87, on a PMU that lists them. */
int pmc_refuse_topdown_encoding(const struct pmcount_event *event)
{
	for (size_t i = 0; i < event->nr_variants; i++) {
		const struct perf_event_attr *attr = &event->variants[i].attr;
		struct pmc_pmu cores[PMCOUNT_MAX_CORE_TYPES];
		char terms[TERMS_SIZE];

		if (attr->type != PERF_TYPE_RAW || (attr->config & 0xf8ff) != 0x8000)
			continue;
		for (size_t count = pmc_core_pmus(cores); count--;) {
			if (pmc_pmu_alias(&cores[count], "topdown-retiring", terms, sizeof(terms)))
				return refuse_topdown(event->name);
		}
	}
	return 0;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* Spread @value over the bits that @format lists, as in "config:0-7,32-35". */
static int set_field(struct perf_event_attr *attr, char *format, const char *field, uint64_t value)
{
	char *bits = format;
	__u64 *word = config_word(attr, strsep(&bits, ":"));
	unsigned int width = 0;

	if (!word || !bits)
		return pmc_fail(EOPNOTSUPP, "the field '%s' lies in %s, which is not supported",
				field, format);
	while (isdigit((unsigned char)*bits)) {
		unsigned long first = strtoul(bits, &bits, 10);
		unsigned long last = *bits == '-' ? strtoul(bits + 1, &bits, 10) : first;

		for (unsigned long bit = first; bit <= last && bit < 64; bit++, width++) {
			*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
			value >>= 1;
		}
		bits += *bits == ',';
	}
	if (value)
		return pmc_fail(ERANGE, "the value of '%s' is too large for its %u bit%s", field,
				width, width == 1 ? "" : "s");
	return 0;
}

static bool find_format(const struct pmc_pmu *pmu, const char *field, char format[FORMAT_SIZE])
{
	if (!config_word(&(struct perf_event_attr){}, field))
		return pmc_read_text(format, FORMAT_SIZE, "%s/%s/format/%s", pmc_pmu_directory,
				     pmu->name, field);
	snprintf(format, FORMAT_SIZE, "%s:0-63", field);
	return true;
}

/* Returns 1 if @pmu has the field. A field without a value is set to 1. */
static int apply_field(const struct pmc_pmu *pmu, const char *field, const char *text,
		       struct perf_event_attr *attr)
{
	char format[FORMAT_SIZE];
	__u64 value = 1;

	if (!find_format(pmu, field, format))
		return 0;
	if (text) {
		const char *end = pmc_parse_number(text, &value);

		if (!end || *end)
			return pmc_fail(EINVAL, "'%s' takes a number of at most 64 bits, not '%s'",
					field, text);
	}
	return set_field(attr, format, field, value) ?: 1;
}

/* The caller's locale may have a decimal comma; sysfs does not. */
static double parse_scale(const char *text)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	double scale;

	if (!plain)
		return 0;
	scale = strtod_l(text, NULL, plain);
	freelocale(plain);
	return scale;
}

static void read_scale(const struct pmc_pmu *pmu, const char *alias, struct pmcount_event *event)
{
	char text[128];
	double scale = 1;

	if (pmc_read_text(text, sizeof(text), "%s/%s/events/%s.scale", pmc_pmu_directory, pmu->name,
			  alias))
		scale = parse_scale(text);
	if (scale > 0) {
		event->scale = scale;
		pmc_read_text(event->unit, sizeof(event->unit), "%s/%s/events/%s.unit",
			      pmc_pmu_directory, pmu->name, alias);
	}
}

static char *trim(char *text)
{
	size_t length;

	text += strspn(text, " ");
	for (length = strlen(text); length && text[length - 1] == ' '; length--)
		text[length - 1] = '\0';
	return text;
}

/* "field=?" in an alias leaves that field to @user_terms. */
static int apply_alias(const struct pmc_pmu *pmu, char *terms, const char *user_terms,
		       struct perf_event_attr *attr)
{
	for (char *value; (value = strsep(&terms, ","));) {
		const char *field = trim(strsep(&value, "="));
		int result;

		if (value && *value == '?') {
			if (!strstr(user_terms, field))
				return pmc_fail(EINVAL, "it needs a value for '%s'", field);
			continue;
		}
		result = apply_field(pmu, field, value, attr);
		if (result < 0)
			return result;
		if (!result && strcmp(field, "period") != 0)
			return pmc_fail(EINVAL, "sysfs uses the unknown field '%s'", field);
	}
	return 0;
}

/* Find @word among @pmu's aliases as it is or in small letters, and copy that spelling to @alias. */
static bool find_alias(const struct pmc_pmu *pmu, const char *word,
		       char alias[PMC_MAX_EVENT_TEXT + 1], char terms[TERMS_SIZE])
{
	snprintf(alias, PMC_MAX_EVENT_TEXT + 1, "%s", word);
	if (pmc_pmu_alias(pmu, alias, terms, TERMS_SIZE))
		return true;
	for (char *letter = alias; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return pmc_pmu_alias(pmu, alias, terms, TERMS_SIZE);
}

static bool has_alias(const struct pmc_pmu *pmu, const char *word)
{
	char alias[PMC_MAX_EVENT_TEXT + 1], terms[TERMS_SIZE];

	return find_alias(pmu, word, alias, terms);
}

/* perf's terms that say how to sample, or how to sum up, and not what to count. */
static int refuse_term(const char *term)
{
	static const char *const reasons[][2] = {
		{ " period freq ", "all events share one period: set it with -c or -F" },
		{ " call-graph stack-size max-stack ",
		  "all events share one kind of call chain: set it with --call-graph" },
		{ " time branch_type nr inherit no-inherit overwrite no-overwrite percore cpu metric-id"
		  " aux-output aux-action aux-sample-size ratio-to-prev config3 config4 ",
		  "drop it" },
	};
	char word[PMC_MAX_EVENT_TEXT + 3];

	snprintf(word, sizeof(word), " %s ", term);
	for (size_t i = 0; i < PMC_COUNT_OF(reasons); i++) {
		if (strstr(reasons[i][0], word))
			return pmc_fail(EOPNOTSUPP, "perf's term '%s' is not supported; %s", term,
					reasons[i][1]);
	}
	return 0;
}

static int refuse_without_pmu(const char *term)
{
	if (refuse_term(term))
		return -errno;
	return pmc_fail(
		EINVAL,
		"'%s' is no term of this event: write PMU/EVENT,%s=VALUE/ for a PMU's field", term,
		term);
}

static int apply_word(const struct pmc_pmu *pmu, const char *word, const char *user_terms,
		      struct perf_event_attr *attr, struct pmcount_event *event)
{
	char alias[PMC_MAX_EVENT_TEXT + 1], terms[TERMS_SIZE];

	if (find_alias(pmu, word, alias, terms)) {
		if (event)
			read_scale(pmu, alias, event);
		return apply_alias(pmu, terms, user_terms, attr);
	}
	if (pmc_parse_raw(word, &attr->config))
		return 0;
	if (event && pmu->kind == PMCOUNT_EVENT_CORE && pmc_generic_on_pmu(pmu, word, attr))
		return 0;
	if (pmu->kind == PMCOUNT_EVENT_SOFTWARE && pmc_find_software(word, &attr->config))
		return 0;
	return refuse_term(word) ?:
		       pmc_fail(UNKNOWN_WORD, "%s has no event or field '%s'", pmu->name, word);
}

static int set_name(struct pmcount_event *event, const char *name)
{
	size_t length = strlen(name);

	if (length >= 2 && *name == '\'' && name[length - 1] == '\'') {
		name++;
		length -= 2;
	}
	if (!length)
		return pmc_fail(EINVAL, "the name is empty");
	snprintf(event->name, sizeof(event->name), "%.*s", (int)length, name);
	return 0;
}

/* Apply those of @terms that are of @rank. */
static int apply_rank(const struct pmc_pmu *pmu, const char *terms, enum rank rank,
		      struct perf_event_attr *attr, struct pmcount_event *event)
{
	char copy[PMC_MAX_EVENT_TEXT + 1], format[FORMAT_SIZE], *rest = *terms ? copy : NULL;
	int result = 0;

	snprintf(copy, sizeof(copy), "%s", terms);
	for (char *value; result >= 0 && (value = strsep(&rest, ","));) {
		const char *field = trim(strsep(&value, "="));
		bool is_field;

		value = value ? trim(value) : NULL;
		/* event=ALIAS and ALIAS=1 are other ways to write ALIAS. */
		if (value && !strcmp(field, "event") && has_alias(pmu, value))
			field = strsep(&value, "");
		else if (value && !strcmp(value, "1") && has_alias(pmu, field))
			value = NULL;
		is_field = find_format(pmu, field, format);
		if (rank != (is_field && !config_word(attr, field) ? RANK_FIELD : RANK_WHOLE))
			continue;
		if (event && value && !strcmp(field, "name"))
			result = set_name(event, value);
		else if (!*pmu->name && !(is_field && value))
			result = refuse_without_pmu(field);
		else if (is_field)
			result = apply_field(pmu, field, value, attr);
		else if (value)
			result = refuse_term(field) ?:
					 pmc_fail(EINVAL, "%s has no field '%s': see %s/%s/format",
						  pmu->name, field, pmc_pmu_directory, pmu->name);
		else
			result = apply_word(pmu, field, terms, attr, event);
	}
	return result < 0 ? result : 0;
}

int pmc_apply_terms(const struct pmc_pmu *pmu, const char *terms, struct perf_event_attr *attr,
		    struct pmcount_event *event)
{
	return apply_rank(pmu, terms, RANK_WHOLE, attr, event) ?:
		       apply_rank(pmu, terms, RANK_FIELD, attr, event);
}

int pmc_apply_event_terms(struct pmcount_event *event, const char *terms)
{
	static const struct pmc_pmu none;
	int result = 0;

	for (size_t i = 0; i < event->nr_variants && !result; i++)
		result = pmc_apply_terms(&none, terms, &event->variants[i].attr, event);
	return result ?: 1;
}

/* Returns 1, or 0 if @pmu lacks an alias that @terms use. Unlike units are never summed. */
static int add_on_pmu(struct pmcount_event *event, const struct pmc_pmu *pmu, const char *terms)
{
	const struct pmc_pmu *first = event->nr_variants ? &event->variants[0].pmu : NULL;
	struct perf_event_attr attr = { .type = pmu->type };
	int result = pmc_apply_terms(pmu, terms, &attr, event);

	if (result)
		return result == -UNKNOWN_WORD ? 0 : result;
	if (first && strcmp(first->stem, pmu->stem) != 0 &&
	    (first->kind != PMCOUNT_EVENT_CORE || pmu->kind != PMCOUNT_EVENT_CORE))
		return pmc_fail(EINVAL, "write %s/%s/ or %s/%s/ to say which", first->name, terms,
				pmu->name, terms);
	return pmc_event_add(event, pmu, &attr);
}

static const char *without_uncore(const char *name)
{
	return strncmp(name, "uncore_", strlen("uncore_")) ? name : name + strlen("uncore_");
}

/* "cpu" is every type of core, "uncore_imc" or "imc" every uncore_imc_N, and wildcards work. */
static bool stands_for(const char *name, const struct pmc_pmu *pmu)
{
	if (!fnmatch(name, pmu->name, 0) || !fnmatch(name, without_uncore(pmu->name), 0))
		return true;
	if (pmu->kind == PMCOUNT_EVENT_CORE)
		return !strcmp(name, "cpu");
	return !strcmp(name, pmu->stem) || !strcmp(name, without_uncore(pmu->stem));
}

int pmc_lookup_terms(struct pmcount_event *event, const char *pmu_name, const char *terms)
{
	bool exact = false, found = false;
	struct pmc_pmu *pmus;
	size_t count = pmc_pmus(&pmus);
	int result = 0;

	for (size_t i = 0; i < count; i++)
		exact |= !strcmp(pmu_name, pmus[i].name);
	for (size_t i = 0; i < count && result >= 0; i++) {
		if (exact ? !strcmp(pmu_name, pmus[i].name) : stands_for(pmu_name, &pmus[i])) {
			found = true;
			result = add_on_pmu(event, &pmus[i], terms);
		}
	}
	free(pmus);
	if (!found && !strcmp(pmu_name, "cpu"))
		return pmc_fail(EOPNOTSUPP, "this machine has no hardware PMU");
	if (!found && pmc_pmu_is_offline(pmu_name))
		return pmc_fail(EOPNOTSUPP, "no CPU of the type %s is online", pmu_name);
	if (!found)
		return pmc_fail(ENOENT, "there is no PMU '%s' in %s", pmu_name, pmc_pmu_directory);
	if (result < 0 || event->nr_variants)
		return result < 0 ? result : 1;
	return strchr(terms, ',') ? -EINVAL : 0;
}

/* An alias without its PMU means the cores' if they have it. */
int pmc_lookup_alias(struct pmcount_event *event, const char *name, const char *more)
{
	struct pmc_pmu *pmus;
	size_t count = pmc_pmus(&pmus);
	char terms[PMC_MAX_EVENT_TEXT + 1];
	bool core = false;
	int result = 0;

	snprintf(terms, sizeof(terms), "%s%s%s", name, *more ? "," : "", more);
	for (size_t i = 0; i < count; i++)
		core |= pmus[i].kind == PMCOUNT_EVENT_CORE && has_alias(&pmus[i], name);
	for (size_t i = 0; i < count && result >= 0; i++) {
		if (core == (pmus[i].kind == PMCOUNT_EVENT_CORE) && has_alias(&pmus[i], name))
			result = add_on_pmu(event, &pmus[i], terms);
	}
	free(pmus);
	if (result < 0)
		return *more ? result : pmc_fail(-result, "'%s': %s", name, pmcount_error());
	return event->nr_variants > 0;
}
