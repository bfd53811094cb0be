/* JSON documents as all commands write them, built with json-c. */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdint.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* A new top-level object, whose only member is the version number "schema". */
json_object *json_document_new(void);
void json_document_print(json_object *document, FILE *out);

/* Untrusted bytes as a string; NULL gives null. */
json_object *json_text(const char *bytes);

/*
 * These keep no copy of `key`, which must outlive the object. json_set() makes the object the owner
 * of `value`.
 */
void json_set(json_object *object, const char *key, json_object *value);
void json_set_text(json_object *object, const char *key, const char *bytes);
void json_set_count(json_object *object, const char *key, uint64_t count);
/* Writes null for a count of 0, which stands for unknown. */
void json_set_known_count(json_object *object, const char *key, uint64_t count);
/* Written with up to 15 significant digits; null unless it is finite. */
void json_set_real(json_object *object, const char *key, double number);
/* Adds an empty array and returns it. The object owns the array. */
json_object *json_set_array(json_object *object, const char *key);
