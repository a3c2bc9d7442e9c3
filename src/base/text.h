// Borrowed runs of bytes, and strings made in an arena.
#ifndef WW_BASE_TEXT_H
#define WW_BASE_TEXT_H

#include "base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

// Bytes owned by someone else, with no terminator.
typedef struct {
    const char *data;
    size_t size;
} ww_slice;

ww_slice ww_slice_of(const char *string);
// What follows the first `count` bytes; empty if there are no more.
ww_slice ww_slice_skip(ww_slice slice, size_t count);
// The first `count` bytes, or all if there are fewer.
ww_slice ww_slice_head(ww_slice slice, size_t count);
ww_slice ww_slice_trim(ww_slice slice);
bool ww_slice_is_same(ww_slice a, ww_slice b);
bool ww_slice_equals(ww_slice slice, const char *string);
bool ww_slice_starts_with(ww_slice slice, const char *prefix);
bool ww_slice_ends_with(ww_slice slice, const char *suffix);
// Where `needle` first occurs, or NULL.
const char *ww_slice_find(ww_slice slice, const char *needle);
// Moves what precedes the first `separator` (or all) from `rest` to `piece`. False once `rest` is
// empty.
bool ww_slice_split(ww_slice *rest, char separator, ww_slice *piece);

// A terminated, printable copy. Text from an input enters the model through this.
char *ww_string_from(ww_arena *arena, ww_slice slice);
char *ww_string_format(ww_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
char *ww_string_vformat(ww_arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
// Turns white space into blanks, and other control characters and invalid UTF-8 into '?', so that
// the string is safe on a terminal and in JSON.
void ww_string_make_printable(char *string);
// A letter, a digit or an underscore.
bool ww_is_name_character(char c);
// The length of the valid UTF-8 character that `slice` starts with, or 0.
size_t ww_utf8_length(ww_slice slice);
// What follows the last slash or backslash.
const char *ww_path_base_name(const char *path);

// A string that grows. Start from {.arena = arena}; `data` is NULL until something is appended,
// and terminated from then on.
typedef struct {
    ww_arena *arena;
    char *data;
    size_t size, capacity;
} ww_buffer;

void ww_buffer_append(ww_buffer *buffer, ww_slice slice);
void ww_buffer_printf(ww_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
