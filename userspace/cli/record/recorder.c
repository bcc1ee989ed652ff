// SPDX-License-Identifier: GPL-2.0-only
/* One recording, from attaching to closing the file. */
#include <malloc.h>
#include <signal.h>
#include <sys/sysinfo.h>

#include "buildid_cache.h"
#include "recorder.h"
#include "summary.h"
#include "util/proc.h"

/* How often the file is brought up to date. A killed recorder loses no more than this. */
#define TICK_NS (500 * NSEC_PER_MSEC)
#define PROGRESS_AFTER_NS (2 * NSEC_PER_SEC)

struct recorder {
	const struct record_options *options;
	struct perfdata_config config;
	struct pmcount_session *session;
	struct tasks tasks;
	struct write_queue queue;
	const struct output *output;
	struct perfdata_writer writer;
	struct drain drain;
	struct pmcount_totals totals;

	struct rotation *rotation;	    /* NULL if all records go to one file */
	uint64_t file_start, segment_start; /* as queue_total() was then */
	uint64_t segment_size;
	uint64_t checkpoint_size; /* of the latest, which has a note for each live thread */
	uint64_t checkpoint_lost; /* the samples that had been lost by then */
	uint64_t nr_periods;	  /* of --switch-output=TIME, at the latest switch */
};

static const struct rusage unknown_usage;

static int attach(void *context, pid_t tid, int cpu)
{
	struct recorder *recorder = context;
	int result = cpu < 0 ? pmcount_session_attach_thread(recorder->session, tid) :
			       pmcount_session_attach_cpu(recorder->session, cpu);

	/* A thread that inherited the session may be older than the side-band events. */
	if (result < 0 && result != -EEXIST)
		return result;
	if (!recorder->tasks.mappings)
		tasks_open(&recorder->tasks, recorder->session, &recorder->queue);
	if (cpu < 0)
		must(pmcount_mappings_add_thread(recorder->tasks.mappings, tid));
	return result;
}

static void note_target(struct recorder *recorder)
{
	static const enum perfdata_target targets[] = {
		[TARGET_COMMAND] = PERFDATA_TARGET_COMMAND,
		[TARGET_THREADS] = PERFDATA_TARGET_THREADS,
		[TARGET_CPUS] = PERFDATA_TARGET_CPUS,
	};
	const struct window *window = &recorder->options->target->window;
	struct perfdata_start *start = &recorder->config.start;
	enum pmcount_mappings_source source =
		pmcount_mappings_info(recorder->tasks.mappings)->source;

	start->target = targets[target_kind(recorder->options->target)];
	if (window->starts_disabled || arrlenu(window->toggles) || window->control_fd >= 0)
		start->flags |= PERFDATA_START_F_WINDOWS;
	if (source == PMCOUNT_MAPPINGS_PROC)
		start->flags |= PERFDATA_START_F_NO_SIDEBAND;
	else if (recorder->options->target->verbose)
		notice("mappings and names come from %s",
		       source == PMCOUNT_MAPPINGS_CPUS ?
			       "an event on each CPU" :
			       "the module, while a measured thread runs");
	if (start->target == PERFDATA_TARGET_CPUS)
		must(pmcount_mappings_add_process(recorder->tasks.mappings, -1));
}

static bool samples_kernel(const struct perfdata_config *config)
{
	for (size_t i = 0; i < config->start.nr_members; i++) {
		if (!config->attrs[i].exclude_kernel)
			return true;
	}
	return false;
}

static void note_start(struct recorder *recorder)
{
	struct perfdata_start *start = &recorder->config.start;
	struct pmcount_clocks clocks;

	must(pmcount_session_read(recorder->session, &recorder->totals));
	start->max_rate = recorder->totals.max_rate;
	must(pmcount_session_clocks(recorder->session, &clocks));
	start->wall_time = clock_ns(CLOCK_REALTIME);
	start->note = note_header(PERFDATA_NOTE_START, recording_time(start, &clocks), 0);
}

/* A pause's snapshots hold what each thread has counted since its last sample. */
static void enable(void *context, bool enabled)
{
	struct recorder *recorder = context;

	must(enabled ? pmcount_session_start(recorder->session) :
		       pmcount_session_pause(recorder->session));
	drain_round(&recorder->drain, enabled ? ROUND_PLAIN : ROUND_SO_FAR);
}

static void start_writing(struct recorder *recorder)
{
	const struct rotation_options *options = &recorder->options->rotation;
	struct perfdata_writer *writer = &recorder->writer;

	if (options->overwrite || options->switch_output) {
		/* As in perf, --overwrite keeps a ring's worth for each CPU. */
		recorder->segment_size = pmcount_session_config(recorder->session)->ring_size /
					 ROTATION_SEGMENTS * (uint64_t)get_nprocs();
		recorder->rotation = rotation_new(options, &recorder->config, recorder->output,
						  writer);
		queue_start(&recorder->queue, rotation_consume, recorder->rotation);
		return;
	}
	if (perfdata_writer_open(writer, recorder->output, &recorder->config))
		die("cannot write to %s: %s; name another output with -o", recorder->output->name,
		    strerror(writer->error));
	queue_start(&recorder->queue, perfdata_writer_write, writer);
}

/* All that can fail comes before the command is let go, and before any file is replaced. */
static void begin(struct recorder *recorder)
{
	struct target *target = recorder->options->target;

	signals_catch_one(SIGUSR2);
	recorder->session = configure_session(recorder->options, &recorder->config);
	recorder->output = output_open(recorder->options->output, signals_stop_request);
	if (recorder->output->is_stream && recorder->options->rotation.switch_output)
		die("--switch-output renames files, and %s is not one: name a file with -o",
		    recorder->output->name);
	target_prepare(target, recorder->options->command);
	/* Only now, so that the command keeps its own. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	target_configure(target, recorder->session);
	target_attach(target, attach, recorder);
	note_target(recorder);
	note_start(recorder);

	if (!recorder->options->no_build_id_cache)
		build_id_cache_open();
	start_writing(recorder);
	tasks_begin(&recorder->tasks, samples_kernel(&recorder->config),
		    recorder->options->all_cgroups);
	drain_open(&recorder->drain, recorder->session, &recorder->tasks, &recorder->config);
	enable(recorder, target->window.enabled);
	drain_totals(&recorder->drain, &recorder->totals, NULL);
	target_release(target);
	output_keep();
}

static void read_totals(struct recorder *recorder)
{
	uint32_t budget = recorder->totals.max_rate;

	must(pmcount_session_read(recorder->session, &recorder->totals));
	if (recorder->totals.max_rate >= budget)
		return;
	notice("the budget fell from %u to %u samples a second: kernel.perf_event_max_sample_rate is now %llu",
	       budget, recorder->totals.max_rate,
	       (unsigned long long)sysctl_read(SYSCTL_MAX_RATE, 0));
}

/*
 * See rotation.h. Counting goes on, and each thread's next sample has its whole delta. But after a
 * loss that delta would bring this file's counts into the next, so the checkpoint's notes take it.
 */
static void write_checkpoint(struct recorder *recorder, bool ends_file)
{
	uint64_t before = queue_total(&recorder->queue);

	read_totals(recorder);
	if (recorder->totals.lost_samples > recorder->checkpoint_lost &&
	    recorder->options->throttle != PMCOUNT_THROTTLE_FREEZE)
		must(pmcount_reader_snapshot(recorder->drain.reader));
	else
		must(pmcount_reader_peek(recorder->drain.reader));
	recorder->checkpoint_lost = recorder->totals.lost_samples;
	drain_round(&recorder->drain, ROUND_SO_FAR);
	drain_losses(&recorder->drain, &recorder->totals);
	drain_totals(&recorder->drain, &recorder->totals, ends_file ? &unknown_usage : NULL);
	recorder->segment_start = queue_total(&recorder->queue);
	recorder->checkpoint_size = recorder->segment_start - before;
	if (!ends_file)
		return;
	recorder->file_start = recorder->segment_start;
	queue_submit(&recorder->queue);
}

/* However many threads there are, the checkpoints cost no more than the records between them. */
static bool is_segment_full(const struct recorder *recorder)
{
	return queue_total(&recorder->queue) - recorder->segment_start >=
	       MAX(recorder->segment_size, recorder->checkpoint_size);
}

static bool is_time_to_switch(struct recorder *recorder)
{
	const struct rotation_options *options = &recorder->options->rotation;
	uint64_t start = recorder->options->target->start, before = recorder->nr_periods;

	if (options->time) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		recorder->nr_periods = (now - MIN(now, start)) / options->time;
	}
	if (signals_take_usr2()) {
		if (options->switch_output)
			return true;
		notice("SIGUSR2 is ignored without --switch-output");
	}
	return recorder->nr_periods > before ||
	       (options->size &&
		queue_total(&recorder->queue) - recorder->file_start >= options->size);
}

/* Returns false if the output has failed. */
static bool wake(void *context, bool tick)
{
	struct recorder *recorder = context;
	const struct pmcount_totals *totals = &recorder->totals;
	struct drain *drain = &recorder->drain;
	bool overwrite = recorder->options->rotation.overwrite;
	uint64_t elapsed;

	if (recorder->writer.error)
		return false;
	drain_round(drain, ROUND_PLAIN);
	if (is_time_to_switch(recorder))
		write_checkpoint(recorder, true);
	else if (overwrite && is_segment_full(recorder))
		write_checkpoint(recorder, false);
	if (!tick)
		return true;
	read_totals(recorder);
	if (overwrite) {
		/* Over a long run, memory would otherwise creep up to that of the worst burst. */
		queue_trim(drain->queue);
		malloc_trim(0);
	} else {
		drain_totals(drain, totals, NULL);
	}
	queue_flush(drain->queue);
	elapsed = drain->time - drain->start->note.time;
	if (elapsed >= PROGRESS_AFTER_NS)
		progress("%.0f s, %llu samples, %llu lost, %.1f MB", seconds(elapsed),
			 (unsigned long long)totals->samples,
			 (unsigned long long)totals->lost_samples, recorder->writer.size / 1e6);
	return true;
}

static bool close_recording(struct recorder *recorder)
{
	struct perfdata_writer *writer = &recorder->writer;
	struct buffer build_ids = build_id_table_section(&recorder->tasks.build_ids);
	int error;

	recorder->config.first_sample = recorder->drain.first_sample;
	recorder->config.last_sample = recorder->drain.last_sample;
	queue_stop(&recorder->queue);
	if (recorder->rotation)
		rotation_free(recorder->rotation);
	else if (!perfdata_writer_close(writer, &build_ids))
		summary_print_file(recorder->output->name, writer->size);
	error = writer->error;
	free(build_ids.data);
	drain_close(&recorder->drain);
	tasks_close(&recorder->tasks);
	if (error)
		complain(
			"cannot write to %s: %s; the recording ends early, and is readable up to there, at byte %llu",
			recorder->output->name,
			error == ETIMEDOUT && recorder->output->may_stall ? "nobody reads it" :
									    strerror(error),
			(unsigned long long)writer->size);
	return !error;
}

/* Returns whether the recording is complete. */
static bool finish(struct recorder *recorder)
{
	if (recorder->options->target->window.enabled)
		must(pmcount_session_pause(recorder->session));
	else
		must(pmcount_reader_snapshot(recorder->drain.reader));
	drain_round(&recorder->drain, ROUND_FINAL);
	recorder->tasks.lost = pmcount_mappings_lost(recorder->tasks.mappings);
	read_totals(recorder);
	drain_totals(&recorder->drain, &recorder->totals,
		     target_usage(recorder->options->target) ?: &unknown_usage);
	summary_print(&recorder->config, &recorder->totals, &recorder->drain.tally,
		      recorder->tasks.lost);
	if (!recorder->totals.samples)
		target_mention_children(recorder->options->target);
	return close_recording(recorder);
}

/* A command's work may be worth more than its profile, so it is left to finish. */
static void abandon(struct recorder *recorder)
{
	struct target *target = recorder->options->target;

	must(pmcount_session_pause(recorder->session));
	close_recording(recorder);
	if (*recorder->options->command) {
		notice("waiting for %s, which goes on unrecorded", *recorder->options->command);
		target_run(target, NULL);
	}
}

int record(const struct record_options *options)
{
	struct recorder recorder = { .options = options };
	struct run_hooks hooks = {
		.interval = TICK_NS, .wake = wake, .enable = enable, .context = &recorder
	};
	bool complete = false;
	int status;

	begin(&recorder);
	hooks.fds[0] = pmcount_session_fd(recorder.session);
	hooks.fds[1] = pmcount_mappings_fd(recorder.tasks.mappings);
	if (target_run(options->target, &hooks))
		complete = finish(&recorder);
	else
		abandon(&recorder);
	status = target_finish(options->target);
	pmcount_session_close(recorder.session);
	return complete ? status : EXIT_TROUBLE;
}
