// SPDX-License-Identifier: GPL-2.0-only
/* What is measured: a command, running threads or CPUs. */
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>

#include "target.h"
#include "util/proc.h"

/* A longer list of ids would not fit in a message. */
#define MAX_LIST_SHOWN 1500

struct target *target_new(void)
{
	struct target *target = xcalloc(1, sizeof(*target));

	signals_save();
	child_raise_limits();
	target->events = events_new();
	window_init(&target->window);
	return target;
}

static void add_ids(struct target *target, int option, const char *value)
{
	char *old = target->option_text;

	if (option == 'C' && !ids_parse(&target->ids, value, IDS_MAX_CPU, true))
		die("-C takes a list of CPUs such as 0,2-3, not '%s'", value);
	if (option != 'C' &&
	    (!ids_parse(&target->ids, value, INT_MAX - 1, false) || ids_has(target->ids, 0)))
		die("-%c takes a list of ids such as 120,135, not '%s'", option, value);
	target->option_text = old ? xasprintf("%s,%s", old, value) : xstrdup(value);
	free(old);
}

static void choose_target(struct target *target, int option, const char *value)
{
	/* As in perf, -C narrows -a. */
	if (target->option && target->option != option &&
	    (target_kind(target) != TARGET_CPUS || option == 'p' || option == 't'))
		die("-%c and -%c cannot be used together", target->option, option);
	if (target->option != 'C')
		target->option = option;
	if (option != 'a')
		add_ids(target, option, value);
}

void target_check_rights(const struct target *target)
{
	struct pmcount_events *clock;
	const struct pmcount_event *event;
	int fd;

	if (target_kind(target) != TARGET_CPUS)
		return;
	clock = must_have(pmcount_events_new());
	must(pmcount_events_parse(clock, "cpu-clock"));
	event = pmcount_events_get(pmcount_events_count(target->events) ? target->events : clock,
				   0);
	fd = pmcount_event_open(event, pmcount_event_attr(pmcount_events_get(clock, 0), 0), -1,
				sched_getcpu(), -1);
	if (fd == -EACCES)
		must(fd);
	if (fd >= 0)
		close(fd);
	pmcount_events_free(clock);
}

static const struct argp_option option_table[] = {
	OPTION("event", 'e', "EVENTS", "a list of events, as for perf"),
	OPTION("all-cpus", 'a', NULL, "measure every CPU"),
	OPTION("cpu", 'C', "LIST", "measure these CPUs, such as 0,2-3"),
	OPTION("pid", 'p', "PID,...", "measure these running processes"),
	OPTION("tid", 't', "TID,...", "measure these running threads"),
	OPTION("no-inherit", 'i', NULL, "leave out the threads and children that are started"),
	OPTION("verbose", 'v', NULL, "say where the counters are placed"),
	{},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct target *target = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &target->window;
		state->child_inputs[1] = &target->cgroups;
		return 0;
	case ARGP_KEY_SUCCESS:
		if (target->cgroups.list && target_kind(target) == TARGET_THREADS)
			die("cgroups are measured on CPUs, so they cannot be used with -%c",
			    target->option);
		if (target->cgroups.list)
			choose_target(target, 'a', NULL);
		return 0;
	case 'e':
		must(pmcount_events_parse(target->events, value));
		target->wants_precision |= events_ask_for_precision(value);
		return 0;
	case 'i':
		target->no_inherit = true;
		return 0;
	case 'v':
		target->verbose = true;
		return 0;
	case 'a':
	case 'C':
	case 'p':
	case 't':
		choose_target(target, key, value);
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp_child children[] = { { .argp = &window_argp },
					      { .argp = &cgroups_argp },
					      {} };
static const struct argp argp = { .options = option_table,
				  .parser = parse_option,
				  .children = children };
const struct argp_child target_options[] = { { .argp = &argp }, {} };

enum target_kind target_kind(const struct target *target)
{
	if (!target->option)
		return TARGET_COMMAND;
	return target->option == 'a' || target->option == 'C' ? TARGET_CPUS : TARGET_THREADS;
}

bool target_inherits(const struct target *target)
{
	return (!target->option || target->option == 'p') && !target->no_inherit;
}

char *target_describe(const struct target *target)
{
	struct buffer text;
	FILE *out;

	switch (target->option) {
	case 'a':
		return xstrdup("'system wide'");
	case 'C':
		return xasprintf("'CPU(s) %s'", target->option_text);
	case 'p':
		return xasprintf("process id '%s'", target->option_text);
	case 't':
		return xasprintf("thread id '%s'", target->option_text);
	}
	out = buffer_open(&text);
	fputc('\'', out);
	for (char **word = target->child.argv; *word; word++)
		fprintf(out, "%s%c", *word, word[1] ? ' ' : '\'');
	buffer_close(out);
	return text.data;
}

static size_t count_cpus(const char *state)
{
	int *cpus = list_cpus(state);
	size_t count = arrlenu(cpus);

	arrfree(cpus);
	return count;
}

static void check_cpus(const int *cpus)
{
	int *online = list_cpus("online"), *present = list_cpus("present");

	array_for_each(cpu, cpus) {
		if (!ids_has(present, *cpu))
			die("there is no CPU %d: 'lscpu' lists this machine's", *cpu);
		if (!ids_has(online, *cpu))
			die("CPU %d is offline: leave it out, or run 'sudo chcpu -e %d'", *cpu,
			    *cpu);
	}
	arrfree(online);
	arrfree(present);
}

void target_prepare(struct target *target, char **command)
{
	bool has_command = command && *command;

	if (!has_command && !target->option)
		die("nothing to measure: give a command, or one of -a, -C, -p and -t");
	if (target->option == 'C')
		check_cpus(target->ids);
	if (target_kind(target) == TARGET_THREADS)
		target_watch_tasks(target);
	window_reset(&target->window);
	target->signal_fd = signals_catch();
	if (has_command)
		child_fork(&target->child, command);
}

void target_configure(struct target *target, struct pmcount_session *session)
{
	target->session = session;
	must(pmcount_session_set(session, PMCOUNT_OPT_INHERIT, target_inherits(target)));
	must(pmcount_session_set(session, PMCOUNT_OPT_ON_EXEC, !target->option));
	cgroups_add_to_session(&target->cgroups, session);
}

static int attach_thread(void *context, pid_t tid, bool late)
{
	struct target *target = context;

	if (late && target->no_inherit)
		return -EEXIST;
	target->rescanning = late;
	return target->attach(target->context, tid, -1);
}

/* Returns false if @id has ended. */
static bool attach_task(struct target *target, pid_t id)
{
	int result = target->option == 't' ? attach_thread(target, id, false) :
					     pmcount_session_attach_process(target->session, id,
									    attach_thread, target);

	target->rescanning = false;
	/* A zombie is refused for lack of permission. Without descriptors, all threads seem gone. */
	if (result == -ESRCH ||
	    (result < 0 && result != -EMFILE && target->option == 't' && thread_is_gone(id)))
		return false;
	if (result == -ETIMEDOUT)
		notice("%s", pmcount_error());
	else
		must(result);
	return true;
}

static void attach_tasks(struct target *target)
{
	bool any = false;

	array_for_each(id, target->ids)
		any |= attach_task(target, *id);
	if (!any)
		die("%s has ended already", target_describe(target));
}

/* If attaching a new CPU fails during the run, warn and keep counting. */
void target_attach_online_cpus(struct target *target, bool running)
{
	int *online = list_cpus("online");

	for (size_t i = 0; i < arrlenu(online); i++) {
		int cpu = online[i], result;

		if (ids_has(target->attached_cpus, cpu))
			continue;
		result = target->attach(target->context, -1, cpu);
		if (result == -ENODEV)
			continue;
		if (result < 0 && running)
			notice("CPU %d has come online, and is not measured: %s", cpu,
			       pmcount_error());
		else
			must(result);
		ids_add(&target->attached_cpus, cpu);
	}
	arrfree(online);
}

void target_attach(struct target *target, target_attach_fn *attach, void *context)
{
	target->attach = attach;
	target->context = context;
	switch (target->option) {
	case 'a':
		target->nr_present_cpus = count_cpus("present");
		target->nr_possible_cpus = count_cpus("possible");
		target_attach_online_cpus(target, false);
		break;
	case 'C':
		array_for_each(cpu, target->ids)
			must(attach(context, -1, *cpu));
		break;
	case 'p':
	case 't':
		attach_tasks(target);
		break;
	default:
		must(attach(context, target->child.pid, -1));
	}
	if (target->verbose && target->session)
		notice("the counters are %s", pmcount_session_placement(target->session));
}

/* Add the descendants of the process @parent to @pids, but for the tool and its own. */
static void find_children(int parent, int **pids)
{
	char pattern[64], *word = NULL;
	size_t size = 0;
	glob_t files;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", parent);
	if (glob(pattern, GLOB_NOSORT, NULL, &files))
		return;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "re");

		while (file && getdelim(&word, &size, ' ', file) > 0) {
			int pid = (int)strtol(word, NULL, 10);

			if (pid != getpid() && !thread_is_gone(pid) && ids_add(pids, pid))
				find_children(pid, pids);
		}
		if (file)
			fclose(file);
	}
	free(word);
	globfree(&files);
}

bool target_mention_children(const struct target *target)
{
	size_t count = target->option == 'p' ? arrlenu(target->ids) : 0;
	struct buffer list;
	int *pids = NULL;
	FILE *out = buffer_open(&list);

	for (size_t i = 0; i < count; i++)
		ids_add(&pids, target->ids[i]);
	for (size_t i = 0; i < count; i++)
		find_children(target->ids[i], &pids);
	array_for_each(pid, pids)
		fprintf(out, "%s%d", pid == pids ? "" : ",", *pid);
	buffer_close(out);
	if (arrlenu(pids) > count)
		notice("-p leaves out the children that a process has already: to measure them too, %s%s",
		       list.size < MAX_LIST_SHOWN ? "use -p " : "add them to it",
		       list.size < MAX_LIST_SHOWN ? list.data : "");
	count = arrlenu(pids) - count;
	free(list.data);
	arrfree(pids);
	return count;
}

void target_release(struct target *target)
{
	target->start = window_release(&target->window);
	if (target->child.pid)
		child_release(&target->child);
}

int target_finish(struct target *target)
{
	target->session = NULL;
	target_unwatch_tasks(target);
	arrfree(target->attached_cpus);
	if (!target->child.pid)
		return 0;
	child_finish(&target->child);
	/* A command that is ended on request has not failed. */
	if (target->window.stopped && target->child.status == 128 + SIGTERM)
		return 0;
	return target->child.status;
}

bool target_is_whole_command(const struct target *target)
{
	return !target->option && !target->window.was_disabled;
}

const struct rusage *target_usage(const struct target *target)
{
	return target_is_whole_command(target) && target->child.ended ? &target->child.usage : NULL;
}

void target_free(struct target *target)
{
	cgroups_free(&target->cgroups);
	window_free(&target->window);
	arrfree(target->ids);
	free(target->option_text);
	pmcount_events_free(target->events);
	free(target);
}
