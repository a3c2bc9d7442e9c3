#include "job/source/tokens.h"

#include "base/file.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

// Launches are looked for by walking the tokens, so generated megabytes are left alone.
static const size_t MAX_SOURCE_BYTES = 2 << 20;
// Kernels are seldom further than this from the file that launches them.
static const int MAX_INCLUDE_DEPTH = 6;
// Template arguments that are longer than this are taken for comparisons.
static const size_t MAX_TEMPLATE_TOKENS = 12;

typedef struct {
    ww_tokens *tokens;
    const char *path;              // of the file that is being read
    int depth;                     // of includes
    ww_map included;               // by device and inode
    WW_LIST(ww_slice) definitions; // what follows each #define
} reading;

static size_t size_up_to(ww_slice text, size_t from, const char *ending) {
    const char *end = ww_slice_find(ww_slice_skip(text, from), ending);
    return end ? (size_t)(end - text.data) + strlen(ending) : text.size;
}

// Up to the first `end` that no backslash escapes, or the end of the line.
static size_t escaped_size(ww_slice text, char end) {
    size_t size = 1;
    while (size < text.size && text.data[size] != end && text.data[size] != '\n') {
        bool escapes = text.data[size] == '\\';
        size += ww_slice_starts_with(ww_slice_skip(text, size), "\\\r\n") ? 3 : escapes ? 2 : 1;
    }
    return size + 1;
}

static size_t number_size(ww_slice text) {
    size_t size = 1;
    while (size < text.size) {
        char c = text.data[size];
        bool is_sign = (c == '+' || c == '-') && tolower((unsigned char)text.data[size - 1]) == 'e';
        if (!ww_is_name_character(c) && c != '.' && c != '\'' && !is_sign) {
            break;
        }
        size++;
    }
    return size;
}

// Of R"mark(...)mark", or 0.
static size_t raw_string_size(ww_slice text) {
    enum {
        MAX_MARK = 16 // by the C++ standard
    };
    const char *open = ww_slice_starts_with(text, "R\"")
                           ? ww_slice_find(ww_slice_head(text, MAX_MARK + 3), "(")
                           : NULL;
    if (!open) {
        return 0;
    }
    char ending[MAX_MARK + 3];
    snprintf(ending, sizeof ending, ")%.*s\"", (int)(open - text.data - 2), text.data + 2);
    return size_up_to(text, (size_t)(open - text.data), ending);
}

size_t ww_token_size(ww_slice text) {
    static const char *const operators[] = {
        "<<<", ">>>", "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
        "++",  "--",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "::", "->"};
    unsigned char first = (unsigned char)text.data[0];
    if (isdigit(first) || (first == '.' && text.size > 1 && isdigit((unsigned char)text.data[1]))) {
        return number_size(text);
    }
    size_t size = raw_string_size(text);
    if (size > 0 || isspace(first)) {
        return size > 0 ? size : 1;
    }
    while (size < text.size && ww_is_name_character(text.data[size])) {
        size++;
    }
    for (size_t i = 0; size == 0 && i < WW_COUNT(operators); i++) {
        size = ww_slice_starts_with(text, operators[i]) ? strlen(operators[i]) : 0;
    }
    if (first == '"' || first == '\'' || first == '#') {
        return escaped_size(text, first == '#' ? '\n' : text.data[0]);
    }
    return size > 0                           ? size
           : ww_slice_starts_with(text, "//") ? size_up_to(text, 2, "\n")
           : ww_slice_starts_with(text, "/*") ? size_up_to(text, 2, "*/")
                                              : 1;
}

static void add_text(reading *in, ww_slice text, int line);

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_INCLUDE_DEPTH
static void add_included(reading *in, ww_slice directive) {
    ww_slice rest = directive, name;
    ww_slice_split(&rest, '"', &name);
    if (!in->path || in->depth == MAX_INCLUDE_DEPTH || !ww_slice_split(&rest, '"', &name)) {
        return;
    }
    ww_arena *arena = in->tokens->arena;
    const char *path =
        ww_string_format(arena, "%.*s%s", (int)(ww_path_base_name(in->path) - in->path), in->path,
                         ww_string_from(arena, name));
    struct stat status;
    if (stat(path, &status) != 0) {
        return;
    }
    ww_slice identity = ww_slice_of(
        ww_string_format(arena, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino));
    if (ww_map_get(&in->included, identity)) {
        return;
    }
    ww_map_put(&in->included, identity, in);
    const char *outer = in->path;
    in->path = path;
    in->depth++;
    add_text(in, ww_file_read_if_sized(arena, path, (uint64_t)status.st_size), 0);
    in->depth--;
    in->path = outer;
}

// `line` is 0 for text whose lines are not counted.
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_INCLUDE_DEPTH
static void add_text(reading *in, ww_slice text, int line) {
    ww_tokens *tokens = in->tokens;
    while (text.size > 0 && text.size <= MAX_SOURCE_BYTES &&
           tokens->list.count < MAX_SOURCE_BYTES) {
        ww_slice token = ww_slice_head(text, ww_token_size(text));
        ww_slice directive =
            ww_slice_trim(ww_slice_skip(token, token.data[0] == '#' ? 1 : token.size));
        if (ww_slice_starts_with(directive, "define")) {
            WW_PUSH(tokens->arena, in->definitions, ww_slice_skip(directive, strlen("define")));
        } else if (ww_slice_starts_with(directive, "include")) {
            add_included(in, directive);
        } else if (!isspace((unsigned char)token.data[0]) && token.data[0] != '#' &&
                   token.data[0] != '\\' && !ww_slice_starts_with(token, "//") &&
                   !ww_slice_starts_with(token, "/*")) {
            WW_PUSH(tokens->arena, tokens->list, ((ww_token){token, line, tokens->list.count}));
        }
        for (size_t i = 0; line > 0 && i < token.size; i++) {
            line += token.data[i] == '\n';
        }
        text = ww_slice_skip(text, token.size);
    }
}

void ww_tokens_pair(ww_tokens *tokens, size_t first) {
    WW_LIST(size_t) open = {0};
    for (size_t i = first; i < tokens->list.count; i++) {
        if (ww_token_is_any(tokens, i, " ( [ { ")) {
            WW_PUSH(tokens->arena, open, i);
        } else if (ww_token_is_any(tokens, i, " ) ] } ") && open.count > 0) {
            size_t partner = open.items[--open.count];
            tokens->list.items[partner].partner = i;
            tokens->list.items[i].partner = partner;
        }
    }
}

bool ww_tokens_are_same(const ww_tokens *tokens, ww_span a, ww_span b) {
    bool is_same = a.end - a.first == b.end - b.first;
    for (size_t i = 0; is_same && a.first + i < a.end; i++) {
        is_same = ww_slice_is_same(ww_token_text(tokens, a.first + i),
                                   ww_token_text(tokens, b.first + i));
    }
    return is_same;
}

static void add_macro(ww_tokens *tokens, ww_slice definition, bool is_forced) {
    size_t first = tokens->list.count;
    add_text(&(reading){.tokens = tokens}, definition, 0);
    ww_tokens_pair(tokens, first);
    ww_slice name = ww_token_text(tokens, first);
    ww_macro *macro = name.size > 0 ? ww_map_entry(&tokens->macros, name, sizeof *macro) : NULL;
    if (!macro || macro->is_forced) {
        return;
    }
    ww_macro before = *macro;
    macro->is_forced = is_forced;
    macro->takes_arguments = ww_token_is(tokens, first + 1, "(") &&
                             ww_token_text(tokens, first + 1).data == name.data + name.size;
    macro->body = (ww_span){first + 1 + ww_token_is(tokens, first + 1, "="), tokens->list.count};
    if (macro->takes_arguments) {
        macro->parameters = ww_tokens_inside(tokens, first + 1);
        macro->body.first = macro->parameters.end + 1;
    }
    macro->is_ambiguous |=
        before.body.end > 0 && !(ww_tokens_are_same(tokens, before.body, macro->body) &&
                                 ww_tokens_are_same(tokens, before.parameters, macro->parameters));
}

ww_tokens *ww_tokens_read(ww_arena *arena, const ww_source_file *source, ww_strings defines) {
    ww_tokens *tokens = WW_NEW(arena, ww_tokens);
    *tokens = (ww_tokens){.arena = arena, .macros.arena = arena};
    reading in = {.tokens = tokens, .path = source->path, .included.arena = arena};
    add_text(&in, source->content, 1);
    ww_tokens_pair(tokens, 0);
    tokens->code_count = tokens->list.count;
    for (size_t i = 0; i < defines.count; i++) {
        add_macro(tokens, ww_slice_of(defines.items[i]), true);
    }
    for (size_t i = 0; i < in.definitions.count; i++) {
        add_macro(tokens, in.definitions.items[i], false);
    }
    return tokens;
}

ww_slice ww_token_text(const ww_tokens *tokens, size_t index) {
    return index < tokens->list.count ? tokens->list.items[index].text : (ww_slice){0};
}

bool ww_token_is(const ww_tokens *tokens, size_t index, const char *text) {
    return ww_slice_equals(ww_token_text(tokens, index), text);
}

bool ww_word_is_any(ww_slice word, const char *texts) {
    for (const char *at = texts; word.size > 0 && *at;) {
        size_t size = (size_t)(strchrnul(at, ' ') - at);
        if (size == word.size && memcmp(at, word.data, size) == 0) {
            return true;
        }
        at += size + (at[size] == ' ');
    }
    return false;
}

bool ww_token_is_any(const ww_tokens *tokens, size_t index, const char *texts) {
    return ww_word_is_any(ww_token_text(tokens, index), texts);
}

bool ww_tokens_have(const ww_tokens *tokens, ww_span span, ww_slice text) {
    for (size_t at = span.first; at < span.end; at++) {
        if (ww_slice_is_same(ww_token_text(tokens, at), text)) {
            return true;
        }
    }
    return false;
}

bool ww_token_is_name(const ww_tokens *tokens, size_t index) {
    ww_slice text = ww_token_text(tokens, index);
    return text.size > 0 && ww_is_name_character(text.data[0]) &&
           !isdigit((unsigned char)text.data[0]);
}

ww_span ww_tokens_inside(const ww_tokens *tokens, size_t open) {
    size_t close = open < tokens->list.count ? tokens->list.items[open].partner : 0;
    return (ww_span){open + 1, close > open ? close : open + 1};
}

// The ">" that closes the template arguments which start at `open`, or `open`.
static size_t template_end(const ww_tokens *tokens, size_t open, size_t end) {
    for (size_t i = open + 1; i < end && i < open + MAX_TEMPLATE_TOKENS; i++) {
        if (ww_token_is_any(tokens, i, " > >> ")) {
            return i;
        }
        if (ww_token_is_any(tokens, i, " ? ; ( ) ")) {
            break;
        }
    }
    return open;
}

ww_spans ww_tokens_split(const ww_tokens *tokens, ww_span span) {
    ww_spans parts = {0};
    size_t first = span.first;
    for (size_t i = span.first; i < span.end; i++) {
        if (ww_token_is(tokens, i, ",")) {
            WW_PUSH(tokens->arena, parts, ((ww_span){first, i}));
            first = i + 1;
        } else if (ww_token_is(tokens, i, "<")) {
            i = template_end(tokens, i, span.end);
        } else if (tokens->list.items[i].partner > i) {
            i = tokens->list.items[i].partner;
        }
    }
    if (first < span.end) {
        WW_PUSH(tokens->arena, parts, ((ww_span){first, span.end}));
    }
    return parts;
}

ww_slice ww_tokens_declared_name(const ww_tokens *tokens, ww_span parameter) {
    size_t end = parameter.first;
    while (end < parameter.end && !ww_token_is_any(tokens, end, " = [ ")) {
        end++;
    }
    return end > parameter.first && ww_token_is_name(tokens, end - 1)
               ? ww_token_text(tokens, end - 1)
               : (ww_slice){0};
}
