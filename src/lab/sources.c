#include "lab/sources.h"

#include "base/file.h"
#include "job/source/tokens.h"
#include "lab/hash.h"

#include <string.h>

ww_slice ww_lab_read(ww_arena *arena, const char *path) {
    ww_slice bytes;
    ww_error unread;
    if (!ww_path_is_file(path) || !ww_file_read(arena, path, &bytes, &unread) || bytes.size == 0) {
        return ww_slice_of("");
    }
    return bytes;
}

static ww_slice without_mark(ww_slice text) {
    return ww_slice_skip(text, ww_slice_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

ww_slice ww_lab_next_token(ww_slice *source) {
    *source = without_mark(*source);
    while (source->size > 0) {
        ww_slice token = ww_slice_head(*source, ww_token_size(*source));
        *source = ww_slice_skip(*source, token.size);
        token = ww_slice_trim(token);
        if (token.size > 0 && !ww_slice_starts_with(token, "//") &&
            !ww_slice_starts_with(token, "/*")) {
            return token;
        }
    }
    return *source;
}

bool ww_lab_declares(ww_slice source, const char *name) {
    int depth = 0;
    bool follows_name = false;
    for (ww_slice token; (token = ww_lab_next_token(&source)).size > 0;) {
        if (follows_name && ww_slice_equals(token, "(")) {
            return true;
        }
        depth += ww_slice_equals(token, "{") - ww_slice_equals(token, "}");
        follows_name = depth == 0 && ww_slice_equals(token, name);
    }
    return false;
}

ww_strings ww_lab_with_headers(ww_arena *arena, const char *path) {
    ww_strings paths = {0};
    ww_map seen = {.arena = arena};
    WW_PUSH(arena, paths, path);
    for (size_t i = 0; i < paths.count; i++) {
        ww_slice source = ww_lab_read(arena, paths.items[i]), before, name;
        for (ww_slice token; (token = ww_lab_next_token(&source)).size > 0;) {
            if (token.data[0] != '#' || !ww_slice_split(&token, '"', &before) ||
                !ww_slice_find(before, "include") || !ww_slice_split(&token, '"', &name)) {
                continue;
            }
            const char *header = ww_path_resolve(
                arena, ww_string_format(arena, "%s/%.*s", ww_path_folder(arena, paths.items[i]),
                                        (int)name.size, name.data));
            if (header && !ww_map_get(&seen, ww_slice_of(header))) {
                ww_map_put(&seen, ww_slice_of(header), &seen);
                WW_PUSH(arena, paths, header);
            }
        }
    }
    return paths;
}

// Python and cases.ini go by lines.
static uint64_t hash_lines(ww_slice text) {
    uint64_t hash = WW_HASH_START;
    text = without_mark(text);
    for (ww_slice line; ww_slice_split(&text, '\n', &line);) {
        line = ww_slice_trim(line);
        hash = line.size > 0 && line.data[0] != '#' ? ww_hash_add(hash, line) : hash;
    }
    return hash;
}

const char *ww_lab_code_hash(ww_arena *arena, const char *path) {
    if (ww_slice_ends_with(ww_slice_of(path), ".py") ||
        ww_slice_ends_with(ww_slice_of(path), ".ini")) {
        return ww_hash_text(arena, hash_lines(ww_lab_read(arena, path)));
    }
    ww_strings paths = ww_lab_with_headers(arena, path);
    uint64_t hash = WW_HASH_START;
    for (size_t i = 0; i < paths.count; i++) {
        ww_slice source = ww_lab_read(arena, paths.items[i]);
        // The shared header may be the built-in one on another machine.
        bool is_shared = i > 0 && strcmp(ww_path_base_name(paths.items[i]), "lab.cuh") == 0;
        for (ww_slice token; !is_shared && (token = ww_lab_next_token(&source)).size > 0;) {
            hash = ww_hash_add(hash, token);
        }
    }
    return ww_hash_text(arena, hash);
}
