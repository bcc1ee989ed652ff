/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing JSON. */
#ifndef PMCOUNT_UTIL_JSONOUT_H
#define PMCOUNT_UTIL_JSONOUT_H

#include <json.h>

#include "util.h"

/*
 * Each of these adds a value to @parent: to an object under @key, or to an array if @key is NULL.
 * The first two return the new container, which is a whole document if there is no @parent.
 */
json_object *jsonout_object(json_object *parent, const char *key);
json_object *jsonout_array(json_object *parent, const char *key);
void jsonout_null(json_object *parent, const char *key);
void jsonout_flag(json_object *parent, const char *key, bool flag);
/* The text is made printable. NULL gives null. */
void jsonout_text(json_object *parent, const char *key, const char *text);
void jsonout_texts(json_object *parent, const char *key, char *const *texts, size_t count);
void jsonout_count(json_object *parent, const char *key, uint64_t count);
void jsonout_signed(json_object *parent, const char *key, int64_t number);
/* null unless @known. */
void jsonout_count_if(json_object *parent, const char *key, uint64_t count, bool known);
/* With so many @decimals or, if that is -1, nine digits. null unless it is finite. */
void jsonout_real(json_object *parent, const char *key, double real, int decimals);
/* Write @document, indented or on one line, and free it. */
void jsonout_print(FILE *out, json_object *document, bool indented);

#endif
