#include "llm/check/known.h"

#include "llm/check/log.h"
#include "llm/quote.h"

#include <ctype.h>
#include <string.h>

static const size_t STEM_SIZE = 4;

const char *ww_code_squeeze(ww_arena *arena, ww_slice code) {
    char *squeezed = WW_NEW_ARRAY(arena, char, code.size + 1);
    for (size_t i = 0, size = 0; i < code.size; i++) {
        if (!isspace((unsigned char)code.data[i])) {
            squeezed[size++] = code.data[i];
        }
    }
    return squeezed;
}

const char *ww_code_find_name(const char *code, const char *from, const char *name) {
    for (const char *at = from; *name && (at = strstr(at, name)); at++) {
        if ((at == code || (!ww_is_name_character(at[-1]) && at[-1] != '.')) &&
            !ww_is_name_character(at[strlen(name)])) {
            return at;
        }
    }
    return NULL;
}

const char *ww_known_line(const ww_known *known, const char *file, int line) {
    for (size_t i = 0; i < known->prompt->facts.count; i++) {
        const ww_fact *fact = &known->prompt->facts.items[i];
        bool may_hold =
            fact->kind == WW_FACT_SOURCE && line >= fact->line && (!file || file == fact->file);
        int number = 1 + line - fact->line;
        ww_slice text = may_hold ? ww_quote_lines(fact->text, number, number) : (ww_slice){0};
        if (text.size > 0) {
            return ww_string_from(known->arena, text);
        }
    }
    return NULL;
}

ww_slice ww_word_stem(const ww_word *word) {
    bool is_empty = word->kind == WW_WORD_MARK || word->kind == WW_WORD_NUMBER ||
                    (word->kind == WW_WORD_PLAIN && strlen(word->key) < STEM_SIZE) ||
                    (word->classes & (WW_RANGE(USERS, FILLER) & ~WW_IS(ORDER)));
    return ww_slice_head(ww_slice_of(word->key), is_empty ? 0 : STEM_SIZE);
}

ww_slice ww_flag_key(const ww_word *flag) {
    return ww_slice_of(flag->text + strspn(flag->text, "-"));
}

static void add_names(ww_known *known, ww_map *map, const char *code) {
    ww_strings names = ww_code_names(known->arena, code);
    for (size_t i = 0; i < names.count; i++) {
        ww_map_put(map, ww_slice_of(names.items[i]), known);
    }
}

static void add_code(ww_known *known, const char *code) {
    ww_buffer_printf(&known->code, "%s", ww_code_squeeze(known->arena, ww_slice_of(code)));
}

// "32 sectors where 4 would do" is also 8 times too many, and "8 of its 64 warps" is an eighth.
static void add_ratios(ww_arena *arena, ww_figures *figures) {
    for (size_t i = 1, count = figures->count; i < count; i++) {
        ww_figure ratio = figures->items[i - 1];
        const ww_figure *other = &figures->items[i];
        if (strcmp(ratio.unit, other->unit) == 0 && ratio.roles == WW_ROLE_ACTUAL &&
            other->value > 0 && !(other->classes & WW_IS(GAIN)) &&
            (other->roles == WW_ROLE_WISHED || other->roles == WW_ROLE_MOST)) {
            bool is_share = other->roles == WW_ROLE_MOST;
            ratio.value = (is_share ? 100 : 1) * ratio.value / other->value;
            ratio.unit = is_share ? "percent" : "factor";
            ratio.classes &= ~WW_ASPECTS;
            WW_PUSH(arena, *figures, ratio);
            ratio.value = 100 - ratio.value;
            ratio.classes |= WW_IS(IDLE);
            if (is_share) {
                WW_PUSH(arena, *figures, ratio);
            }
        }
    }
}

static void add_sentence(ww_known *known, const ww_fact *fact, ww_slice text, bool is_advice) {
    ww_known_sentence read = {fact, .is_advice = is_advice};
    read.sentence =
        (fact->kind == WW_FACT_LOG ? ww_log_read : ww_sentence_read)(known->lexicon, text);
    read.figures = ww_figures_read(known->arena, &read.sentence, is_advice);
    read.mentions = ww_topics_find(known->arena, known->topics, &read.sentence);
    add_ratios(known->arena, &read.figures);
    for (size_t i = 0; i < read.sentence.count && fact->kind != WW_FACT_LOG; i++) {
        const ww_word *word = &read.sentence.items[i];
        if (word->kind == WW_WORD_FLAG) {
            ww_map_put(&known->flags, ww_flag_key(word), known);
        } else if (word->kind == WW_WORD_CODE) {
            add_code(known, word->text);
        }
        if (fact->rule || fact->kind == WW_FACT_GUIDE) {
            ww_map_put(&known->stems, ww_word_stem(word), known);
        }
    }
    WW_PUSH(known->arena, known->sentences, read);
}

// The guide's paragraphs are wrapped.
static ww_slice unwrap(ww_arena *arena, const char *markdown) {
    char *text = ww_string_format(arena, "%s", markdown);
    bool is_code = false;
    for (char *end = text; (end = strchr(end, '\n')); end++) {
        bool is_fence = strncmp(end + 1, "```", strlen("```")) == 0;
        bool goes_on = !is_code && !is_fence && end > text && end[-1] != '\n' &&
                       !strchr("\n#|", end[1]) && strncmp(end + 1, "- ", 2) != 0;
        *end = (char)(goes_on ? ' ' : '\n');
        is_code ^= is_fence;
    }
    return ww_slice_of(text);
}

static void add_prose(ww_known *known, const ww_fact *fact) {
    size_t first = known->sentences.count;
    ww_classes context = 0;
    bool is_past_evidence = !fact->rule;
    ww_slice rest =
        fact->kind == WW_FACT_GUIDE ? unwrap(known->arena, fact->text) : ww_slice_of(fact->text);
    for (ww_slice line; ww_slice_split(&rest, '\n', &line);) {
        bool is_advice =
            fact->kind == WW_FACT_STATEMENT && ww_slice_starts_with(line, WW_FIX_LABEL);
        line = ww_slice_skip(line, is_advice ? strlen(WW_FIX_LABEL) : 0);
        is_past_evidence |= is_advice;
        for (size_t size; (size = ww_sentence_length(line, true)) > 0;
             line = ww_slice_skip(line, size)) {
            add_sentence(known, fact, ww_slice_head(line, size), is_advice);
            const ww_sentence *added = &known->sentences.items[known->sentences.count - 1].sentence;
            context |= is_past_evidence ? 0 : ww_clause_classes(added, -1);
        }
    }
    for (size_t i = first; i < known->sentences.count; i++) {
        known->sentences.items[i].context = context & (WW_PLACES | WW_DIRECTIONS | WW_IS(SPILL));
    }
}

const ww_known *ww_known_read(const ww_prompt *prompt) {
    ww_arena *arena = prompt->arena;
    ww_known *known = WW_NEW(arena, ww_known);
    *known = (ww_known){arena, prompt, ww_lexicon_open(arena), ww_topics_open(arena),
                        .code.arena = arena};
    known->names.arena = known->source_names.arena = known->flags.arena = known->stems.arena =
        arena;
    add_code(known, "");
    known->own_names.arena = known->source.arena = arena;
    ww_buffer_printf(&known->source, "%s", "");
    for (size_t i = 0; i < prompt->facts.count; i++) {
        const ww_fact *fact = &prompt->facts.items[i];
        add_names(known, &known->names, fact->text);
        add_names(known, &known->names, fact->heading);

        if (fact->kind != WW_FACT_GUIDE) {
            add_names(known, &known->own_names, fact->text);
        }
        known->has_statements |= fact->kind == WW_FACT_STATEMENT;
        known->has_findings |= fact->kind == WW_FACT_STATEMENT && fact->rule;
        if (fact->kind == WW_FACT_SOURCE) {
            add_names(known, &known->source_names, fact->text);
            ww_buffer_printf(&known->source, "%s", fact->text);
        }
        if (fact->kind == WW_FACT_SOURCE || fact->kind == WW_FACT_GUIDE) {
            add_code(known, fact->text);
        }
        if (fact->kind != WW_FACT_SOURCE) {
            add_prose(known, fact);
        }
    }
    return known;
}

ww_slice ww_claim_kernel_named(const ww_claim *claim, size_t index) {
    const ww_word *word = ww_word_at(&claim->sentence, index);
    ww_slice name = ww_bare_name(word->text);
    name.size = strcspn(name.data, "<(");
    // A kernel may be called `copy`.
    bool is_english =
        word->kind == WW_WORD_PLAIN &&
        (ww_word_is(ww_word_at(&claim->sentence, index + 1), "the|it|them|a|each|its|of|to") ||
         ww_word_is(ww_word_at(&claim->sentence, index - 1), "a|to|one|own"));
    const ww_map *kernels = &claim->known->prompt->kernels;
    ww_slice lower = ww_slice_of(word->key);
    return is_english || name.size == 0 ? (ww_slice){0}
           : ww_map_get(kernels, name)  ? name
           : ww_map_get(kernels, lower) ? lower
                                        : (ww_slice){0};
}

// The kernel named in the word's clause, else the last one before, else the claim's.
static ww_slice kernel_at(const ww_claim *claim, size_t index) {
    ww_slice kernel = claim->kernel;
    int clause = ww_word_at(&claim->sentence, index)->clause;
    bool is_in_clause = false;
    for (size_t at = 0; at < claim->sentence.count; at++) {
        ww_slice named = ww_claim_kernel_named(claim, at);
        bool is_near = claim->sentence.items[at].clause == clause;
        if (named.size > 0 && (at <= index || (is_near && !is_in_clause))) {
            kernel = named;
            is_in_clause = is_near;
        }
    }
    return kernel;
}

bool ww_claim_heeds(const ww_claim *claim, size_t index, const ww_fact *fact) {
    ww_slice kernel = fact->kernel ? kernel_at(claim, index) : (ww_slice){0};
    return kernel.size == 0 || ww_slice_is_same(kernel, ww_bare_name(fact->kernel));
}
