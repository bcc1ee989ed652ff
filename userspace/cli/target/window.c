// SPDX-License-Identifier: GPL-2.0-only
/* Enabling and disabling the events, by the clock or by commands from another program. */
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "window.h"

#define CONTROL_FORMS "fifo:CTL[,ACK] or fd:CTL[,ACK]"

enum {
	OPT_CONTROL = LONG_OPTION,
	OPT_TIMEOUT
};

static const struct argp_option option_table[] = {
	OPTION("delay", 'D', "MS",
	       "enable the events only after MS milliseconds, or in ranges such as 10-20,30-40; -1 starts with them disabled"),
	OPTION("control", OPT_CONTROL,
	       "fifo:|fd:", "take the commands enable, disable, stop and ping from " CONTROL_FORMS),
	OPTION("timeout", OPT_TIMEOUT, "MS", "stop after MS milliseconds, and end COMMAND"),
	{},
};

/* Add the time at *@text to the toggles, and step over it and one of the characters in @ends. */
static bool add_toggle(struct window *window, const char **text, const char *ends)
{
	char *end;
	uint64_t ms = strtoull(*text, &end, 10), time = ms * NSEC_PER_MSEC;

	if (!isdigit((unsigned char)**text) || ms > INT_MAX || !strchr(ends, *end) ||
	    (window->toggles && time <= arrlast(window->toggles)))
		return false;
	arrput(window->toggles, time);
	*text = end + (*end && end[1]);
	return true;
}

static void parse_delay(struct window *window, const char *value)
{
	const char *text = value;
	bool valid = true;

	arrfree(window->toggles);
	window->delay = 0;
	window->starts_disabled = true;
	if (!strcmp(value, "-1"))
		return;
	if (!strchr(value, '-')) {
		valid = add_toggle(window, &text, "");
		window->delay = valid ? window->toggles[0] : 0;
	}
	while (valid && *text)
		valid = add_toggle(window, &text, "-") && add_toggle(window, &text, ",");
	if (!valid || !window->toggles)
		die("-D takes milliseconds, rising ranges of them such as 10-20,30-40, or -1; not '%s'",
		    value);
	if (!window->toggles[0]) {
		arrdel(window->toggles, 0);
		window->starts_disabled = false;
	}
}

/* With both ends open, the FIFO needs no peer yet, and outlasts any number of them. */
static int open_fifo(const char *path)
{
	struct stat file;
	int fd;

	if (!stat(path, &file) && !S_ISFIFO(file.st_mode))
		die("--control: %s is not a FIFO: make one with mkfifo", path);
	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		die("--control: cannot open %s: %m%s", path,
		    errno == ENOENT ? "; make it with mkfifo" : "");
	return fd;
}

/* @wrong_mode is O_RDONLY or O_WRONLY. The command inherits the original. */
static int copy_descriptor(const char *text, int wrong_mode)
{
	int fd = (int)parse_number("--control fd:", text, 0, INT_MAX), flags = fcntl(fd, F_GETFL);

	/* Only descriptors that the tool has opened itself are close-on-exec. */
	if (flags < 0 || (flags & O_ACCMODE) == wrong_mode || (fcntl(fd, F_GETFD) & FD_CLOEXEC))
		die("--control: descriptor %d is not open for %s: open it in the shell, as with '%d<>FIFO'",
		    fd, wrong_mode == O_RDONLY ? "writing" : "reading", fd);
	fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (fd < 0)
		die("--control: cannot copy descriptor %s: %m", text);
	return fd;
}

static void parse_control(struct window *window, const char *value)
{
	char *copy = xstrdup(value), *ack = copy;
	const char *kind = strsep(&ack, ":"), *control = strsep(&ack, ",");
	bool is_fifo = !strcmp(kind, "fifo");

	if (window->control_fd >= 0)
		die("--control can be given only once");
	if (!control || !*control || (!is_fifo && strcmp(kind, "fd") != 0))
		die("--control takes " CONTROL_FORMS ", not '%s'", value);
	window->control_fd = is_fifo ? open_fifo(control) : copy_descriptor(control, O_WRONLY);
	if (ack && *ack) {
		window->ack_fd = is_fifo ? open_fifo(ack) : copy_descriptor(ack, O_RDONLY);
		signal(SIGPIPE, SIG_IGN);
	}
	free(copy);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct window *window = state->input;

	switch (key) {
	case 'D':
		parse_delay(window, value);
		return 0;
	case OPT_CONTROL:
		parse_control(window, value);
		return 0;
	case OPT_TIMEOUT:
		window->timeout = parse_number("--timeout", value, 0, INT_MAX) * NSEC_PER_MSEC;
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

const struct argp window_argp = { .options = option_table, .parser = parse_option };

void window_init(struct window *window)
{
	*window = (struct window){ .control_fd = -1, .ack_fd = -1 };
}

static void close_once(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void window_free(struct window *window)
{
	close_once(&window->control_fd);
	close_once(&window->ack_fd);
	arrfree(window->toggles);
}

void window_reset(struct window *window)
{
	window->enabled = !window->starts_disabled;
	window->was_disabled = window->starts_disabled;
	window->stopped = false;
	window->nr_toggled = 0;
	window->enabled_before = 0;
}

uint64_t window_release(struct window *window)
{
	if (!window->enabled)
		notice("Events disabled");
	window->released = window->enabled_at = clock_ns(CLOCK_MONOTONIC);
	return window->released + window->delay;
}

uint64_t window_time_enabled(const struct window *window, uint64_t now)
{
	return window->enabled_before + (window->enabled ? now - window->enabled_at : 0);
}

static uint64_t next_toggle(const struct window *window)
{
	if (window->nr_toggled == arrlenu(window->toggles))
		return UINT64_MAX;
	return window->released + window->toggles[window->nr_toggled];
}

static uint64_t end_of_run(const struct window *window)
{
	return window->timeout ? window->released + window->delay + window->timeout : UINT64_MAX;
}

uint64_t window_deadline(const struct window *window)
{
	uint64_t deadline = MIN(next_toggle(window), end_of_run(window));

	return deadline == UINT64_MAX ? 0 : deadline;
}

/* The message is printed while the events are disabled, so that they do not count it. */
static void set_enabled(struct window *window, bool enabled, window_enable_fn *enable,
			void *context)
{
	uint64_t now;

	if (window->enabled == enabled || !enable)
		return;
	if (enabled)
		notice("Events enabled");
	now = clock_ns(CLOCK_MONOTONIC);
	window->enabled_before = window_time_enabled(window, now);
	window->enabled_at = now;
	window->enabled = enabled;
	window->was_disabled = true;
	enable(context, enabled);
	if (!enabled)
		notice("Events disabled");
}

static bool is_ready(int fd, short events)
{
	struct pollfd wanted = { .fd = fd, .events = events };

	return fd >= 0 && poll(&wanted, 1, 0) > 0;
}

/* perf sends the NUL too, and programs read all five bytes. A peer that reads none loses them. */
static void acknowledge(struct window *window)
{
	static const char ack[] = "ack\n";

	if (is_ready(window->ack_fd, POLLOUT) && write(window->ack_fd, ack, sizeof(ack)) < 0) {
		notice("--control: cannot send acknowledgements any more: %m");
		close_once(&window->ack_fd);
	}
}

static bool is_command(const char *text)
{
	return !strcmp(text, "enable") || !strcmp(text, "disable") || !strcmp(text, "stop") ||
	       !strcmp(text, "ping");
}

/* Whatever the command, it is acknowledged, so that its sender never waits for ever. */
static void obey(struct window *window, window_enable_fn *enable, void *context)
{
	char *command = window->input;

	while (window->input_length && isspace((unsigned char)command[window->input_length - 1]))
		command[--window->input_length] = '\0';
	if (!window->input_length)
		return;
	if (!is_command(command))
		notice("--control: ignoring '%s': the commands are enable, disable, stop and ping, and they apply to all events",
		       command);
	else if (!strcmp(command, "stop"))
		window->stopped = true;
	else if (strcmp(command, "ping") != 0)
		set_enabled(window, !strcmp(command, "enable"), enable, context);
	window->input_length = 0;
	/* The same FIFO may have been given twice. */
	if (strcmp(command, "ack") != 0)
		acknowledge(window);
}

/* As in perf, a command ends at a newline, at a NUL, or where the sender has stopped writing. */
static void read_commands(struct window *window, window_enable_fn *enable, void *context)
{
	char bytes[PIPE_BUF];
	ssize_t size = read(window->control_fd, bytes, sizeof(bytes));

	if (!size || (size < 0 && errno != EAGAIN && errno != EINTR))
		close_once(&window->control_fd);
	for (ssize_t i = 0; i < size; i++) {
		if (!bytes[i] || bytes[i] == '\n') {
			obey(window, enable, context);
		} else if (window->input_length < sizeof(window->input) - 1) {
			window->input[window->input_length++] = bytes[i];
			window->input[window->input_length] = '\0';
		}
	}
	if (is_command(window->input))
		obey(window, enable, context);
}

void window_update(struct window *window, window_enable_fn *enable, void *context)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	while (next_toggle(window) <= now)
		set_enabled(window, (window->nr_toggled++ & 1) != window->starts_disabled, enable,
			    context);
	if (is_ready(window->control_fd, POLLIN))
		read_commands(window, enable, context);
	window->stopped |= end_of_run(window) <= now;
}
