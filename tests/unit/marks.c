// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "analysis/marks.h"

static struct mark *parse(const void *bytes, size_t size)
{
	char error[256];
	struct mark *marks = marks_parse(bytes, size, error, sizeof(error));

	if (!marks)
		fail_msg("refused \"%s\": %s", (const char *)bytes, error);
	return marks;
}

static void expect_load_and_solve(const void *bytes, size_t size)
{
	struct mark *marks = parse(bytes, size);

	if (arrlenu(marks) != 2 || marks[0].raw != 1234500000001 || marks[1].raw != 1235000000000 ||
	    strcmp(marks[0].label, "load") != 0 || strcmp(marks[1].label, "solve") != 0)
		fail_msg("misread \"%s\"", (const char *)bytes);
	marks_free(marks);
}

static void every_way_of_saving_gives_the_same_marks(void **state)
{
	static const char *const files[] = {
		"1234.500000001,load\n1235.0,solve\n",
		"1234500000001,load\n1235000000000,solve",
		"1234500000001.0,load\n1235,solve\n",
		"1235.0,solve\n1234.500000001,load\n",
		"\ufefftime,label\r\n1234.500000001,load\r\n\r\n1235,solve\r\n,\r\n\032",
		"1234.500000001,load\r1235,solve\r",
		"1234,500000001;load\n1235;solve\n",
		"1234.500000001\tload\n1235\tsolve\n",
		"1234.500000001 | load\n1235 | solve\n",
		"  1234.500000001   load  \n1235 solve\n",
		"\"1234,500000001\",\"load\"\n\"1235\",\"solve\"\n",
		"\"1,234,500,000,001\",load\n\"1,235.0\",solve\n",
		"1.234,500000001;load\n1\u00a0235\u00a0000\u00a0000\u00a0000;solve\n",
		"1.234500000001E+12,load\n1.235000000e3,solve\n",
		"1234500.000001 ms,load\n1235s,solve\n",
		"sep=;\nRun 7;;\nBy me, today\n;;\nTime (ns);Label;\n1234500000001;load;\n1235;solve;\n",
		"# stamped by hand\n1234.500000001,load\n# more\n1235,solve\n",
		"runtime,time,label\n7,1234.500000001,load\n8,1235,solve\n",
		"runtime,timestamp,hostname,label\n7,1234.500000001,a,load\n8,1235,b,solve\n",
		"label,timestamp\nload,1234.500000001\nsolve,1235\n",
		",time,label,note\n0,1234.500000001,load,x\n1,1235.0,solve,y\n",
		"time,label\n1234.500000001,load\n\ufefftime,label\n1235,solve\n",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		expect_load_and_solve(files[i], strlen(files[i]));
}

static void utf16_of_either_order_is_read(void **state)
{
	static const char text[] = "1234.500000001\tload\r\n1235\tsolve\r\n";

	(void)state;
	for (size_t low = 0; low < 2; low++) {
		uint8_t bytes[2 * sizeof(text)] = { 0 };

		bytes[low] = 0xff;
		bytes[!low] = 0xfe;
		for (size_t i = 0; text[i]; i++)
			bytes[2 + 2 * i + low] = text[i];
		expect_load_and_solve(bytes, sizeof(bytes));
	}
}

static void labels_keep_their_text(void **state)
{
	static const char *const cases[][2] = {
		{ "5.5,a, b;c,,\n", "a, b;c" },
		{ "5.5 two words\n", "two words" },
		{ "5.5,\"say \"\"hi\"\", twice\"\n", "say \"hi\", twice" },
		{ "5.5,\"two\nlines\"\n", "two lines" },
		{ "5.5,\"open\n", "\"open" },
		{ "5.5,42\n", "42" },
		{ "5500000000,42\n", "42" },
		{ "5.5\n", "" },
		{ "5.5,caf\xe9\n", "caf\u00e9" },
		{ "5.5,\u65e5\u672c\n", "\u65e5\u672c" },
		{ "5.5,\033[2J=<b>\n", "?[2J=<b>" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct mark *marks = parse(cases[i][0], strlen(cases[i][0]));

		assert_int_equal(arrlenu(marks), 1);
		assert_int_equal(marks[0].raw, 5500000000);
		assert_string_equal(marks[0].label, cases[i][1]);
		marks_free(marks);
	}
}

static void expect_refusal(const void *bytes, size_t size, const char *message)
{
	char error[256] = "";

	if (marks_parse(bytes, size, error, sizeof(error)) || !strstr(error, message))
		fail_msg("\"%.60s\" gave \"%s\", not \"%s\"", (const char *)bytes, error, message);
}

static void a_doubtful_line_is_refused_by_its_number(void **state)
{
	static const char *const cases[][2] = {
		{ "5.1,a\n\n5,25,b\n", "line 3: the comma after '5'" },
		{ "5,25\n", "line 1: the comma after '5'" },
		{ "5,123,456,789,a\n", "line 1: the comma after '5'" },
		{ "time,label\n5.12346E+09,a\n",
		  "line 2: the time '5.12346E+09' has been rounded" },
		{ "5.1,\"a\nb\"\n5.2x,c\n", "line 3: '5.2x,c' is not a time" },
		{ "5.1,a\nsoon,time to go\n", "line 2:" },
		{ "-5.1,a\n", "line 1:" },
		{ "99999999999999999999,a\n", "line 1:" },
		{ "NaN,a\n5.2,b\n", "line 1: it is neither" },
		{ "time,label\n#N/A,a\n5.2,b\n", "line 2: it is neither" },
		{ ",a\n5.2,b\n", "line 1: it is neither" },
		{ "a,5.1\nb,5.2\n", "line 1: it is neither" },
		{ "phase,when\na,5.1\n", "line 1: it is neither" },
		{ "time,label\n", "no marks" },
		{ "", "no marks" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_refusal(cases[i][0], strlen(cases[i][0]), cases[i][1]);
	expect_refusal("PK\3\4\0\0", 6, "not text");
}

static void input_past_the_limits_is_refused(void **state)
{
	size_t size = (MARKS_MAX + 1) * 4;
	char *text = xcalloc(size + 1, 1);

	(void)state;
	for (size_t i = 0; i < size; i++)
		text[i] = "5,a\n"[i % 4];
	expect_refusal(text, size, "line 1000001: there are more than 1000000 marks");
	memset(text + 2, 'a', 5000);
	expect_refusal(text, 5002, "line 1: it is longer than");
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_way_of_saving_gives_the_same_marks),
		cmocka_unit_test(utf16_of_either_order_is_read),
		cmocka_unit_test(labels_keep_their_text),
		cmocka_unit_test(a_doubtful_line_is_refused_by_its_number),
		cmocka_unit_test(input_past_the_limits_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
