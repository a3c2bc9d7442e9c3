#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

ww_slice ww_slice_of(const char *string) {
    return (ww_slice){string, strlen(string)};
}

ww_slice ww_slice_skip(ww_slice slice, size_t count) {
    count = count < slice.size ? count : slice.size;
    return count == 0 ? slice : (ww_slice){slice.data + count, slice.size - count};
}

ww_slice ww_slice_head(ww_slice slice, size_t count) {
    return (ww_slice){slice.data, count < slice.size ? count : slice.size};
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

ww_slice ww_slice_trim(ww_slice slice) {
    while (slice.size > 0 && is_space(slice.data[0])) {
        slice = ww_slice_skip(slice, 1);
    }
    while (slice.size > 0 && is_space(slice.data[slice.size - 1])) {
        slice.size--;
    }
    return slice;
}

bool ww_slice_is_same(ww_slice a, ww_slice b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool ww_slice_equals(ww_slice slice, const char *string) {
    return ww_slice_is_same(slice, ww_slice_of(string));
}

bool ww_slice_starts_with(ww_slice slice, const char *prefix) {
    size_t size = strlen(prefix);
    return size == 0 || (slice.size >= size && memcmp(slice.data, prefix, size) == 0);
}

bool ww_slice_ends_with(ww_slice slice, const char *suffix) {
    size_t size = strlen(suffix);
    return slice.size >= size &&
           ww_slice_starts_with(ww_slice_skip(slice, slice.size - size), suffix);
}

const char *ww_slice_find(ww_slice slice, const char *needle) {
    return slice.size == 0 ? NULL : memmem(slice.data, slice.size, needle, strlen(needle));
}

bool ww_slice_split(ww_slice *rest, char separator, ww_slice *piece) {
    if (rest->size == 0) {
        return false;
    }
    const char *end = memchr(rest->data, separator, rest->size);
    *piece = ww_slice_head(*rest, end ? (size_t)(end - rest->data) : rest->size);
    *rest = ww_slice_skip(*rest, piece->size + 1);
    return true;
}

bool ww_is_name_character(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

size_t ww_utf8_length(ww_slice slice) {
    const unsigned char *bytes = (const unsigned char *)slice.data;
    if (slice.size == 0 || bytes[0] < 0x80) {
        return slice.size > 0;
    }
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > slice.size) {
        return 0;
    }
    unsigned code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

static void make_printable(char *text, size_t size) {
    for (size_t i = 0; i < size;) {
        unsigned char first = (unsigned char)text[i];
        size_t length = ww_utf8_length((ww_slice){text + i, size - i});
        bool c1_control = length == 2 && first == 0xc2 && (unsigned char)text[i + 1] < 0xa0;
        if (length == 0 || c1_control || first < ' ' || first == 0x7f) {
            text[i] = is_space(text[i]) ? ' ' : '?';
            length = 1;
        }
        i += length;
    }
}

void ww_string_make_printable(char *string) {
    make_printable(string, strlen(string));
}

char *ww_string_from(ww_arena *arena, ww_slice slice) {
    char *copy = ww_arena_alloc(arena, slice.size + 1, 1);
    if (slice.size > 0) {
        memcpy(copy, slice.data, slice.size);
    }
    make_printable(copy, slice.size);
    return copy;
}

static void reserve(ww_buffer *buffer, size_t more) {
    if (buffer->data && buffer->size + more < buffer->capacity) {
        return;
    }
    buffer->capacity = 2 * buffer->size + more + 1;
    char *moved = ww_arena_alloc(buffer->arena, buffer->capacity, 1);
    if (buffer->data) {
        memcpy(moved, buffer->data, buffer->size);
    }
    buffer->data = moved;
}

void ww_buffer_append(ww_buffer *buffer, ww_slice slice) {
    reserve(buffer, slice.size);
    if (slice.size > 0) {
        memcpy(buffer->data + buffer->size, slice.data, slice.size);
    }
    buffer->size += slice.size;
    buffer->data[buffer->size] = '\0';
}

__attribute__((format(printf, 2, 0))) static void
append_formatted(ww_buffer *buffer, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size = size < 0 ? 0 : size;
    reserve(buffer, (size_t)size);
    (void)vsnprintf(buffer->data + buffer->size, (size_t)size + 1, format, arguments);
    buffer->size += (size_t)size;
}

void ww_buffer_printf(ww_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(buffer, format, arguments);
    va_end(arguments);
}

char *ww_string_vformat(ww_arena *arena, const char *format, va_list arguments) {
    ww_buffer buffer = {.arena = arena};
    append_formatted(&buffer, format, arguments);
    return buffer.data;
}

char *ww_string_format(ww_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = ww_string_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

const char *ww_path_base_name(const char *path) {
    const char *name = path;
    for (const char *c = path; *c; c++) {
        if (*c == '/' || *c == '\\') {
            name = c + 1;
        }
    }
    return name;
}
