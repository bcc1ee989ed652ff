// SPDX-License-Identifier: LGPL-2.1-or-later
/* Mapping the rings. */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "session.h"

/* The exported copies, for bindings and for callers that do not inline. */
extern inline void pmcount_ring_release(struct pmcount_ring *ring);
extern inline const struct pmcount_record *pmcount_ring_next(struct pmcount_ring *ring);

static int explain(int code, int cpu)
{
	if (code == ENXIO)
		return pmc_fail(code, "the session has no ring for CPU %d", cpu);
	errno = code;
	return pmc_fail(code, "cannot get the ring of CPU %d: %m", cpu);
}

static int map(const struct pmcount_session *session, struct pmcount_ring *ring, int cpu)
{
	const struct pmcount_config *config = &session->config;
	uint64_t base = config->ring_stride * (uint64_t)cpu;
	char *writer;
	void *reader;
	int result;

	writer = mmap(NULL, config->writer_size, PROT_READ, MAP_SHARED, session->fd,
		      (off_t)(base + config->writer_offset));
	if (writer == MAP_FAILED)
		return explain(errno, cpu);
	reader = mmap(NULL, sizeof(*ring->reader), PROT_READ | PROT_WRITE, MAP_SHARED, session->fd,
		      (off_t)(base + config->reader_offset));
	if (reader == MAP_FAILED) {
		result = explain(errno, cpu);
		munmap(writer, config->writer_size);
		return result;
	}
	*ring = (struct pmcount_ring){
		.data = writer + config->data_offset,
		.mask = config->ring_size - 1,
		.writer = (const struct pmcount_ring_writer *)writer,
		.reader = reader,
	};
	return 0;
}

struct pmcount_ring *pmcount_session_ring(struct pmcount_session *session, int cpu)
{
	if (!session->config.ring_size || cpu < 0 || (uint32_t)cpu >= session->info.nr_cpus) {
		explain(ENXIO, cpu);
		return NULL;
	}
	if (!session->rings)
		session->rings = pmc_calloc(session->info.nr_cpus, sizeof(*session->rings));
	if (!session->rings ||
	    (!session->rings[cpu].data && map(session, &session->rings[cpu], cpu)))
		return NULL;
	return &session->rings[cpu];
}

int pmcount_session_ring_fd(struct pmcount_session *session, int cpu)
{
	int fd = ioctl(session->fd, PMCOUNT_IOC_RING_FD, (unsigned long)cpu);

	return fd < 0 ? explain(errno, cpu) : fd;
}

int pmcount_session_sideband_fd(struct pmcount_session *session, int cpu)
{
	int fd = ioctl(session->fd, PMCOUNT_IOC_SIDEBAND_FD, (unsigned long)cpu);

	return fd < 0 ? pmc_fail(errno, "cannot get the side-band of CPU %d: %m", cpu) : fd;
}

void pmc_rings_unmap(struct pmcount_session *session)
{
	for (uint32_t cpu = 0; session->rings && cpu < session->info.nr_cpus; cpu++) {
		struct pmcount_ring *ring = &session->rings[cpu];

		if (!ring->data)
			continue;
		munmap((void *)ring->writer, session->config.writer_size);
		munmap(ring->reader, sizeof(*ring->reader));
	}
	free(session->rings);
}
