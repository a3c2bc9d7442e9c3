// Rules run from the most specific cause to the most general, and a finding claims its
// instructions, so that the symptoms of one cause are not reported as further findings.
#include "advise/findings.h"

#include "advise/library.h"
#include "advise/limiter.h"

#include "advise/model/model.h"
#include <string.h>

// What is no fault in itself must gain this much to be worth the reader's time: a share, and more
// than a launch costs anyway.
static const double WORTHWHILE_NS = 2500;
static const double WORTHWHILE_SPEEDUP = 1.1;

// Predicted counters widen each range by this factor.
static const double MODEL_DOUBT = 1.25;

static const ww_rule *const RULES[] = {
#define RULE(name) &ww_rule_##name,
#include "advise/rules.def"
#undef RULE
};

typedef WW_LIST(ww_draft *) draft_list;

// Several fixes at once: those to some instructions, and those to the whole launch.
typedef struct {
    const ww_load *before;
    ww_load edits, launch;
} fix_set;

static fix_set no_fixes(const ww_subject *subject) {
    return (fix_set){&subject->load, subject->load, subject->load};
}

static fix_set with_fix(fix_set fixes, const ww_draft *draft) {
    bool is_edit = draft->culprits.count > 0;
    ww_load *kind = is_edit ? &fixes.edits : &fixes.launch;
    *kind = ww_load_compose(fixes.before, kind, &draft->after, is_edit && !draft->is_refinement);
    return fixes;
}

static ww_load load_after(fix_set fixes) {
    return ww_load_compose(fixes.before, &fixes.edits, &fixes.launch, false);
}

static bool gains(const ww_draft *draft, double speedup) {
    const ww_subject *subject = draft->subject;
    return subject->can_estimate &&
           ww_load_time(&subject->load) - ww_load_time(&draft->after) >= WORTHWHILE_NS &&
           ww_load_gain(&subject->load, &draft->after) >= speedup;
}

// Without an estimate, only what is plainly a fault can be reported.
static bool is_worth_reporting(const ww_draft *draft) {
    return draft->is_evident || gains(draft, WORTHWHILE_SPEEDUP);
}

// Such a gain is too small for a finding, and enough that nobody should be told there is none.
static bool is_slight(const ww_draft *draft) {
    return !draft->subject->kernel->library && draft->finding.action &&
           gains(draft, WW_MINOR_SPEEDUP);
}

static const char *needs_of(const ww_subject *subject, const ww_rule *rule) {
    if (subject->build.is_debug && rule != &ww_rule_debug_build) {
        return "a build without -G";
    }
    const char *needs = rule->needs(subject);
    subject->kernel->lacks_counters |= needs && !subject->has_instructions;
    bool is_unmodelled_build = subject->kernel->launch->count == 0 && subject->kernel->model_needs;
    return needs && is_unmodelled_build ? subject->kernel->model_needs : needs;
}

// A gain is not known if the data decides whether the culprits run, or much of what else does.
// Returns false for a refinement that would then be mere speculation.
static bool allow_for_data(ww_draft *draft) {
    const ww_subject *subject = draft->subject;
    double unsure = 0, gain = ww_load_gain(&subject->load, &draft->after);
    WW_EACH_CULPRIT(site, draft) {
        unsure += site->instruction->is_unsure ? site->executed : 0;
    }
    bool is_open =
        2 * unsure > ww_draft_count(draft, WW_AT_EXECUTED) ||
        (ww_model_is_partial(subject->model) && (draft->is_refinement || gain < WW_MINOR_SPEEDUP));
    if (!is_open || draft->finding.shared_fix) {
        return true;
    }
    draft->is_evident |=
        gain >= WW_MAJOR_SPEEDUP && (!draft->is_refinement || draft->culprits.count == 0);
    draft->has_unknown_gain = true;
    draft->after = subject->load;
    return draft->is_evident;
}

static draft_list run_rules(ww_subject *subject) {
    draft_list drafts = {0};
    for (size_t i = 0; i < WW_COUNT(RULES); i++) {
        const char *needs = needs_of(subject, RULES[i]);
        if (needs) {
            WW_PUSH(subject->arena, subject->kernel->not_checked,
                    ((ww_unchecked){RULES[i]->id, needs}));
            continue;
        }
        ww_draft *draft = WW_NEW(subject->arena, ww_draft);
        *draft = (ww_draft){.subject = subject,
                            .finding.rule = RULES[i]->id,
                            .after = subject->load,
                            .doubt = WW_DOUBT_SMALL_EDIT};
        if (!RULES[i]->find(draft)) {
            continue;
        }
        if (!is_worth_reporting(draft)) {
            subject->slight = is_slight(draft) ? &draft->finding : subject->slight;
            continue;
        }
        if ((subject->model && !allow_for_data(draft)) ||
            (subject->kernel->library && !ww_library_reword(draft))) {
            continue;
        }
        WW_EACH_CULPRIT(site, draft) {
            site->is_claimed |= !draft->is_refinement && !draft->shares_culprits;
        }
        WW_PUSH(subject->arena, drafts, draft);
    }
    return drafts;
}

static void estimate(ww_draft *draft, fix_set faults) {
    const ww_subject *subject = draft->subject;
    ww_finding *finding = &draft->finding;
    if (!subject->can_estimate || draft->has_unknown_gain) {
        finding->speedup = (ww_speedup){NAN, NAN, NAN};
        return;
    }
    double doubt = subject->has_instructions ? draft->doubt : fmax(draft->doubt, WW_DOUBT_REWRITE);
    doubt *= subject->model ? MODEL_DOUBT : 1;
    finding->speedup = ww_load_speedup(&subject->load, &draft->after, doubt);
    if (draft->is_refinement) {
        ww_load without_faults = load_after(faults), both = load_after(with_fix(faults, draft));
        ww_speedup lasting = ww_load_speedup(&without_faults, &both, doubt);
        finding->speedup =
            lasting.expected < finding->speedup.expected ? lasting : finding->speedup;
    }
    // A fault of the build is worth mending whatever binds in this launch.
    if (finding->speedup.expected >= WW_MINOR_SPEEDUP || !finding->shared_fix) {
        finding->next_limit = ww_limiter_next(subject, &draft->after);
    }
    finding->severity = ww_severity_of(finding->speedup.expected);
    if (subject->model && finding->severity == WW_SEVERITY_MAJOR &&
        (ww_model_is_assumed(subject->model) || subject->model->has_unknown_length)) {
        finding->severity = WW_SEVERITY_MINOR;
    }
}

// A fault of unknown gain goes after those that are worth mending, and before those that are not.
static double rank_of(const ww_draft *draft) {
    return draft->has_unknown_gain ? WORTHWHILE_SPEEDUP : draft->finding.speedup.expected;
}

// By insertion, which keeps the rules' own order among equals.
static void rank(draft_list drafts) {
    for (size_t i = 1; i < drafts.count; i++) {
        for (size_t k = i; k > 0 && rank_of(drafts.items[k]) > rank_of(drafts.items[k - 1]); k--) {
            ww_draft *moved = drafts.items[k];
            drafts.items[k] = drafts.items[k - 1];
            drafts.items[k - 1] = moved;
        }
    }
}

// The rules speak CUDA C++, while a kernel's line may be in Triton or Numba.
static void reword_for_python(ww_arena *arena, ww_finding *finding) {
    if (!finding->place.file ||
        !ww_slice_ends_with(ww_slice_of(finding->place.file->path), ".py")) {
        return;
    }
    finding->snippet = NULL;
    if (finding->advice && strstr(finding->advice, "threadIdx")) {
        finding->advice =
            ww_string_format(arena,
                             "%s In Triton, threads follow the last axis of a block of offsets, "
                             "and the compiler has to know that its stride is 1.",
                             finding->advice);
    }
}

void ww_findings_collect(ww_subject *subject) {
    draft_list drafts = run_rules(subject);
    fix_set faults = no_fixes(subject);
    for (size_t i = 0; i < drafts.count; i++) {
        if (!drafts.items[i]->is_refinement) {
            faults = with_fix(faults, drafts.items[i]);
        }
    }
    for (size_t i = 0; i < drafts.count; i++) {
        estimate(drafts.items[i], faults);
    }
    rank(drafts);
    fix_set earlier = no_fixes(subject);
    for (size_t i = 0; i < drafts.count; i++) {
        ww_draft *draft = drafts.items[i];
        ww_finding finding = draft->finding;
        if (!draft->is_evident && !(finding.speedup.expected >= WORTHWHILE_SPEEDUP)) {
            continue;
        }
        ww_load mended = load_after(earlier);
        earlier = with_fix(earlier, draft);
        ww_load next = load_after(earlier);
        bool has_earlier = subject->can_estimate && subject->kernel->findings.count > 0 &&
                           !draft->has_unknown_gain;
        finding.later_speedup = has_earlier ? ww_load_gain(&mended, &next) : NAN;

        reword_for_python(subject->arena, &finding);
        ww_slice source = ww_place_text(finding.place);
        finding.source = source.size > 0 ? ww_string_from(subject->arena, source) : NULL;
        WW_PUSH(subject->arena, subject->kernel->findings, finding);
    }
}
