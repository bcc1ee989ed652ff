// SPDX-License-Identifier: GPL-2.0-only
/* Building JSON with json-c. */
#include "jsonout.h"

static void attach(json_object *parent, const char *key, json_object *value)
{
	if (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))
		die("out of memory");
}

static json_object *add(json_object *parent, const char *key, json_object *value)
{
	allocated(value);
	if (parent)
		attach(parent, key, value);
	return value;
}

json_object *jsonout_object(json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_object());
}

json_object *jsonout_array(json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_array());
}

void jsonout_null(json_object *parent, const char *key)
{
	attach(parent, key, NULL);
}

void jsonout_flag(json_object *parent, const char *key, bool flag)
{
	add(parent, key, json_object_new_boolean(flag));
}

void jsonout_text(json_object *parent, const char *key, const char *text)
{
	char *copy = text ? make_printable(xstrdup(text)) : NULL;

	attach(parent, key, copy ? allocated(json_object_new_string(copy)) : NULL);
	free(copy);
}

void jsonout_texts(json_object *parent, const char *key, char *const *texts, size_t count)
{
	json_object *array = jsonout_array(parent, key);

	for (size_t i = 0; i < count; i++)
		jsonout_text(array, NULL, texts[i]);
}

void jsonout_count(json_object *parent, const char *key, uint64_t count)
{
	add(parent, key, json_object_new_uint64(count));
}

void jsonout_signed(json_object *parent, const char *key, int64_t number)
{
	add(parent, key, json_object_new_int64(number));
}

void jsonout_count_if(json_object *parent, const char *key, uint64_t count, bool known)
{
	attach(parent, key, known ? allocated(json_object_new_uint64(count)) : NULL);
}

void jsonout_real(json_object *parent, const char *key, double real, int decimals)
{
	char *text = decimals < 0 ? xasprintf("%.9g", real) : xasprintf("%.*f", decimals, real);

	attach(parent, key,
	       isfinite(real) ? allocated(json_object_new_double_s(real, text)) : NULL);
	free(text);
}

void jsonout_print(FILE *out, json_object *document, bool indented)
{
	int flags = indented ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0;
	const char *text = json_object_to_json_string_ext(document,
							  flags | JSON_C_TO_STRING_NOSLASHESCAPE);

	if (!text)
		die("out of memory");
	fprintf(out, "%s\n", text);
	json_object_put(document);
}
