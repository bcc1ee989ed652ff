// SPDX-License-Identifier: GPL-2.0-only
/* Reading text as editors and spreadsheets save it. */
#include <iconv.h>

#include "decode.h"

struct buffer text_read(const char *path, size_t limit)
{
	FILE *file = path ? fopen(path, "re") : stdin;
	/* Only the pages that are read into take memory. */
	struct buffer bytes = { .data = xreallocarray(NULL, limit, 1) };

	if (!file)
		die("cannot open %s: %m", path);
	bytes.size = fread(bytes.data, 1, limit, file);
	if (ferror(file))
		die("cannot read %s: %m", path ?: "-");
	fclose(file);
	return bytes;
}

/* Drop byte order marks, which joined files also have in the middle, and the ^Z of DOS. */
static void tidy(char *text)
{
	char *out = text;

	for (const char *s = text; *s; s++) {
		if (!strncmp(s, "\ufeff", 3))
			s += 2;
		else if (*s == '\r' && s[1] != '\n')
			*out++ = '\n';
		else if (*s != '\r' && (*s != '\032' || s[1]))
			*out++ = *s;
	}
	*out = '\0';
}

/* Returns NULL, with errno EILSEQ if @bytes are not text in @encoding. */
static char *to_utf8(const void *bytes, size_t size, const char *encoding)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	char *text, *in = (char *)bytes, *out;
	size_t room = 2 * size;

	if ((intptr_t)converter == -1)
		return NULL;
	text = out = xcalloc(room + 1, 1);
	if (size)
		iconv(converter, &in, &size, &out, &room);
	iconv_close(converter);
	if (!size && strlen(text) == (size_t)(out - text))
		return text;
	free(text);
	errno = EILSEQ;
	return NULL;
}

char *text_decode(const void *bytes, size_t size, const char **problem)
{
	bool utf16 = size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
	char *text = to_utf8(bytes, size, utf16 ? "UTF-16" : "UTF-8");

	if (!text && !utf16)
		text = to_utf8(bytes, size, "ISO-8859-1");
	if (text)
		tidy(text);
	else if (errno == EILSEQ)
		*problem = "it is not text: save it as CSV";
	else
		*problem = "this system's iconv cannot read UTF-16 or Latin-1: save it as UTF-8";
	return text;
}
