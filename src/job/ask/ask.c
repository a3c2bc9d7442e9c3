// Takes from a question what the guide's words cannot match: kernels, a line, instructions, metrics
// and compiler messages. The rest is searched for, and what it finds picks from the files.
#include "job/ask/ask.h"

#include "binary/names.h"
#include "guide/gloss.h"
#include "job/ask/subject.h"
#include "read/ncu_metrics.h"
#include "read/ptxas_messages.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const size_t MAX_SECTIONS = 3, MAX_SECTIONS_OF_ALL = 8, MAX_MEANINGS = 8;
static const char NAME_LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789_.";

// Blanks `name` wherever it is a whole word of `text`, and returns whether it was.
static bool blank_word(char *text, const char *name) {
    size_t size = strlen(name);
    bool is_there = false;
    for (char *at = text; size > 0 && (at = strstr(at, name)); at += size) {
        if ((at == text || !ww_is_name_character(at[-1])) && !ww_is_name_character(at[size])) {
            memset(at, ' ', size);
            is_there = true;
        }
    }
    return is_there;
}

// "scale" of "ns::scale<4>".
static const char *bare_name(ww_arena *arena, const char *name) {
    char *bare = ww_string_from(arena, (ww_slice){name, strcspn(name, "<")});
    const char *colon = strrchr(bare, ':');
    return colon ? colon + 1 : bare;
}

// Marks the kernels that the question names, and returns it without their names and the files'.
static const char *take_names(ww_question_subject *subject, const ww_ask_options *options) {
    ww_arena *arena = subject->arena;
    char *rest = ww_string_format(arena, "%s", options->question);
    for (size_t i = 0; i < options->file_count; i++) {
        (void)blank_word(rest, ww_path_base_name(options->files[i]));
    }
    size_t count = options->result ? options->result->kernels.count : 0;
    bool *is_named = WW_NEW_ARRAY(arena, bool, count + 1);
    ww_map named = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        const char *name = bare_name(arena, options->result->kernels.items[i].name);
        // People call any kernel that.
        bool is_distinct = strcmp(name, "kernel") != 0;
        if (ww_map_get(&named, ww_slice_of(name)) || (is_distinct && blank_word(rest, name))) {
            ww_map_put(&named, ww_slice_of(name), is_named);
            is_named[i] = true;
            subject->is_named = is_named;
        }
    }
    return rest;
}

// From "line 17" or "blur.cu:17"; else 0.
static int find_line(const char *question) {
    static const char *const leads[] = {"line ", ".cu:", ".cuh:", ".ptx:"};
    for (size_t i = 0; i < WW_COUNT(leads); i++) {
        const char *lead = strcasestr(question, leads[i]);
        long line = lead ? strtol(lead + strlen(leads[i]), NULL, 10) : 0;
        if (line > 0 && line < INT32_MAX) {
            return (int)line;
        }
    }
    return 0;
}

static void add_meaning(ww_arena *arena, ww_inquiry *inquiry, ww_meaning meaning) {
    for (size_t i = 0; i < inquiry->meanings.count; i++) {
        if (strcmp(inquiry->meanings.items[i].quoted, meaning.quoted) == 0) {
            return;
        }
    }
    if (meaning.meaning && inquiry->meanings.count < MAX_MEANINGS) {
        WW_PUSH(arena, inquiry->meanings, meaning);
    }
}

static void explain_messages(ww_arena *arena, ww_inquiry *inquiry, ww_slice rest) {
    static const char joint[] = "\". ";
    ww_slice line;
    while (ww_slice_split(&rest, '\n', &line)) {
        const char *text = ww_ptxas_explain(arena, line);
        const char *end = text ? strstr(text, joint) : NULL;
        if (end) {
            ww_slice message = {text + 1, (size_t)(end - text) - 1};
            add_meaning(arena, inquiry,
                        (ww_meaning){ww_string_from(arena, message), end + strlen(joint)});
        }
    }
}

// A plain word such as "add" or "call" is English, unless the guide has no other use for it.
static const char *explain_instruction(const ww_index *index, const ww_glossary *glossary,
                                       const char *name) {
    char *capitals = ww_string_format(glossary->arena, "%s", name);
    for (char *c = capitals; *c; c++) {
        *c = (char)toupper((unsigned char)*c);
    }
    if (strchr(name, '.') || strcmp(name, capitals) == 0) {
        return ww_glossary_explain(glossary, name);
    }
    ww_words words = ww_words_split(index->stemmer, ww_slice_of(name));
    bool is_english = words.count != 1 || words.items[0].is_filler ||
                      ww_map_get(&index->terms, ww_slice_of(words.items[0].stem));
    return is_english ? NULL : ww_map_get(glossary, ww_slice_of(capitals));
}

// "0f3F800000" is a float by its bits.
static const char *explain_literal(ww_arena *arena, const char *name) {
    static const size_t hex_digits = 8;
    if (strncmp(name, "0f", 2) != 0 || strlen(name + 2) != hex_digits ||
        strspn(name + 2, "0123456789abcdefABCDEF") != hex_digits) {
        return NULL;
    }
    union {
        uint32_t bits;
        float value;
    } number = {.bits = (uint32_t)strtoul(name + 2, NULL, 16)};
    return ww_string_format(arena, "in PTX, the float %.9g", (double)number.value);
}

// Explains the instructions and the vendor's metrics, and adds our names of those to the search.
static const char *explain_names(const ww_index *index, ww_inquiry *inquiry, const char *text) {
    ww_arena *arena = index->guide->arena;
    ww_glossary glossary = ww_glossary_open(arena);
    ww_buffer search = {.arena = arena};
    ww_buffer_printf(&search, "%s", text);
    for (const char *c = text; *c;) {
        ww_slice word = {c, strspn(c, NAME_LETTERS)};
        c += word.size > 0 ? word.size : 1;
        word.size -= ww_slice_ends_with(word, ".");
        if (word.size < strlen("LDG")) {
            continue;
        }
        const char *name = ww_string_from(arena, word);
        const char *metric = strstr(name, "__") ? ww_ncu_metric_name(word) : NULL;
        if (metric) {
            ww_buffer_printf(&search, " %s", metric);
        } else if (ww_name_is_mangled(name)) {
            ww_buffer_printf(&search, " mangled");
            const char *meaning = ww_string_format(arena, "the mangled name of `%s`",
                                                   ww_kernel_signature(arena, name));
            add_meaning(arena, inquiry, (ww_meaning){name, meaning});
        } else {
            const char *meaning = explain_instruction(index, &glossary, name);
            meaning = meaning ? meaning : explain_literal(arena, name);
            add_meaning(arena, inquiry, (ww_meaning){name, meaning});
            ww_buffer_printf(&search, "%s",
                             meaning && isupper((unsigned char)*name) ? " sass" : "");
        }
    }
    return search.data;
}

static void add_rule_page(const ww_index *index, ww_hits *hits, const ww_finding *finding) {
    const ww_page *page = ww_guide_find(index->guide, finding->rule);
    for (size_t i = 0; i < hits->count; i++) {
        page = hits->items[i].section->page == page ? NULL : page;
    }
    if (page && finding->severity != WW_SEVERITY_NOTE) {
        WW_PUSH(index->guide->arena, *hits, ((ww_hit){.section = ww_index_opening(index, page)}));
    }
}

// The pages of the main findings' rules.
static ww_hits explain_findings(const ww_index *index, const ww_result *excerpt) {
    ww_hits hits = {0};
    if (excerpt->findings.count > 0) {
        add_rule_page(index, &hits, &excerpt->findings.items[0]);
    }
    for (size_t i = 0; i < excerpt->kernels.count; i++) {
        if (excerpt->kernels.items[i].findings.count > 0) {
            add_rule_page(index, &hits, &excerpt->kernels.items[i].findings.items[0]);
        }
    }
    return hits;
}

static bool is_explained(const ww_inquiry *inquiry, const char *word) {
    for (size_t i = 0; i < inquiry->meanings.count; i++) {
        if (strstr(inquiry->meanings.items[i].quoted, word)) {
            return true;
        }
    }
    return false;
}

static void take_ranking(ww_arena *arena, ww_inquiry *inquiry, const ww_ranking *ranking) {
    // What has been explained needs no guess beside it.
    if (ranking->match == WW_MATCH_GOOD || inquiry->meanings.count == 0) {
        inquiry->match = ranking->match;
        inquiry->hits = ranking->hits;
    }
    for (size_t i = 0; i < ranking->unknown_words.count; i++) {
        if (!is_explained(inquiry, ranking->unknown_words.items[i])) {
            WW_PUSH(arena, inquiry->unknown_words, ranking->unknown_words.items[i]);
        }
    }
}

ww_inquiry *ww_ask(ww_arena *arena, const ww_ask_options *options) {
    ww_inquiry *inquiry = WW_NEW(arena, ww_inquiry);
    inquiry->question = ww_string_from(arena, ww_slice_trim(ww_slice_of(options->question)));
    const ww_index *index = ww_index_build(ww_guide_open(arena));
    ww_question_subject subject = {
        .arena = arena, .rules.arena = arena, .line = find_line(options->question)};
    explain_messages(arena, inquiry, ww_slice_of(options->question));
    const char *search = explain_names(index, inquiry, take_names(&subject, options));
    ww_ranking ranking = ww_index_rank(index, search);
    take_ranking(arena, inquiry, &ranking);

    bool is_general = options->result && ranking.is_general;
    if (!is_general && ranking.match == WW_MATCH_GOOD) {
        ww_subject_add_hits(&subject, ranking.hits);
    }
    if (options->result) {
        inquiry->is_overview = subject.rules.count == 0 && subject.line == 0;
        ww_subject_cut_result(&subject, options, inquiry);
    }
    ww_subject_quote_lines(&subject, options, inquiry);
    if (is_general) {
        inquiry->match = WW_MATCH_GOOD;
        inquiry->is_general = true;
        inquiry->hits = explain_findings(index, inquiry->excerpt);
    }
    size_t most = options->shows_all ? MAX_SECTIONS_OF_ALL : MAX_SECTIONS;
    inquiry->hits.count = inquiry->hits.count < most ? inquiry->hits.count : most;
    return inquiry;
}
