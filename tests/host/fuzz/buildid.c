// SPDX-License-Identifier: GPL-2.0-only
/* The ELF files that a measured program maps are anyone's. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/buildid.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("elf", MFD_CLOEXEC);

	if (fd < 0 || write(fd, data, size) != (ssize_t)size ||
	    build_id_of_elf(fd).size > PERFDATA_BUILD_ID_MAX)
		abort();
	close(fd);
	return 0;
}
