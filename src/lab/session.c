// A fault on the GPU ruins the process, and only its end stops a kernel that hangs. The runner logs
// whose work it begins. When it ends early, that one is blamed and a new process takes the rest.
#include "lab/session.h"

#include "compile/scratch.h"
#include "lab/folder.h"
#include "lab/results.h"

#include <string.h>

// Of what the variants have printed, the end is shown.
static const size_t MAX_SHOWN_BYTES = 20000;

typedef struct {
    ww_lab *lab;
    ww_lab_plan *plan;
    ww_lab_step *step; // and the variant in it that was begun last
    ww_lab_variant *variant;
    const char *fatal;
    bool has_progressed;
} reading;

static const char *text_of(ww_arena *arena, const json_t *line, const char *key) {
    const char *text = json_string_value(json_object_get(line, key));
    return text && *text ? ww_string_from(arena, ww_slice_of(text)) : NULL;
}

static ww_lab_outcome outcome_of(ww_arena *arena, const json_t *line) {
    ww_lab_outcome outcome = {.reason = text_of(arena, line, "reason"),
                              .error = json_number_value(json_object_get(line, "error")),
                              .operations =
                                  (int)json_integer_value(json_object_get(line, "operations"))};
    const char *verdict = text_of(arena, line, "verdict");
    for (ww_lab_verdict i = WW_LAB_NOT_RUN; verdict && i <= WW_LAB_FAILED; i++) {
        outcome.verdict = strcmp(verdict, ww_lab_verdict_name(i)) == 0 ? i : outcome.verdict;
    }
    const json_t *samples = json_object_get(line, "samples");
    for (size_t i = 0; i < json_array_size(samples); i++) {
        WW_PUSH(arena, outcome.samples_ns, json_number_value(json_array_get(samples, i)));
    }
    return outcome;
}

static void find_subject(reading *log, const json_t *line) {
    json_int_t step = json_integer_value(json_object_get(line, "case"));
    json_int_t variant = json_integer_value(json_object_get(line, "variant"));
    log->step =
        step >= 0 && (size_t)step < log->plan->steps.count ? &log->plan->steps.items[step] : NULL;
    ww_lab_folder *folder = log->step ? log->step->folder : NULL;
    log->variant = !folder ? NULL
                   : variant >= 0 && (size_t)variant < folder->variants.count
                       ? &folder->variants.items[variant]
                       : &folder->reference;
}

static void take_line(reading *log, const json_t *line) {
    ww_arena *arena = log->lab->arena;
    const char *name = json_string_value(json_object_get(line, "event"));
    ww_slice event = ww_slice_of(name ? name : "");
    if (ww_slice_equals(event, "ready")) {
        log->lab->timer = text_of(arena, line, "timer");
        log->lab->has_run = true;
    } else if (ww_slice_equals(event, "fatal")) {
        log->fatal = text_of(arena, line, "reason");
    } else {
        find_subject(log, line);
    }
    if (log->step && log->variant && ww_slice_equals(event, "result")) {
        log->variant->outcomes[log->step->index] = outcome_of(arena, line);
    } else if (log->step && ww_slice_equals(event, "done")) {
        log->step->is_done = log->has_progressed = true;
        log->step = NULL;
    }
}

// The next whole line of a log, or NULL.
static const json_t *next_line(ww_arena *arena, ww_slice *text) {
    ww_slice bytes;
    json_t *line =
        ww_slice_split(text, '\n', &bytes) ? json_loadb(bytes.data, bytes.size, 0, NULL) : NULL;
    return line ? ww_lab_keep(arena, line) : NULL;
}

ww_lab_outcome ww_lab_last_outcome(ww_lab *lab, const ww_lab_plan *plan) {
    ww_slice text = ww_lab_read(lab->arena, ww_lab_plan_log(lab->arena, plan));
    ww_lab_outcome last = {WW_LAB_FAILED, .reason = "its process ended early"};
    for (const json_t *line; (line = next_line(lab->arena, &text));) {
        ww_lab_outcome outcome = outcome_of(lab->arena, line);
        if (outcome.verdict != WW_LAB_NOT_RUN) {
            last = outcome;
        } else if (outcome.reason) {
            last = (ww_lab_outcome){WW_LAB_FAILED, .reason = outcome.reason};
        }
    }
    return last;
}

static const char *cause_of_end(const reading *log, ww_ending ending) {
    ww_arena *arena = log->lab->arena;
    if (log->fatal) {
        return log->fatal;
    }
    if (ending.signal == SIGALRM) {
        return ww_string_format(arena, "it did not end in time; --timeout is %d s",
                                log->lab->options.timeout_s);
    }
    return ending.signal
               ? ww_string_format(arena, "it ended the process: %s", strsignal(ending.signal))
               : ww_string_format(arena, "it ended the process with status %d", ending.status);
}

static const char *last_words(ww_arena *arena, ww_slice output) {
    output = ww_slice_trim(output);
    output =
        ww_slice_skip(output, output.size > MAX_SHOWN_BYTES ? output.size - MAX_SHOWN_BYTES : 0);
    return output.size > 0 ? ww_string_format(arena, "%.*s\n", (int)output.size, output.data)
                           : NULL;
}

static bool run_process(ww_lab *lab, ww_lab_plan *plan, ww_child command) {
    ww_slice output;
    ww_ending ending;
    if (!ww_lab_capture_in_turn(lab, command, &output, &ending)) {
        return false;
    }
    reading log = {lab, plan, .step = NULL};
    ww_slice text = ww_lab_read(lab->arena, ww_lab_plan_log(lab->arena, plan));
    for (const json_t *line; (line = next_line(lab->arena, &text));) {
        take_line(&log, line);
    }
    const char *printed = last_words(lab->arena, output);
    if (log.step && log.variant) {
        log.variant->outcomes[log.step->index] =
            (ww_lab_outcome){WW_LAB_FAILED, .reason = cause_of_end(&log, ending)};
        log.variant->log = printed;
        log.step->is_done = log.variant == &log.step->folder->reference;
        return true;
    }
    lab->printed = printed;
    return log.has_progressed ||
           ww_fail(lab->error, WW_ERROR_MISSING,
                   "the lab's runner cannot start: %s. %.600s `warpwise doctor` checks the driver "
                   "and the toolkit.",
                   cause_of_end(&log, ending), printed ? printed : "");
}

// The small cases go first, so that a variant that is wrong costs little. What is timed has passed
// them all, whichever are selected.
static void add_steps(ww_arena *arena, ww_lab_plan *plan, ww_lab_folder *folder) {
    bool is_bench = strcmp(plan->mode, "bench") == 0;
    for (int timed = 0; timed <= 1 && folder->reference.overall.verdict != WW_LAB_FAILED; timed++) {
        for (size_t i = 0; i < folder->problem.cases.count; i++) {
            if (folder->problem.cases.items[i].is_timed == timed &&
                (folder->is_case_selected[i] || (is_bench && !timed))) {
                WW_PUSH(arena, plan->steps, ((ww_lab_step){folder, i, false}));
            }
        }
    }
}

bool ww_lab_run(ww_lab *lab, const char *mode) {
    ww_lab_plan plan = {mode, .folder = ww_scratch_folder(lab->arena, lab->error)};
    for (size_t i = 0; i < lab->folders.count; i++) {
        add_steps(lab->arena, &plan, &lab->folders.items[i]);
    }
    ww_lab_tell(lab, "%s on the %s", strcmp(mode, "bench") == 0 ? "Testing and timing" : "Testing",
                lab->gpu->device.facts.name);
    ww_child command;
    while (plan.folder && ww_lab_plan_write(lab, &plan, &command)) {
        if (command.words.count == 0) {
            return true;
        }
        if (!run_process(lab, &plan, command)) {
            return false;
        }
    }
    return false;
}
