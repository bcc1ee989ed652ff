// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A thread reads its own counters. They are plain perf events, since only perf's mapped page
 * says which register is the thread's at this moment. <linux/perf_event.h> has the protocol.
 */
#include <sys/mman.h>

#include "event.h"

#define MAX_COUNTERS (PMCOUNT_MAX_MEMBERS * PMCOUNT_MAX_CORE_TYPES)

typedef const volatile struct perf_event_mmap_page user_page_t;

/**
 * struct pmcount_self - in memory of its own, which a child of fork() sees as zeros
 * @direct_thread: the opening thread's thread pointer, if all events can be read directly
 * @pages: one for each event, then NULL, if @direct_thread is set
 * @events: what was asked for
 * @nr_counters: of @counters; an event has one for each type of core
 * @counters: each one's descriptor, and which event it adds to
 */
struct pmcount_self {
	void *direct_thread;
	user_page_t *pages[PMCOUNT_MAX_MEMBERS + 1];
	struct pmcount_events *events;
	size_t nr_counters;
	struct {
		int fd;
		unsigned int event;
	} counters[MAX_COUNTERS];
};

#if defined(__aarch64__)

/* The bit of config1 that asks for user access. */
#define USER_ACCESS 2
#define LAST_REGISTER 31
#define this_thread() __builtin_thread_pointer()

/* The register is part of the instruction, so jump into a table of them, 16 bytes apart. */
static inline uint64_t read_register(uint32_t number)
{
	uint64_t value;

	asm volatile("	adr	%0, 1f\n"
		     "	add	%0, %0, %w1, uxtw #4\n"
		     "	br	%0\n"
		     "1:\n"
		     ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
		     "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
		     "	hint	#36 // bti j\n"
		     "	mrs	%0, pmevcntr\\n\\()_el0\n"
		     "	b	2f\n"
		     "	nop\n"
		     ".endr\n"
		     "	hint	#36\n"
		     "	mrs	%0, pmccntr_el0\n"
		     "2:\n"
		     : "=&r"(value)
		     : "r"(number));
	return value;
}

#elif defined(__x86_64__)

#define USER_ACCESS 0
#define LAST_REGISTER (UINT32_MAX - 1)

static inline void *this_thread(void)
{
	void *pointer;

	asm("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

static inline uint64_t read_register(uint32_t number)
{
	return __builtin_ia32_rdpmc((int)number);
}

#else

#define USER_ACCESS 0
#define LAST_REGISTER 0
#define this_thread() NULL
#define read_register(number) 0

#endif

/* Fails if the event is not on a counter that user code may read. */
static inline bool read_page(user_page_t *page, uint64_t *value)
{
	uint32_t sequence, number, shift;

	do {
		sequence = page->lock;
		number = page->index - 1;
		if (number > LAST_REGISTER)
			return false;
		shift = -page->pmc_width & 63;
		*value = page->offset + ((int64_t)(read_register(number) << shift) >> shift);
	} while (page->lock != sequence);
	return true;
}

__attribute__((noinline)) static int read_descriptors(struct pmcount_self *self, uint64_t *values)
{
	if (!self->events)
		return pmc_fail(EBADF,
				"these counters are the parent's: open new ones after a fork");
	memset(values, 0, pmcount_events_count(self->events) * sizeof(*values));
	for (size_t i = 0; i < self->nr_counters; i++) {
		unsigned int event = self->counters[i].event;
		const char *name = pmcount_event_name(pmcount_events_get(self->events, event));
		uint64_t value;
		ssize_t size = read(self->counters[i].fd, &value, sizeof(value));

		if (size < 0)
			return pmc_fail(errno, "cannot read '%s': %m", name);
		/* This is how a pinned event says that it has gone without a counter. */
		if (!size)
			return pmc_fail(ENOSPC,
					"'%s' found no free counter, so its count is not whole: "
					"count fewer events, or stop other profilers",
					name);
		values[event] += value;
	}
	return 0;
}

int pmcount_self_read(struct pmcount_self *self, uint64_t *values)
{
	user_page_t *const *page = self->pages;
	uint64_t *value = values;

	if (!*page || self->direct_thread != this_thread())
		return read_descriptors(self, values);
	do {
		if (!read_page(*page, value++))
			return read_descriptors(self, values);
	} while (*++page);
	return 0;
}

bool pmcount_self_is_direct(const struct pmcount_self *self)
{
	uint64_t value;

	if (!self->pages[0] || self->direct_thread != this_thread())
		return false;
	for (user_page_t *const *page = self->pages; *page; page++) {
		if (!read_page(*page, &value))
			return false;
	}
	return true;
}

static int open_event(struct pmcount_self *self, unsigned int index)
{
	const struct pmcount_event *event = pmcount_events_get(self->events, index);
	bool core = pmcount_event_kind(event) == PMCOUNT_EVENT_CORE;

	if (pmc_event_on_some_cores(event))
		return pmc_fail(
			EOPNOTSUPP,
			"some cores lack '%s', so its count would not be whole: use a session",
			pmcount_event_name(event));
	for (size_t i = 0; i < pmcount_event_nr_attrs(event); i++) {
		struct perf_event_attr attr = *pmcount_event_attr(event, i);
		int fd;

		if (self->nr_counters == MAX_COUNTERS)
			return pmc_fail(E2BIG, "the events need more than %d counters",
					MAX_COUNTERS);
		attr.pinned = 1;
		if (core)
			attr.config1 |= USER_ACCESS;
		fd = pmcount_event_open(event, &attr, 0, -1, -1);
		if (fd < 0)
			return fd;
		self->counters[self->nr_counters].fd = fd;
		self->counters[self->nr_counters++].event = index;
	}
	return 0;
}

static void unmap_pages(struct pmcount_self *self)
{
	for (user_page_t **page = self->pages; *page; page++) {
		munmap((void *)*page, (size_t)getpagesize());
		*page = NULL;
	}
}

/* Unless every event has a register, one system call or another is needed anyway. */
static void map_pages(struct pmcount_self *self)
{
	if (!this_thread() || self->nr_counters != pmcount_events_count(self->events))
		return;
	self->direct_thread = this_thread();
	for (size_t i = 0; i < self->nr_counters; i++) {
		user_page_t *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED,
					 self->counters[i].fd, 0);

		self->pages[i] = page == MAP_FAILED ? NULL : page;
		if (page == MAP_FAILED || !page->cap_user_rdpmc) {
			unmap_pages(self);
			return;
		}
	}
}

static int open_events(struct pmcount_self *self, const char *text)
{
	uint64_t values[PMCOUNT_MAX_MEMBERS];
	size_t count;
	int result;

	self->events = pmcount_events_new();
	result = self->events ? pmcount_events_parse(self->events, text) : -errno;
	if (result < 0)
		return result;
	count = pmcount_events_count(self->events);
	if (count > PMCOUNT_MAX_MEMBERS)
		return pmc_fail(E2BIG, "too many events: %zu, and a thread can read at most %d",
				count, PMCOUNT_MAX_MEMBERS);
	for (unsigned int i = 0; i < count; i++) {
		result = open_event(self, i);
		if (result)
			return result;
	}
	map_pages(self);
	return read_descriptors(self, values);
}

struct pmcount_self *pmcount_self_open(const char *events)
{
	struct pmcount_self *self = mmap(NULL, sizeof(*self), PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (self == MAP_FAILED) {
		pmc_no_memory();
		return NULL;
	}
	/* A child inherits neither the counting nor perf's pages. */
	if (madvise(self, sizeof(*self), MADV_WIPEONFORK))
		pmc_set_error(errno, "cannot keep the counters from a child process: %m");
	else if (!open_events(self, events))
		return self;
	pmcount_self_close(self);
	return NULL;
}

void pmcount_self_close(struct pmcount_self *self)
{
	int saved = errno;

	if (!self)
		return;
	unmap_pages(self);
	while (self->nr_counters)
		close(self->counters[--self->nr_counters].fd);
	pmcount_events_free(self->events);
	munmap(self, sizeof(*self));
	errno = saved;
}
