// SPDX-License-Identifier: GPL-2.0-only
/* Counts, times and sizes for people to read. */
#include "numbers.h"

struct formatted format_count(uint64_t count)
{
	char digits[24];
	int left = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	struct formatted number = { "" };
	char *out = number.text;

	for (const char *s = digits; *s; s++) {
		*out++ = *s;
		if (--left && left % 3 == 0)
			*out++ = ',';
	}
	return number;
}

static struct formatted scaled(uint64_t whole, double step, const char *const units[4])
{
	double value = (double)whole;
	struct formatted number;
	int unit = 0;

	for (; unit < 3 && value >= 999.5; unit++)
		value /= step;
	snprintf(number.text, sizeof(number.text), "%.*f %s",
		 unit ? (value < 9.995) + (value < 99.95) : 0, value, units[unit]);
	return number;
}

struct formatted format_time(uint64_t nanoseconds)
{
	return scaled(nanoseconds, 1000, (const char *[]){ "ns", "us", "ms", "s" });
}

struct formatted format_bytes(uint64_t bytes)
{
	return scaled(bytes, 1024, (const char *[]){ "B", "KiB", "MiB", "GiB" });
}
