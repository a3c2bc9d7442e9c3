// Building and writing JSON. Jansson's constructors return NULL when memory runs out, and its
// functions that take a value accept NULL and fail, so one check where the document is written
// covers them all.
#ifndef WW_RENDER_JSON_DOCUMENT_H
#define WW_RENDER_JSON_DOCUMENT_H

#include "base/text.h"

#include <jansson.h>

// An integer where it is whole; NULL where it is not finite.
json_t *ww_json_number(double value);
// Takes `item` and returns `array`, or frees both and returns NULL if it cannot be added.
json_t *ww_json_append(json_t *array, json_t *item);
json_t *ww_json_strings(const char *const *items, size_t count);
json_t *ww_json_axes(const int64_t axes[3]);
// Takes `document` and appends it to `out`.
void ww_json_write(ww_buffer *out, json_t *document);

#endif
