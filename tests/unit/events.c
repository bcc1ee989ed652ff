// SPDX-License-Identifier: GPL-2.0-only
/* The syntax of -e, against the sysfs of machines that no guest can be. */
#include <ftw.h>
#include <linux/hw_breakpoint.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

#include "event_private.h"
#include "events/events.h"
#include "events/vendor.h"

/* Each line is a file's name, a space, and its text. */
static const char *const server[] = {
	"cpu/type 4",
	"cpu/format/event config:0-7,32-35",
	"cpu/format/umask config:8-15",
	"cpu/format/edge config:18",
	"cpu/format/ldlat config1:0-15",
	"cpu/events/mem-loads event=0xcd,umask=0x1,ldlat=3",
	"cpu/events/topdown-retiring event=0x00,umask=0x80",
	"cpu/events/topdown-slots-issued event=0xe,umask=0x1",
	"cpu/events/by-mask event=0x10,umask=?",
	"power/type 20",
	"power/cpumask 0,8",
	"power/format/event config:0-7",
	"power/events/energy-pkg event=0x02",
	"power/events/energy-pkg.scale 2.3283064365386962890625e-10",
	"power/events/energy-pkg.unit Joules",
	"power/events/clockticks event=0xff",
	"uncore_imc_0/type 21",
	"uncore_imc_0/cpumask 0",
	"uncore_imc_0/events/clockticks config=0xff",
	"uncore_imc_1/type 22",
	"uncore_imc_1/cpumask 0",
	"uncore_imc_1/events/clockticks config=0xff",
	"ddr_1000/type 23",
	"ddr_1000/cpumask 0",
	"ddr_1000/events/reads config=1",
	"ddr_a000/type 24",
	"ddr_a000/cpumask 0",
	"ddr_a000/events/reads config=1",
	NULL,
};

/* No kernel has these types, so none takes a generic event for them. */
static const char *const big_little[] = {
	"big/type 9001",
	"big/cpus 4-5,7",
	"big/format/event config:0-15",
	"big/events/inst_retired event=0x0008",
	"big/events/stall_backend event=0x0024",
	"little/type 9002",
	"little/cpus 0-3,6",
	"little/format/event config:0-15",
	"little/events/inst_retired event=0x0008",
	NULL,
};

static const char *const atoms_offline[] = {
	"cpu_core/type 4",
	"cpu_core/cpus 0-7",
	"cpu_core/format/event config:0-7",
	"cpu_core/events/mem-loads event=0xcd",
	"cpu_atom/type 9001",
	"cpu_atom/cpus ",
	"cpu_atom/format/event config:0-7",
	"cpu_atom/events/mem-loads event=0xd0",
	NULL,
};

static char root[64];
static struct pmcount_events *events;

static int setup(void **state)
{
	snprintf(root, sizeof(root), "/tmp/pmcount-sysfs-XXXXXX");
	pmc_pmu_directory = mkdtemp(root);
	for (const char *const *line = *state; *line; line++) {
		const char *text = strchr(*line, ' ');
		char path[256];
		FILE *file;

		snprintf(path, sizeof(path), "%s/%.*s", root, (int)(text - *line), *line);
		for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
			*slash = '\0';
			mkdir(path, 0700);
			*slash = '/';
		}
		file = fopen(path, "w");
		if (!file)
			return -1;
		fprintf(file, "%s\n", text + 1);
		fclose(file);
	}
	events = pmcount_events_new();
	return 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static int teardown(void **state)
{
	(void)state;
	pmcount_events_free(events);
	return nftw(root, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static const struct pmcount_event *get(size_t index)
{
	return pmcount_events_get(events, index);
}

/* The last event of @text. */
static const struct pmcount_event *parse(const char *text)
{
	if (pmcount_events_parse(events, text))
		fail_msg("%s: %s", text, pmcount_error());
	return get(pmcount_events_count(events) - 1);
}

static void assert_encoding(const struct pmcount_event *event, size_t index, uint32_t type,
			    uint64_t config)
{
	assert_int_equal(pmcount_event_attr(event, index)->type, type);
	assert_int_equal(pmcount_event_attr(event, index)->config, config);
}

static void assert_refused(const char *text, const char *message)
{
	size_t count = pmcount_events_count(events);

	assert_true(pmcount_events_parse(events, text) < 0);
	if (!strstr(pmcount_error(), message))
		fail_msg("%s: %s", text, pmcount_error());
	assert_int_equal(pmcount_events_count(events), count);
}

static void generic_names(void **state)
{
	(void)state;
	assert_encoding(parse("cpu-cycles"), 0, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	assert_encoding(parse(" cs "), 0, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	assert_encoding(parse("LLC-store-misses"), 0, PERF_TYPE_HW_CACHE, 0x10102);
	assert_encoding(parse("branch-loads"), 0, PERF_TYPE_HW_CACHE, 5);
	assert_string_equal(pmcount_event_unit(parse("task-clock")), "msec");
}

static void one_event_in_every_spelling(void **state)
{
	(void)state;
	parse("r1d3,r01d3,cpu/event=0xd3,umask=0x1/,{cpu/event=211,umask=1/,r0x1D3},cpu/r1d3/");
	parse("cpu/config=0x1d3/");
	assert_int_equal(pmcount_events_count(events), 7);
	for (size_t i = 0; i < 7; i++) {
		assert_encoding(get(i), 0, PERF_TYPE_RAW, 0x1d3);
		assert_int_equal(pmcount_event_group(get(i)), i == 3 || i == 4);
	}
	assert_string_equal(pmcount_event_name(get(2)), "cpu/event=0xd3,umask=0x1/");
}

static void modifiers(void **state)
{
	static const struct {
		const char *name;
		bool user, kernel;
	} expected[] = {
		{ "cycles", true, true },      { "cycles:u", true, false },
		{ "cycles:k", false, true },   { "cycles:u", true, false },
		{ "cycles:uk", true, true },   { "cpu/edge/u", true, false },
		{ "cpu/edge/k", false, true }, { "cs", true, true },
	};

	(void)state;
	parse("cycles,cycles:u,cycles:k,{cycles,cycles:k,cpu/edge/}:Su,cpu/edge/k,{cs}:S");
	for (size_t i = 0; i < PMC_COUNT_OF(expected); i++) {
		assert_string_equal(pmcount_event_name(get(i)), expected[i].name);
		assert_int_equal(!pmcount_event_attr(get(i), 0)->exclude_user, expected[i].user);
		assert_int_equal(!pmcount_event_attr(get(i), 0)->exclude_kernel,
				 expected[i].kernel);
	}
	assert_int_equal(pmcount_event_group(get(7)), 2);
}

static void fields_and_aliases(void **state)
{
	(void)state;
	assert_encoding(parse("cpu/event=0x1c2,edge/"), 0, 4, 0x1000400c2);
	assert_encoding(parse("mem-loads"), 0, 4, 0x1cd);
	assert_encoding(parse("topdown-slots-issued"), 0, 4, 0x10e);
	assert_int_equal(pmcount_event_attr(parse("cpu/mem-loads,ldlat=28/"), 0)->config1, 28);
	assert_encoding(parse("cpu/by-mask,umask=2/"), 0, 4, 0x210);
	assert_string_equal(pmcount_event_name(parse("cpu/event=1,name='mine'/u")), "mine:u");
}

static void the_order_of_terms_does_not_matter(void **state)
{
	(void)state;
	parse("cpu/edge,r1d3/,cpu/r1d3,edge/,cpu/edge,config=0x1d3/,cpu/config=0x1d3,edge/");
	for (size_t i = 0; i < 4; i++)
		assert_encoding(get(i), 0, 4, 0x401d3);
	assert_int_equal(pmcount_event_attr(parse("cpu/ldlat=28,mem-loads/"), 0)->config1, 28);
}

static void uncore(void **state)
{
	const struct pmcount_event *event = parse("energy-pkg");

	(void)state;
	assert_int_equal(pmcount_event_kind(event), PMCOUNT_EVENT_UNCORE);
	assert_true(pmcount_event_scale(event) * 4294967296.0 == 1);
	assert_string_equal(pmcount_event_unit(event), "Joules");
	assert_true(pmcount_event_on_cpu(event, 0, 8));
	assert_false(pmcount_event_on_cpu(event, 0, 1));
	assert_int_equal(pmcount_event_nr_attrs(parse("uncore_imc/clockticks/")), 2);
	assert_encoding(parse("imc/clockticks/"), 1, 22, 0xff);
	assert_int_equal(pmcount_event_nr_attrs(parse("uncore_imc_1/clockticks/")), 1);
	assert_int_equal(pmcount_event_nr_attrs(parse("ddr/reads/")), 2);
	assert_int_equal(pmcount_event_nr_attrs(parse("*imc*/clockticks/")), 2);
	assert_refused("*/clockticks/", "to say which");
	assert_refused("clockticks", "power/clockticks/ or uncore_imc_0/clockticks/");
}

static void other_spellings_of_perf(void **state)
{
	const struct perf_event_attr *attr;

	(void)state;
	assert_string_equal(pmcount_event_name(parse("instructions/name=x/")), "x");
	assert_encoding(get(0), 0, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	assert_int_equal(pmcount_event_attr(parse("cycles/config1=3/"), 0)->config1, 3);
	assert_true(pmcount_event_attr(parse("cycles//u"), 0)->exclude_kernel);
	assert_int_equal(pmcount_event_attr(parse("cycles:P"), 0)->precise_ip, 0);
	assert_int_equal(pmcount_event_group(parse("{cycles,instructions}:W")), 0);
	assert_encoding(parse("cpu/MEM-LOADS/"), 0, 4, 0x1cd);
	assert_encoding(parse("cp*/mem-loads/"), 0, 4, 0x1cd);
	attr = pmcount_event_attr(parse("mem:0x1000/8:w:u"), 0);
	assert_true(attr->type == PERF_TYPE_BREAKPOINT && attr->bp_addr == 0x1000);
	assert_true(attr->bp_len == 8 && attr->bp_type == HW_BREAKPOINT_W && attr->exclude_kernel);
	attr = pmcount_event_attr(parse("mem:0x2000/2,mem:4096"), 0);
	assert_true(attr->bp_addr == 4096 && attr->bp_len == 4 &&
		    attr->bp_type == HW_BREAKPOINT_RW);
}

static void mistakes_name_their_token(void **state)
{
	char long_name[400] = "";

	(void)state;
	assert_refused("cs,cpu/event=0xd3,umask=0x1",
		       "slash is missing in 'cpu/event=0xd3,umask=0x1'");
	assert_refused("{cpu/event=1,cs}", "slash is missing in 'cpu/event=1,cs'");
	assert_refused("cpu/umask=0x100/", "'umask' is too large for its 8 bits");
	assert_refused("cpu/event=-1/", "not '-1'");
	assert_refused("cpu/evnt=1/", "no field 'evnt'");
	assert_refused("cpu/event=1,egde/", "no event or field 'egde'");
	assert_refused("cpu/by-mask/", "needs a value for 'umask'");
	assert_refused("gpu/event=1/", "no PMU 'gpu'");
	assert_refused("r10000000000000000", "more than 64 bits");
	assert_refused("cycles:z", "unknown modifier 'z'");
	assert_refused("cycles:pp", "precise");
	assert_refused("{cs,cs", "'}' is missing");
	assert_refused("{cs,{cs}}", "do not nest");
	assert_refused("cs}", "unexpected '}'");
	assert_refused("{cs}u", "missing before 'u'");
	assert_refused("cs,,cs", "name is missing");
	assert_refused("", "name is missing");
	assert_refused("topdown-retiring", "cannot be grouped");
	assert_refused("cpu/topdown-retiring/", "cannot be grouped");
	assert_refused("cpu/event=0,umask=0x81/", "cannot be grouped");
	assert_refused("r8000", "cannot be grouped");
	assert_refused("cycles/period=9/", "set it with -c or -F");
	assert_refused("cpu/event=1,freq=9/", "set it with -c or -F");
	assert_refused("mem-loads/call-graph=fp/", "set it with --call-graph");
	assert_refused("cpu/event=1,percore/", "term 'percore' is not supported");
	assert_refused("cycles/edge/", "write PMU/EVENT,edge=VALUE/");
	assert_refused("cycles/config/", "'config' is no term of this event");
	assert_refused("cycles/instructions/", "'instructions' is no term of this event");
	assert_refused("cycles:e", "drop the e");
	assert_refused("duration_time", "no event of the kernel");
	assert_refused("77:1", "has the type 77");
	assert_refused("l1d-loads-stores", "unknown event");
	assert_refused("l1d-", "unknown event");
	assert_refused("loads", "unknown event");
	assert_refused("mem:0x10:q", "no breakpoint");
	assert_refused(memset(long_name, 'a', sizeof(long_name) - 1), "longer than 255");
}

static void suggestions(void **state)
{
	(void)state;
	assert_refused("cylces:u", "did you mean 'cycles'?");
	assert_refused("L1-dcache-load-mises", "did you mean 'L1-dcache-load-misses'?");
	assert_refused("energy-pgk", "did you mean 'energy-pkg'?");
	assert_refused("cpu/mem-load/", "did you mean 'cpu/mem-loads/'?");
	assert_refused("xyzzy", "see 'pmcount list'");
}

static int resolve(void *resolver, const char *name, struct perf_event_attr *const *attrs)
{
	if (strcmp(name, resolver) != 0)
		return 0;
	attrs[0]->type = PERF_TYPE_RAW;
	attrs[0]->config = 0xc0;
	return 1;
}

static void resolver(void **state)
{
	static char name[] = "INST_RETIRED:ANY_P";
	const struct pmcount_event *event;

	(void)state;
	pmcount_events_set_resolver(events, resolve, NULL, name);
	assert_encoding(parse(name), 0, PERF_TYPE_RAW, 0xc0);
	event = parse("INST_RETIRED:ANY_P:u");
	assert_string_equal(pmcount_event_name(event), "INST_RETIRED:ANY_P:u");
	assert_true(pmcount_event_attr(event, 0)->exclude_kernel);
	assert_int_equal(pmcount_event_kind(event), PMCOUNT_EVENT_CORE);
}

static void one_attr_for_each_type_of_core(void **state)
{
	(void)state;
	parse("instructions,r8,cpu/event=8/,inst_retired");
	for (size_t i = 0; i < 4; i++) {
		assert_int_equal(pmcount_event_nr_attrs(get(i)), 2);
		assert_encoding(get(i), 0, 9001, 8);
		assert_encoding(get(i), 1, 9002, 8);
		for (int cpu = 0; cpu < 8; cpu++) {
			assert_int_equal(pmcount_event_on_cpu(get(i), 0, cpu), 0xb0 >> cpu & 1);
			assert_int_equal(pmcount_event_on_cpu(get(i), 1, cpu), 0x4f >> cpu & 1);
		}
	}
	assert_int_equal(pmcount_event_nr_attrs(parse("stall_backend")), 1);
	assert_encoding(parse("little/instructions/"), 0, 9002, 8);
}

static void a_type_of_core_that_is_offline_is_left_out(void **state)
{
	(void)state;
	parse("instructions,rcd,cpu/event=0xcd/,mem-loads");
	for (size_t i = 0; i < 4; i++) {
		assert_int_equal(pmcount_event_nr_attrs(get(i)), 1);
		if (i)
			assert_encoding(get(i), 0, PERF_TYPE_RAW, 0xcd);
	}
	assert_refused("cpu_atom/mem-loads/", "no CPU of the type cpu_atom is online");
}

#if defined(HAVE_LIBPFM) && defined(__x86_64__)
/* The codes are those of Intel's manual for Haswell. */
static void unit_masks_that_look_like_modifiers(void **state)
{
	(void)state;
	setenv("LIBPFM_FORCE_PMU", "hsw", 1);
	if (!vendor_available())
		skip();
	pmcount_events_set_resolver(events, vendor_resolve, vendor_names, NULL);
	assert_encoding(parse("L2_LINES_IN:I"), 0, PERF_TYPE_RAW, 0x1f1);
	assert_encoding(parse("L2_LINES_IN:S"), 0, PERF_TYPE_RAW, 0x2f1);
	assert_encoding(parse("L2_LINES_IN:S:u"), 0, PERF_TYPE_RAW, 0x2f1);
	assert_false(pmcount_event_attr(get(0), 0)->exclude_idle);
	assert_encoding(parse("INST_RETIRED:ANY_P:I"), 0, PERF_TYPE_RAW, 0xc0);
	assert_true(pmcount_event_attr(get(3), 0)->exclude_idle);
	assert_encoding(parse("INST_RETIRED:ANY_P:S"), 0, PERF_TYPE_RAW, 0xc0);
}
#endif

#define ON(machine, test) \
	cmocka_unit_test_prestate_setup_teardown(test, setup, teardown, (void *)(machine))

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON(server, generic_names),
		ON(server, one_event_in_every_spelling),
		ON(server, modifiers),
		ON(server, fields_and_aliases),
		ON(server, the_order_of_terms_does_not_matter),
		ON(server, uncore),
		ON(server, other_spellings_of_perf),
		ON(server, mistakes_name_their_token),
		ON(server, suggestions),
		ON(server, resolver),
#if defined(HAVE_LIBPFM) && defined(__x86_64__)
		ON(server, unit_masks_that_look_like_modifiers),
#endif
		ON(big_little, one_attr_for_each_type_of_core),
		ON(atoms_offline, a_type_of_core_that_is_offline_is_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
