// SPDX-License-Identifier: GPL-2.0-only
/* The output file: opening it, keeping the one before, renaming it, and writing to it. */
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "output.h"

/* What an exit must undo is static, since atexit() passes no argument. */
static struct output the_output;
static char *created;  /* the file that was created */
static char *replaced; /* the recording whose name it will get */
static char *old;      /* that recording's new name */
static bool was_empty; /* an empty file is being written in place */
static char *resolved; /* the path without links, once files are being rotated */

static void undo(void)
{
	if (created)
		unlink(created);
	if (was_empty && ftruncate(the_output.fd, 0))
		notice("cannot empty %s again: %m", the_output.name);
}

static bool is_stdout(const struct stat *file)
{
	struct stat out;

	return !S_ISCHR(file->st_mode) && !fstat(STDOUT_FILENO, &out) &&
	       out.st_dev == file->st_dev && out.st_ino == file->st_ino;
}

static int use_stdout(void)
{
	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	the_output.name = "standard output";
	return fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ? -1 : fd;
}

/* A recording shows addresses and command lines, so as with perf only its owner may read it. */
static int create(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0)
		created = realpath(path, NULL);
	return fd;
}

/* In a directory with the sticky bit, such as /tmp, only root and the owners may rename a file. */
static bool may_rename(const char *path)
{
	char *parent = allocated(strndup(path, strrchr(path, '/') - path + 1));
	struct stat directory, file;
	uid_t user = geteuid();
	bool allowed = !user || lstat(path, &file) || stat(parent, &directory) ||
		       !(directory.st_mode & S_ISVTX) || file.st_uid == user ||
		       directory.st_uid == user;

	free(parent);
	errno = EPERM;
	return allowed;
}

/* A user's own read-only file is left alone. Another's, such as root's after sudo, is set aside. */
static int create_beside(const char *path, uid_t owner)
{
	struct stat file;
	char *name;
	int fd;

	replaced = realpath(path, NULL);
	if (!replaced || (owner == geteuid() && access(replaced, W_OK)) || !may_rename(replaced))
		return -1;
	old = xasprintf("%s.old", replaced);
	if (!lstat(old, &file) && S_ISDIR(file.st_mode))
		die("cannot keep %s as %s, which is a directory: name another output with -o", path,
		    old);
	if (!may_rename(old))
		die("cannot keep %s as %s, which is another user's: name another output with -o",
		    path, old);
	name = xasprintf("%s.XXXXXX", replaced);
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0)
		free(name);
	else
		created = name;
	return fd;
}

static int open_path(const char *path)
{
	struct stat file;
	int fd;

	the_output.is_stream = true;
	if (!strcmp(path, "-"))
		return use_stdout();
	if (stat(path, &file)) {
		the_output.is_stream = false;
		return errno == ENOENT ? create(path) : -1;
	}
	if (is_stdout(&file))
		return use_stdout();
	the_output.is_stream = !S_ISREG(file.st_mode);
	if (!the_output.is_stream && (file.st_size || access(path, W_OK)))
		return create_beside(path, file.st_uid);
	fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	was_empty = fd >= 0 && !the_output.is_stream;
	if (was_empty && (file.st_mode & 077) && fchmod(fd, file.st_mode & 0700))
		complain("cannot make %s private (%m): others may be able to read it", path);
	return fd;
}

const struct output *output_open(const char *path, int (*stop_requested)(void))
{
	struct stat file;

	the_output.stop_requested = stop_requested;
	the_output.name = path;
	the_output.fd = open_path(path);
	if (the_output.fd < 0)
		die("cannot write to %s: %m; name another output with -o", the_output.name);
	the_output.may_stall = !fstat(the_output.fd, &file) &&
			       (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode));
	atexit(undo);
	if (isatty(the_output.fd))
		die("%s is a terminal, and a recording is not text: redirect it, or use -o FILE",
		    the_output.name);
	return &the_output;
}

void output_keep(void)
{
	if (replaced && ((rename(replaced, old) && errno != ENOENT) || rename(created, replaced))) {
		complain("cannot replace %s: %m; recording to %s instead", replaced, created);
		the_output.name = xstrdup(created);
	}
	free(created);
	free(replaced);
	free(old);
	created = replaced = old = NULL;
	was_empty = false;
}

/* The timestamp is in hundredths of a second. A name that is taken gives way to a later one. */
char *output_add_timestamp(void)
{
	static uint64_t stamp;
	uint64_t now = clock_ns(CLOCK_REALTIME) / (10 * NSEC_PER_MSEC);
	char *name = NULL, date[32];
	struct stat file;
	struct tm fields;

	resolved = resolved ?: realpath(the_output.name, NULL);
	if (!resolved)
		return NULL;
	do {
		stamp = MAX(stamp + 1, now);
		strftime(date, sizeof(date), "%Y%m%d%H%M%S",
			 localtime_r(&(time_t){ (time_t)(stamp / 100) }, &fields));
		free(name);
		name = xasprintf("%s.%s%02d", resolved, date, (int)(stamp % 100));
	} while (!lstat(name, &file));
	if (!rename(resolved, name))
		return name;
	free(name);
	return NULL;
}

bool output_reopen(void)
{
	the_output.fd = open(resolved, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return the_output.fd >= 0;
}

/* Wait until a pipe has room for PIPE_BUF bytes. False if the user has given up on its reader. */
static bool wait_for_room(const struct output *output)
{
	struct pollfd room = { .fd = output->fd, .events = POLLOUT };

	while (ppoll(&room, 1, &(struct timespec){ .tv_sec = 2 }, NULL) <= 0) {
		if (output->stop_requested()) {
			errno = ETIMEDOUT;
			return false;
		}
	}
	return true;
}

size_t output_write(const struct output *output, const void *data, size_t size)
{
	size_t done = 0, most = output->may_stall ? PIPE_BUF : size;

	while (done < size && (!output->may_stall || wait_for_room(output))) {
		ssize_t written = write(output->fd, (const char *)data + done,
					MIN(size - done, most));

		if (written >= 0)
			done += written;
		else if (errno != EINTR && errno != EAGAIN)
			break;
	}
	return done;
}
