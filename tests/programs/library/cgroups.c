// SPDX-License-Identifier: GPL-2.0-only
/* Sessions that measure only some cgroups. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"

#define ROOT "/sys/fs/cgroup"
#define NR_MOVES 20
#define NR_FAULTS 200

/* Makes the cgroup if need be. */
static int open_cgroup(const char *name)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), ROOT "/%s", name);
	mkdir(path, 0755);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_true(fd >= 0);
	return fd;
}

static int add(const char *name)
{
	int fd = open_cgroup(name), number = pmcount_session_add_cgroup(session, fd);

	close(fd);
	return number;
}

static void move(pid_t pid, const char *name)
{
	int directory = open_cgroup(name), fd = openat(directory, "cgroup.procs", O_WRONLY);

	assert_true(dprintf(fd, "%d", pid) > 0);
	close(fd);
	close(directory);
}

static void loop_in(const char *name, uint64_t instructions)
{
	move(0, name);
	loop(instructions);
	move(0, ".");
}

static uint64_t count_of(int cgroup)
{
	struct pmcount_totals result;

	ok(pmcount_session_read_cgroup(session, cgroup, -1, &result));
	assert_false(result.flags & ~PMCOUNT_TOTALS_F_PAUSED);
	assert_int_equal(result.members[0].time_running, result.members[0].time_enabled);
	return result.members[0].value;
}

/* Moving takes some thousands of instructions in user mode. */
TEST(nested_cgroups)
{
	int inner, outer, beside, empty;

	describe("instructions:u", 0);
	close(open_cgroup("outer"));
	ok(inner = add("outer/inner"));
	ok(outer = add("outer"));
	ok(beside = add("beside"));
	ok(empty = add("empty"));
	assert_int_equal(add("outer"), outer);
	ok(pmcount_session_attach_cpu(session, 0));

	loop_in("outer", 50 * MILLION);
	start();
	loop_in("outer", 10 * MILLION);
	loop_in("outer/inner", 20 * MILLION);
	loop_in("outer/inner/later", 40 * MILLION);
	loop_in("unmeasured", 50 * MILLION);
	move(0, "beside");
	loop(8 * MILLION);
	assert_near(count_of(beside), 8 * MILLION, 10000);
	ok(pmcount_session_pause(session));
	loop(50 * MILLION);
	start();
	loop_in("beside", 8 * MILLION);
	assert_int_equal(rmdir(ROOT "/outer/inner/later"), 0);
	assert_int_equal(rmdir(ROOT "/outer/inner"), 0);
	loop_in("outer/inner", 4 * MILLION);

	assert_near(finish().members[0].value, 90 * MILLION, 50000);
	assert_near(count_of(inner), 60 * MILLION, 20000);
	assert_near(count_of(outer), 74 * MILLION, 30000);
	assert_near(count_of(beside), 16 * MILLION, 20000);
	assert_int_equal(count_of(empty), 0);
}

static uint64_t inode_of(const char *name)
{
	int fd = open_cgroup(name);
	struct stat status;

	assert_int_equal(fstat(fd, &status), 0);
	close(fd);
	return status.st_ino;
}

static uint64_t inodes[2], samples[2];

static void count_by_cgroup(const struct pmcount_item *item)
{
	uint64_t id;

	if (item->record->type != PMCOUNT_RECORD_SAMPLE)
		return;
	id = *pmcount_sample_field(session, (const void *)item->record, PMCOUNT_FIELD_CGROUP);
	assert_in_set(id, inodes, 2);
	samples[id == inodes[1]]++;
	assert_near(item->deltas[0], MILLION, 1000);
}

/* No turn is as long as a period, and each cgroup keeps its own distance to the next sample. */
TEST(sampled_cgroups)
{
	uint64_t total;

	describe("cycles:u", MILLION);
	set(PMCOUNT_OPT_FIELDS, PMCOUNT_FIELD_CGROUP);
	ok(add("first"));
	ok(add("second"));
	inodes[0] = inode_of("first");
	inodes[1] = inode_of("second");
	harvest.visit = count_by_cgroup;
	attach_cpu(0);
	start();
	for (int i = 0; i < 50; i++) {
		loop_in("first", 610000);
		loop(390000);
		loop_in("second", 210000);
	}
	total = finish().members[0].value;
	assert_near(total, harvest.deltas, 1000);
	assert_int_equal(samples[0], 30);
	assert_int_equal(samples[1], 10);
}

/* This spins between its turns, so that it is moved while it runs. */
static _Noreturn void take_turns(volatile int *turn)
{
	for (int i = 0;; i++) {
		while (*turn != 2 * i + 1)
			;
		fault_pages(i % 2 ? 2 * NR_FAULTS : NR_FAULTS);
		*turn = 2 * i + 2;
	}
}

TEST(moved_while_running)
{
	volatile int *turn = mmap(NULL, sizeof(*turn), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int even, odd;
	pid_t child;

	describe("page-faults:u", 0);
	ok(even = add("even"));
	ok(odd = add("odd"));
	ok(pmcount_session_attach_cpu(session, 0));
	ok(pmcount_session_attach_cpu(session, 1));
	child = fork();
	pin_to(!child);
	if (!child)
		take_turns(turn);
	/* The first two turns fault the child's code in. */
	for (int i = 0; i < 2 + NR_MOVES; i++) {
		if (i == 2)
			start();
		move(child, i % 2 ? "odd" : "even");
		*turn = 2 * i + 1;
		while (*turn != 2 * i + 2)
			usleep(1000);
	}
	assert_int_equal(count_of(even), NR_MOVES / 2 * NR_FAULTS);
	assert_int_equal(count_of(odd), NR_MOVES * NR_FAULTS);
	kill(child, SIGKILL);
}

TEST(cgroup_refusals)
{
	int elsewhere = open("/proc", O_RDONLY | O_CLOEXEC);
	struct pmcount_totals result;

	describe("cycles:u", 0);
	assert_int_equal(pmcount_session_add_cgroup(session, elsewhere), -ENOENT);
	assert_non_null(strstr(pmcount_error(), "cgroup2"));
	assert_int_equal(add("first"), 1);
	ok(pmcount_session_attach_cpu(session, 0));
	assert_int_equal(add("second"), -EBUSY);
	assert_int_equal(pmcount_session_read_cgroup(session, 0, -1, &result), -EINVAL);
	assert_int_equal(pmcount_session_read_cgroup(session, 2, -1, &result), -EINVAL);
	assert_int_equal(pmcount_session_read_cgroup(session, 1, 1, &result), -ENXIO);
	pmcount_session_close(session);

	describe("cycles:u", 0);
	ok(add("first"));
	assert_int_equal(pmcount_session_attach_thread(session, 0), -EXDEV);
}

TEST(most_cgroups)
{
	char name[32];

	describe("instructions:u", 0);
	for (int i = 1; i <= PMCOUNT_MAX_CGROUPS + 1; i++) {
		snprintf(name, sizeof(name), "many%d", i);
		assert_int_equal(add(name), i <= PMCOUNT_MAX_CGROUPS ? i : -E2BIG);
	}
	ok(pmcount_session_attach_cpu(session, 0));
	start();
	loop_in("many4096", 10 * MILLION);
	loop_in("many4097", 10 * MILLION);
	assert_near(count_of(4096), 10 * MILLION, 10000);
	assert_near(finish().members[0].value, 10 * MILLION, 10000);
}
