// NOLINTBEGIN(misc-no-recursion): bounded by MAX_DEPTH
#include "fix/reading/files.h"

#include "base/file.h"
#include "job/source/constant.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// Every candidate reads the tree anew, so generated megabytes are left alone.
static const size_t MAX_FILE_BYTES = 2 << 20, MAX_TOKENS = 1 << 20;
// Of includes, and of brackets in a condition.
static const int MAX_DEPTH = 32;
// Their headers are large, and not the user's to change.
static const char LIBRARIES[] = " cuda cub thrust cutlass cute torch ATen c10 pybind11 Eigen boost "
                                "gtest opencv2 cooperative_groups ";
static const char *const PREDEFINED[] = {"__CUDACC__=1",        "__NVCC__=1",  "__CUDA_ARCH__=900",
                                         "__cplusplus=201703L", "__linux__=1", "__GNUC__=12"};

typedef enum {
    SIDE_TAKEN,
    SIDE_AWAITED, // no side of this #if was taken yet
    SIDE_PASSED,
    SIDE_NEVER, // `#if 0`, which no build takes
} side;

typedef WW_LIST(side) sides;

typedef struct {
    ww_tree *tree;
    ww_syntax *syntax;
    ww_tokens *code, *directives;
    ww_strings folders; // of -I
    ww_map included;    // by path
    WW_LIST(ww_definition *) definitions;
    int depth;
} reading;

static ww_slice copy_of(ww_arena *arena, ww_slice bytes) {
    char *copy = ww_arena_alloc(arena, bytes.size + 1, 1);
    return (ww_slice){bytes.size > 0 ? memcpy(copy, bytes.data, bytes.size) : copy, bytes.size};
}

bool ww_files_load(ww_tree *tree, const char *path, size_t *index, ww_error *error) {
    ww_tree_file file = {.path = ww_path_resolve_or_keep(tree->arena, path)};
    for (*index = 0; *index < tree->files.count; ++*index) {
        if (strcmp(tree->files.items[*index].path, file.path) == 0) {
            return true;
        }
    }
    bool is_unsaved = false;
    for (size_t i = 0; i < tree->request.unsaved.count; i++) {
        const ww_tree_file *unsaved = &tree->request.unsaved.items[i];
        if (strcmp(ww_path_resolve_or_keep(tree->arena, unsaved->path), file.path) == 0) {
            file.content = unsaved->content;
            is_unsaved = true;
        }
    }
    if (!is_unsaved && !ww_file_read(tree->arena, path, &file.content, error)) {
        return false;
    }
    if (file.content.size > MAX_FILE_BYTES) {
        return ww_fail(
            error, WW_ERROR_LIMIT,
            "%s is over %zu MB, too large to rewrite. Move the kernel into a smaller file.", path,
            MAX_FILE_BYTES >> 20);
    }
    // A mapping would change with the file, which a patch may be applied to.
    file.content = copy_of(tree->arena, file.content);
    WW_PUSH(tree->arena, tree->files, file);
    return true;
}

ww_slice ww_files_next_piece(ww_slice text) {
    static const char *const whole[] = {"##", "#", "\\\r\n", "\\\n", "\xEF\xBB\xBF", "..."};
    for (size_t i = 0; i < WW_COUNT(whole); i++) {
        if (text.data[0] == whole[i][0] && ww_slice_starts_with(text, whole[i])) {
            return ww_slice_head(text, strlen(whole[i]));
        }
    }
    ww_slice piece = ww_slice_head(text, ww_token_size(text));
    piece.size -= piece.size > 1 && piece.data[piece.size - 1] == '\n';
    return piece;
}

static bool is_token(ww_slice piece) {
    unsigned char first = (unsigned char)piece.data[0];
    return first > ' ' && first != '\\' && first != 0xEF && !ww_slice_starts_with(piece, "//") &&
           !ww_slice_starts_with(piece, "/*");
}

// Takes one piece off `text`, and adds it to `tokens` if it is a token and they are given.
static ww_slice take_piece(ww_slice *text, int *line, ww_tokens *tokens) {
    ww_slice piece = ww_files_next_piece(*text);
    if (tokens && is_token(piece)) {
        WW_PUSH(tokens->arena, tokens->list, ((ww_token){piece, *line, tokens->list.count}));
    }
    for (size_t i = 0; i < piece.size; i++) {
        *line += piece.data[i] == '\n';
    }
    *text = ww_slice_skip(*text, piece.size);
    return piece;
}

static ww_span take_line(ww_tokens *tokens, ww_slice *text, int *line) {
    size_t first = tokens->list.count;
    while (text->size > 0 && text->data[0] != '\n' && !ww_slice_starts_with(*text, "\r\n")) {
        take_piece(text, line, tokens);
    }
    ww_tokens_pair(tokens, first);
    return (ww_span){first, tokens->list.count};
}

static void define(reading *in, ww_span words, bool is_forced, bool is_removed) {
    ww_tokens *tokens = in->directives;
    ww_slice name = ww_token_text(tokens, words.first);
    if (words.first >= words.end) {
        return;
    }
    ww_definition *made = WW_NEW(tokens->arena, ww_definition);
    size_t next = words.first + 1;
    *made = (ww_definition){.macro = {.body = {next, words.end}, .is_forced = is_forced},
                            .position = in->code->list.count,
                            .is_removed = is_removed,
                            .earlier = ww_map_get(&in->syntax->definitions, name)};
    made->macro.body.first += is_forced && ww_token_is(tokens, next, "=");
    if (ww_token_is(tokens, next, "(") && tokens->list.items[next].partner > next &&
        ww_token_text(tokens, next).data == name.data + name.size) {
        made->macro.takes_arguments = true;
        made->macro.parameters = ww_tokens_inside(tokens, next);
        made->macro.body.first = made->macro.parameters.end + 1;
    }
    const ww_macro *before = ww_map_get(&tokens->macros, name);
    made->macro.is_ambiguous =
        before &&
        (before->is_ambiguous || !ww_tokens_are_same(tokens, before->body, made->macro.body));
    ww_map_put(&in->syntax->definitions, name, made);
    if (!is_removed) {
        ww_map_put(&tokens->macros, name, &made->macro);
    }
    WW_PUSH(tokens->arena, in->definitions, made);
}

static void define_by_flag(reading *in, const char *definition) {
    ww_slice text = ww_slice_of(strchr(definition, '=')
                                    ? definition
                                    : ww_string_format(in->tree->arena, "%s=1", definition));
    int line = 0;
    define(in, take_line(in->directives, &text, &line), true, false);
}

static bool is_defined(const reading *in, size_t name) {
    const ww_definition *last =
        ww_map_get(&in->syntax->definitions, ww_token_text(in->directives, name));
    return last && !last->is_removed;
}

static bool holds(const reading *in, ww_span test, int depth) {
    const ww_tokens *tokens = in->directives;
    static const char *const joints[] = {"||", "&&"};
    if (test.first >= test.end || depth > MAX_DEPTH) {
        return false;
    }
    for (size_t joint = 0; joint < WW_COUNT(joints); joint++) {
        for (size_t at = test.first; at < test.end; at++) {
            if (ww_token_is(tokens, at, joints[joint])) {
                bool left = holds(in, (ww_span){test.first, at}, depth + 1);
                return left == (joint == 0) ? left
                                            : holds(in, (ww_span){at + 1, test.end}, depth + 1);
            }
            at = tokens->list.items[at].partner > at ? tokens->list.items[at].partner : at;
        }
    }
    if (ww_token_is(tokens, test.first, "!")) {
        return !holds(in, (ww_span){test.first + 1, test.end}, depth + 1);
    }
    if (ww_token_is(tokens, test.first, "defined")) {
        return is_defined(in, test.first + 1 + ww_token_is(tokens, test.first + 1, "("));
    }
    if (ww_token_is(tokens, test.first, "(") &&
        tokens->list.items[test.first].partner == test.end - 1) {
        return holds(in, ww_tokens_inside(tokens, test.first), depth + 1);
    }
    return fabs(ww_constant_evaluate(tokens, test, NULL).axes[0]) > 0;
}

static side innermost_skipped(sides open) {
    side found = SIDE_TAKEN;
    for (size_t i = 0; i < open.count; i++) {
        found = open.items[i] > found ? open.items[i] : found;
    }
    return found;
}

static void take_conditional(reading *in, ww_span words, sides *open) {
    const ww_tokens *tokens = in->directives;
    ww_span test = {words.first + 1, words.end};
    if (ww_token_is_any(tokens, words.first, " if ifdef ifndef ")) {
        if (open->count > (size_t)MAX_DEPTH) {
            return;
        }
        WW_PUSH(tokens->arena, *open, SIDE_AWAITED);
    }
    if (open->count == 0) {
        return;
    }
    side *last = &open->items[open->count - 1];
    if (ww_token_is(tokens, words.first, "endif")) {
        open->count--;
    } else if (*last == SIDE_TAKEN || *last == SIDE_PASSED) {
        *last = SIDE_PASSED;
    } else if (ww_token_is_any(tokens, words.first, " ifdef ifndef ")) {
        bool wants_defined = ww_token_is(tokens, words.first, "ifdef");
        *last = is_defined(in, test.first) == wants_defined ? SIDE_TAKEN : SIDE_AWAITED;
    } else if (ww_token_is(tokens, words.first, "else") || holds(in, test, 0)) {
        *last = SIDE_TAKEN;
    } else {
        bool is_zero = test.end == test.first + 1 && ww_token_is(tokens, test.first, "0");
        *last = is_zero ? SIDE_NEVER : SIDE_AWAITED;
    }
}

static void read_file(reading *in, const char *path);

static bool is_there(const reading *in, const char *path) {
    for (size_t i = 0; i < in->tree->request.unsaved.count; i++) {
        if (strcmp(in->tree->request.unsaved.items[i].path, path) == 0) {
            return true;
        }
    }
    return ww_path_is_file(path);
}

static void include(reading *in, const char *from, ww_slice directive) {
    ww_arena *arena = in->tree->arena;
    char *text = ww_string_from(arena, directive), *open = strpbrk(text, "\"<");
    if (!open) {
        return;
    }
    char *name = open + 1;
    name[strcspn(name, "\">")] = '\0';
    if (ww_word_is_any((ww_slice){name, strcspn(name, "/")}, LIBRARIES) && *open == '<') {
        return;
    }
    for (size_t i = *open == '<'; i <= in->folders.count; i++) {
        const char *folder = i == 0 ? ww_path_folder(arena, from) : in->folders.items[i - 1];
        const char *path = name[0] == '/' ? name : ww_string_format(arena, "%s/%s", folder, name);
        if (is_there(in, path)) {
            read_file(in, path);
            return;
        }
    }
}

static void take_directive(reading *in, const char *path, ww_slice *text, int *line, sides *open) {
    const ww_tokens *tokens = in->directives;
    const char *start = text->data;
    ww_span words = take_line(in->directives, text, line);
    words.first++;
    ww_span rest = {words.first + 1, words.end};
    ww_directive directive = {
        {start, (size_t)(text->data - start)},
        in->code->list.count,
        ww_token_is_any(tokens, words.first, " if ifdef ifndef elif else endif "),
        ww_token_is(tokens, words.first, "pragma") && ww_token_is(tokens, rest.first, "unroll")};
    bool is_read = innermost_skipped(*open) == SIDE_TAKEN;
    bool includes = is_read && ww_token_is(tokens, words.first, "include");
    if (directive.is_conditional) {
        take_conditional(in, words, open);
    }
    if (is_read || directive.is_conditional) {
        WW_PUSH(tokens->arena, in->syntax->directives, directive);
    }
    if (is_read && ww_token_is_any(tokens, words.first, " define undef ")) {
        define(in, rest, false, ww_token_is(tokens, words.first, "undef"));
        return;
    }
    for (size_t at = rest.first; !is_read && !directive.is_conditional && at < rest.end; at++) {
        ww_map_put(&in->syntax->hidden, ww_token_text(tokens, at), in->syntax);
    }
    // Only the tokens of macros are kept.
    in->directives->list.count = words.first - 1;
    if (includes) {
        include(in, path, directive.text);
    }
}

static void read_file(reading *in, const char *path) {
    ww_error ignored;
    size_t index;
    if (in->depth > MAX_DEPTH || !ww_files_load(in->tree, path, &index, &ignored)) {
        return;
    }
    ww_tree_file file = in->tree->files.items[index];
    if (ww_map_get(&in->included, ww_slice_of(file.path))) {
        return;
    }
    ww_map_put(&in->included, ww_slice_of(file.path), in);
    in->depth++;
    sides open = {0};
    int line = 1;
    for (ww_slice text = file.content; text.size > 0 && in->code->list.count < MAX_TOKENS;) {
        side state = innermost_skipped(open);
        if (text.data[0] == '#') {
            take_directive(in, file.path, &text, &line, &open);
            continue;
        }
        ww_slice piece = take_piece(&text, &line, state == SIDE_TAKEN ? in->code : NULL);
        if (state != SIDE_TAKEN && state != SIDE_NEVER && !isspace((unsigned char)piece.data[0])) {
            ww_map_put(&in->syntax->hidden, piece, in->syntax);
        }
    }
    in->depth--;
}

// The value of the flag at `*at` if it is this one, in any of nvcc's spellings.
static const char *flag_value(ww_strings flags, size_t *at, const char *brief, const char *full) {
    const char *flag = flags.items[*at];
    if (strcmp(flag, brief) == 0 || strcmp(flag, full) == 0) {
        return *at + 1 < flags.count ? flags.items[++*at] : NULL;
    }
    const char *rest = strncmp(flag, full, strlen(full)) == 0     ? flag + strlen(full)
                       : strncmp(flag, brief, strlen(brief)) == 0 ? flag + strlen(brief)
                                                                  : NULL;
    return rest ? rest + (*rest == '=') : NULL;
}

static void take_flags(reading *in, ww_strings flags) {
    ww_arena *arena = in->tree->arena;
    for (size_t i = 0; i < WW_COUNT(PREDEFINED); i++) {
        define_by_flag(in, PREDEFINED[i]);
    }
    for (size_t i = 0; i < flags.count; i++) {
        const char *folder = flag_value(flags, &i, "-I", "--include-path");
        const char *definition = folder ? NULL : flag_value(flags, &i, "-D", "--define-macro");
        if (definition) {
            define_by_flag(in, definition);
        } else if (folder && strncmp(folder, "/usr/include", strlen("/usr/include")) != 0 &&
                   !ww_path_is_file(ww_string_format(arena, "%s/cuda_runtime.h", folder))) {
            WW_PUSH(arena, in->folders, folder);
        }
    }
}

static ww_span shifted(ww_span span, size_t count) {
    return (ww_span){span.first + count, span.end + count};
}

// The macros' texts go after the code, where job/source looks for them.
static void append_macros(reading *in) {
    ww_tokens *code = in->code;
    code->code_count = code->list.count;
    code->macros = in->directives->macros;
    for (size_t i = 0; i < in->directives->list.count; i++) {
        ww_token token = in->directives->list.items[i];
        token.partner += code->code_count;
        WW_PUSH(code->arena, code->list, token);
    }
    for (size_t i = 0; i < in->definitions.count; i++) {
        ww_macro *macro = &in->definitions.items[i]->macro;
        macro->parameters = shifted(macro->parameters, code->code_count);
        macro->body = shifted(macro->body, code->code_count);
    }
}

void ww_files_tokenize(ww_tree *tree, ww_syntax *syntax) {
    ww_arena *arena = tree->arena;
    ww_tokens directives = {.arena = arena, .macros.arena = arena};
    reading in = {tree, syntax, WW_NEW(arena, ww_tokens), &directives, .included.arena = arena};
    in.code->arena = arena;
    take_flags(&in, tree->request.flags);
    // A header is read where its translation unit includes it, after the macros that it needs.
    const char *ending = strrchr(tree->files.items[0].path, '.');
    bool is_header = ending && ww_word_is_any(ww_slice_of(ending), " .h .cuh .hpp .inl .hh .hxx ");
    for (size_t i = 0; i < tree->request.paths.count; i++) {
        read_file(&in, tree->request.paths.items[(i + is_header) % tree->request.paths.count]);
    }
    ww_tokens_pair(in.code, 0);
    append_macros(&in);
    syntax->tokens = in.code;
}
// NOLINTEND(misc-no-recursion)
