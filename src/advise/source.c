#include "advise/source.h"

#include <ctype.h>
#include <string.h>

// How far above a line its function is taken to reach at most.
enum {
    MAX_LINES_BACK = 200
};

typedef struct {
    ww_slice lines[MAX_LINES_BACK]; // the nearest first, without comments
    int count;
} preceding;

static ww_slice before(ww_slice text, const char *position) {
    return position ? ww_slice_head(text, (size_t)(position - text.data)) : text;
}

static ww_slice without_comment(ww_slice line) {
    return ww_slice_trim(before(line, ww_slice_find(line, "//")));
}

// Moves the next run of word characters and dots from `rest` to `word`.
static bool next_word(ww_slice *rest, ww_slice *word) {
    while (rest->size > 0 && !ww_is_name_character(rest->data[0]) && rest->data[0] != '.') {
        *rest = ww_slice_skip(*rest, 1);
    }
    size_t size = 0;
    while (size < rest->size &&
           (ww_is_name_character(rest->data[size]) || rest->data[size] == '.')) {
        size++;
    }
    *word = ww_slice_head(*rest, size);
    *rest = ww_slice_skip(*rest, size);
    return size > 0;
}

static bool has_word(ww_slice text, ww_slice wanted) {
    for (ww_slice word; next_word(&text, &word);) {
        if (ww_slice_is_same(word, wanted)) {
            return true;
        }
    }
    return false;
}

static ww_slice last_word(ww_slice text) {
    ww_slice last = {0};
    for (ww_slice word; next_word(&text, &word);) {
        last = word;
    }
    return last;
}

// The lines above `place`, back to the head of its function.
static preceding lines_above(ww_place place) {
    preceding above = {0};
    ww_slice rest = place.file ? place.file->content : (ww_slice){0}, line;
    for (int number = 1; number < place.line && ww_slice_split(&rest, '\n', &line); number++) {
        int distance = place.line - number;
        if (distance <= MAX_LINES_BACK) {
            above.lines[distance - 1] = without_comment(line);
            bool is_head = ww_slice_find(line, "__global__") || ww_slice_find(line, "__device__");
            above.count = is_head || above.count == 0 ? distance : above.count;
        }
    }
    return above;
}

const char *ww_source_thread_variable(ww_arena *arena, ww_place place) {
    ww_slice line = without_comment(ww_place_text(place));
    ww_slice subscripts = ww_slice_skip(line, before(line, ww_slice_find(line, "[")).size);
    while (subscripts.size > 0 && subscripts.data[subscripts.size - 1] != ']') {
        subscripts.size--;
    }
    preceding above = lines_above(place);
    for (int i = 0; i < above.count; i++) {
        ww_slice setting = before(above.lines[i], ww_slice_find(above.lines[i], "threadIdx.x"));
        const char *equals = ww_slice_find(setting, "=");
        if (setting.size == above.lines[i].size || !equals || ww_slice_find(setting, ",") ||
            ww_slice_find(above.lines[i], "%") || ww_slice_find(above.lines[i], "[")) {
            continue;
        }
        ww_slice name = last_word(before(setting, equals));
        if (name.size > 0 && has_word(subscripts, name)) {
            return ww_string_from(arena, name);
        }
    }
    return NULL;
}

const char *ww_source_padded_array(ww_arena *arena, ww_place place, int pad, int *declared) {
    ww_slice line = without_comment(ww_place_text(place));
    preceding above = lines_above(place);
    const char *padded = NULL;
    for (int i = 0; i < above.count; i++) {
        ww_slice text = above.lines[i];
        ww_slice name = last_word(before(text, ww_slice_find(text, "[")));
        if (!ww_slice_find(text, "__shared__") || name.size == 0 || !has_word(line, name)) {
            continue;
        }
        // With two arrays on the line, nothing here says which of them has the conflict.
        if (padded || !ww_slice_find(text, "][") || !ww_slice_ends_with(text, "];") ||
            ww_slice_find(text, ",") || ww_slice_find(text, "+") || ww_slice_find(text, "<<")) {
            return NULL;
        }
        padded = ww_string_format(arena, "%s + %d];",
                                  ww_string_from(arena, ww_slice_head(text, text.size - 2)), pad);
        *declared = place.line - i - 1;
    }
    return padded;
}

const char *ww_source_double_literal(ww_arena *arena, ww_place place) {
    ww_slice rest = without_comment(ww_place_text(place));
    for (ww_slice word; next_word(&rest, &word);) {
        char first = word.data[word.size > 1 && word.data[0] == '.'],
             last = word.data[word.size - 1];
        bool is_number = isdigit((unsigned char)first) && ww_slice_find(word, ".");
        if ((is_number && (isdigit((unsigned char)last) || last == '.')) ||
            ww_slice_equals(word, "M_PI")) {
            return ww_string_from(arena, word);
        }
    }
    return NULL;
}
