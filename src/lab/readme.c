// The file is cut into lines, each of which is told for what it is. Headings and markers within
// fenced code or comments are text.
#include "lab/readme.h"

#include <ctype.h>
#include <string.h>

static const size_t MAX_BYTES = 16 << 20;
// Four blanks make a line code.
static const size_t MAX_INDENT = 3;

typedef enum {
    BLANK, // or a comment
    PROSE,
    HEADING,
    OPENING,
    MEASURED,
    CLOSING,
    LONE_CLOSING,
} line_kind;

typedef struct {
    ww_slice whole, text; // with its end, and trimmed
    line_kind kind;
    int level;                  // of a heading
    ww_readme_section *section; // of a marker, or NULL if it is of none that we know
} line;

typedef struct {
    ww_arena *arena;
    WW_LIST(line) lines;
    ww_readme_section *sections;
    size_t section_count;
    const char *newline;
    ww_slice fence; // that is open
    bool is_in_comment;
} document;

static size_t run_of(ww_slice text, const char *characters) {
    size_t size = 0;
    while (size < text.size && text.data[size] == text.data[0] && text.data[0] &&
           strchr(characters, text.data[0])) {
        size++;
    }
    return size;
}

// The key of "<!-- lab:KEY -->" or "<!-- /lab:KEY -->", or nothing.
static ww_slice marker_key(ww_slice text, const char *start) {
    if (!ww_slice_starts_with(text, start) || !ww_slice_ends_with(text, "-->")) {
        return (ww_slice){0};
    }
    text = ww_slice_skip(text, strlen(start));
    return ww_slice_trim(ww_slice_head(text, text.size - strlen("-->")));
}

static ww_readme_section *find_section(const document *file, ww_slice key) {
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].key && ww_slice_equals(key, file->sections[i].key)) {
            return &file->sections[i];
        }
    }
    return NULL;
}

// For a line that is outside of any block.
static void classify(document *file, line *current, line *previous) {
    ww_slice text = current->text;
    size_t fence = run_of(text, "`~"), hashes = run_of(text, "#");
    bool is_flush = text.size > 0 && (size_t)(text.data - current->whole.data) <= MAX_INDENT &&
                    current->whole.data[0] != '\t';
    current->kind = text.size > 0 ? PROSE : BLANK;
    if (file->fence.size > 0) {
        bool closes =
            fence == text.size && fence >= file->fence.size && *text.data == *file->fence.data;
        file->fence.size = closes ? 0 : file->fence.size;
    } else if (!file->is_in_comment && is_flush && marker_key(text, "<!-- lab:").size > 0) {
        current->kind = OPENING;
    } else if (!file->is_in_comment && is_flush && marker_key(text, "<!-- /lab:").size > 0) {
        current->kind = LONE_CLOSING;
        current->section = find_section(file, marker_key(text, "<!-- /lab:"));
    } else if (file->is_in_comment || ww_slice_starts_with(text, "<!--")) {
        file->is_in_comment = !ww_slice_find(text, "-->");
        current->kind = BLANK;
    } else if (fence >= 3 && !memchr(text.data + fence, '`', text.size - fence)) {
        file->fence = ww_slice_head(text, fence);
    } else if (is_flush && hashes > 0 && hashes < text.size &&
               isblank((unsigned char)text.data[hashes])) {
        current->kind = HEADING;
        current->level = (int)hashes;
    } else if (is_flush && run_of(text, "=-") == text.size && previous && previous->kind == PROSE) {
        previous->kind = HEADING;
        previous->level = *text.data == '=' ? 1 : 2;
        current->kind = BLANK;
    }
}

static bool read_lines(document *file, const char *path, ww_slice text, ww_error *error) {
    size_t opening = 0; // the number of the line whose block is open
    while (text.size > 0) {
        const char *end = memchr(text.data, '\n', text.size);
        line next = {.whole = ww_slice_head(text, end ? (size_t)(end - text.data) + 1 : text.size)};
        next.text = ww_slice_trim(next.whole);
        text = ww_slice_skip(text, next.whole.size);
        if (opening > 0) {
            ww_slice key = marker_key(file->lines.items[opening - 1].text, "<!-- lab:");
            // No block has a heading, so one shows that the author's text has begun again.
            if (marker_key(next.text, "<!-- lab:").size > 0 || run_of(next.text, "#") > 0) {
                break;
            }
            next.kind =
                ww_slice_is_same(marker_key(next.text, "<!-- /lab:"), key) ? CLOSING : MEASURED;
            next.section = file->lines.items[opening - 1].section;
            opening = next.kind == CLOSING ? 0 : opening;
        } else {
            classify(file, &next,
                     file->lines.count > 0 ? &file->lines.items[file->lines.count - 1] : NULL);
        }
        if (next.kind == OPENING) {
            next.section = find_section(file, marker_key(next.text, "<!-- lab:"));
            opening = file->lines.count + 1;
        }
        WW_PUSH(file->arena, file->lines, next);
    }
    return opening == 0 ||
           ww_fail(
               error, WW_ERROR_DAMAGED,
               "%s:%zu: this marker is not closed before the next heading or marker, so nothing "
               "was changed. Delete it and its block, or end that with `<!-- /lab:%.40s -->`.",
               path, opening,
               ww_string_from(file->arena,
                              marker_key(file->lines.items[opening - 1].text, "<!-- lab:")));
}

static bool is_faulty(const line *current) {
    return current->kind == LONE_CLOSING || (current->kind == OPENING && !current->section);
}

static void warn_of_markers(const document *file, const char *path, ww_strings *warnings) {
    ww_buffer unknown = {.arena = file->arena};
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].key) {
            ww_buffer_printf(&unknown, "%s %s", unknown.size > 0 ? "," : "has none of the keys",
                             file->sections[i].key);
        }
    }
    for (size_t i = 0; i < file->lines.count; i++) {
        const line *current = &file->lines.items[i];
        if (is_faulty(current)) {
            WW_PUSH(file->arena, *warnings,
                    ww_string_format(file->arena,
                                     "%s:%zu: `%.60s` %s, so the text there is not refreshed. Mend "
                                     "the marker, or delete it and its block.",
                                     path, i + 1, ww_string_from(file->arena, current->text),
                                     current->kind == OPENING ? unknown.data : "closes no block"));
        }
    }
}

// 2 if the heading is the section's title, 1 if it has one of its words, and else 0.
static int likeness(ww_arena *arena, const line *heading, const ww_readme_section *section) {
    char *text = ww_string_from(arena, heading->text);
    for (char *c = text; *c; c++) {
        *c = (char)(isalpha((unsigned char)*c) ? tolower((unsigned char)*c) : ' ');
    }
    ww_slice rest = ww_slice_trim(ww_slice_of(text)), word;
    if (rest.size == strlen(section->title) &&
        strncasecmp(rest.data, section->title, rest.size) == 0) {
        return 2;
    }
    while (ww_slice_split(&rest, ' ', &word)) {
        if (strstr(section->words, ww_string_format(arena, " %.*s ", (int)word.size, word.data))) {
            return 1;
        }
    }
    return 0;
}

// Surveys the section, and returns the line before which its block is to go, or 0 for none.
static size_t place_section(const document *file, ww_readme_section *section) {
    const line *lines = file->lines.items;
    size_t heading = 0, count = file->lines.count;
    int best = 0;
    bool is_first = true;
    for (size_t i = 0; i < count; i++) {
        section->is_present |= lines[i].section == section;
        int own = lines[i].kind == HEADING ? likeness(file->arena, &lines[i], section) : 0;
        // The file's own title may have such a word by chance.
        if (own > best && (own == 2 || !is_first || lines[i].level > 1)) {
            best = own;
            heading = i;
        }
        is_first &= lines[i].kind != HEADING;
    }
    size_t place = 0;
    bool has_faulty_marker = false; // which is likely its block
    for (size_t i = heading + 1; best > 0 && i <= count; i++) {
        place = place == 0 && (i == count || lines[i].kind == HEADING) ? i : place;
        if (i == count || (lines[i].kind == HEADING && lines[i].level <= lines[heading].level)) {
            break;
        }
        section->has_prose |= lines[i].kind == PROSE;
        has_faulty_marker |= place == 0 && !lines[i].section && is_faulty(&lines[i]);
    }
    // A block within open code would not be found again.
    bool is_open = place == count && (file->fence.size > 0 || file->is_in_comment);
    place = section->is_present || !section->key || is_open || has_faulty_marker ? 0 : place;
    section->is_present |= best > 0;
    return place;
}

static void write_text(const document *file, const char *text, ww_buffer *out) {
    for (ww_slice rest = ww_slice_trim(ww_slice_of(text)), part;
         ww_slice_split(&rest, '\n', &part);) {
        ww_buffer_append(out, part);
        ww_buffer_append(out, ww_slice_of(file->newline));
    }
}

// An empty line on either side keeps a table from running into a marker.
static void write_block(const document *file, const ww_readme_section *section, ww_buffer *out) {
    ww_buffer_printf(out, "%s", file->newline);
    write_text(file, section->block, out);
    ww_buffer_printf(out, "%s", file->newline);
}

static void insert_block(const document *file, const ww_readme_section *section, bool is_last,
                         ww_buffer *out) {
    const char *newline = file->newline, *gap = ww_string_format(file->arena, "\n%s", newline);
    while (!ww_slice_ends_with((ww_slice){out->data, out->size}, gap)) {
        ww_buffer_printf(out, "%s", newline);
    }
    ww_buffer_printf(out, "<!-- lab:%s -->%s", section->key, newline);
    write_block(file, section, out);
    ww_buffer_printf(out, "<!-- /lab:%s -->%s%s", section->key, newline, is_last ? "" : newline);
}

bool ww_readme_refresh(const char *path, ww_slice text, ww_readme_section *sections, size_t count,
                       ww_buffer *out, ww_strings *warnings, ww_error *error) {
    if (text.size > MAX_BYTES || memchr(text.data, '\0', text.size)) {
        return ww_fail(error, WW_ERROR_LIMIT, "%s: it is not UTF-8 text of up to %zu MiB.", path,
                       MAX_BYTES >> 20);
    }
    document file = {out->arena, .sections = sections, .section_count = count,
                     .newline = ww_slice_find(text, "\r\n") ? "\r\n" : "\n"};
    size_t mark = ww_slice_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    if (!read_lines(&file, path, ww_slice_skip(text, mark), error)) {
        return false;
    }
    warn_of_markers(&file, path, warnings);
    size_t *places = WW_NEW_ARRAY(out->arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        places[i] = place_section(&file, &sections[i]);
    }
    ww_buffer_append(out, ww_slice_head(text, mark));
    for (size_t i = 0; i < file.lines.count; i++) {
        const line *current = &file.lines.items[i];
        if (current->kind != MEASURED || !current->section) {
            ww_buffer_append(out, current->whole);
        }
        if (current->kind == OPENING && current->section) {
            write_block(&file, current->section, out);
        }
        for (size_t k = 0; k < count; k++) {
            if (places[k] == i + 1) {
                insert_block(&file, &sections[k], i + 1 == file.lines.count, out);
            }
        }
    }
    return true;
}
