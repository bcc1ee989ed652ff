/* SPDX-License-Identifier: GPL-2.0-only */
/* When the events are enabled, and when the run is cut short: -D, --control and --timeout. */
#ifndef PMCOUNT_TARGET_WINDOW_H
#define PMCOUNT_TARGET_WINDOW_H

#include "util/options.h"

struct window {
	/* From the options. */
	bool starts_disabled;
	uint64_t *toggles; /* when -D enables and disables, in turn, after the release */
	uint64_t delay;	   /* of -D with one number: the run's clock starts that much later */
	uint64_t timeout;  /* on the run's clock; 0 for none */
	int control_fd, ack_fd;
	char input[64]; /* the start of a command that has not all arrived */
	size_t input_length;

	/* Of the present run. Times are on CLOCK_MONOTONIC. */
	bool enabled;
	bool was_disabled; /* at some time, so the counts are not of the whole run */
	bool stopped;	   /* by the timeout, or by the command "stop" */
	size_t nr_toggled;
	uint64_t released;
	uint64_t enabled_at,
		enabled_before; /* the latest enabling, and the time enabled till then */
};

/* Starts or stops the events. */
typedef void window_enable_fn(void *context, bool enable);

/* The input of this parser is a struct window. */
extern const struct argp window_argp;

void window_init(struct window *window);
void window_free(struct window *window);
/* Get ready for a run. */
void window_reset(struct window *window);
/* The run begins. Returns when its clock starts. */
uint64_t window_release(struct window *window);
/* When window_update() next has something to do, unless the control_fd is readable first; or 0. */
uint64_t window_deadline(const struct window *window);
/* Do what is due, and what the control_fd asks for. @enable may be NULL. */
void window_update(struct window *window, window_enable_fn *enable, void *context);
/* For how long the events have been enabled, up to @now. */
uint64_t window_time_enabled(const struct window *window, uint64_t now);

#endif
