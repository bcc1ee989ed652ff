// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "analysis/marks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char error[256];
	struct mark *marks = marks_parse(data, size, error, sizeof(error));

	for (size_t i = 0; i < arrlenu(marks); i++) {
		char *label = make_printable(xstrdup(marks[i].label));

		if (strcmp(label, marks[i].label) != 0 || (i && marks[i].raw < marks[i - 1].raw))
			abort();
		free(label);
	}
	marks_free(marks);
	return 0;
}
