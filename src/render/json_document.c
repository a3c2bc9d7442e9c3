#include "render/json_document.h"

#include <math.h>
#include <stdlib.h>

// Enough for any count, and few enough to hide binary rounding.
enum {
    DIGITS = 15
};

// Whole numbers up to this are exact in a double, and in every JSON reader.
static const double MAX_EXACT_INTEGER = 9007199254740992.0;

json_t *ww_json_number(double value) {
    if (!isfinite(value)) {
        return NULL;
    }
    bool is_whole = value == floor(value) && fabs(value) <= MAX_EXACT_INTEGER;
    return is_whole ? json_integer((json_int_t)value) : json_real(value);
}

json_t *ww_json_append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}

json_t *ww_json_axes(const int64_t axes[3]) {
    return json_pack("[III]", (json_int_t)axes[0], (json_int_t)axes[1], (json_int_t)axes[2]);
}

json_t *ww_json_strings(const char *const *items, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        array = ww_json_append(array, json_string(items[i]));
    }
    return array;
}

static void release_json(void *document) {
    json_decref(document);
}

void ww_json_write(ww_buffer *out, json_t *document) {
    ww_arena_defer(out->arena, release_json, document);
    char *text =
        document ? json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS)) : NULL;
    if (!text) {
        ww_arena_fail(out->arena);
    }
    ww_arena_defer(out->arena, free, text);
    ww_buffer_append(out, ww_slice_of(text));
    ww_buffer_append(out, ww_slice_of("\n"));
}
