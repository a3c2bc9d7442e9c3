// Each tool first sees all variants in one process. Its reports name no variant, so only if it has
// any does it see them one by one.
#include "lab/sanitize.h"

#include "base/tools.h"
#include "compile/scratch.h"
#include "lab/session.h"

#include <math.h>
#include <string.h>

static const char *const TOOLS[] = {"memcheck", "racecheck", "synccheck"};
static const char PREFIX[] = "=========";
// Kernels run tens to hundreds of times slower under it.
static const int SLOWDOWN = 10;
static const int MAX_LOG_LINES = 12;

typedef struct {
    ww_lab *lab;
    const char *sanitizer, *tool;
    ww_lab_plan plan;
    ww_slice output;
} inspection;

const char *ww_lab_find_sanitizer(ww_lab *lab) {
    const char *path = ww_tool_find(lab->arena, "compute-sanitizer");
    if (!path) {
        ww_fail(lab->error, WW_ERROR_MISSING,
                "compute-sanitizer was not found. Install it with the CUDA toolkit, or set %s.",
                ww_tool_variable(lab->arena, "compute-sanitizer"));
    }
    return path;
}

// The cases that are timed are too large for it, unless there are no others.
static void add_steps(ww_arena *arena, ww_lab_plan *plan, ww_lab_folder *folder) {
    size_t before = plan->steps.count;
    for (int timed = 0; timed <= 1 && plan->steps.count == before; timed++) {
        for (size_t i = 0; i < folder->problem.cases.count; i++) {
            if (folder->is_case_selected[i] && folder->problem.cases.items[i].is_timed == timed &&
                folder->reference.overall.verdict == WW_LAB_NOT_RUN &&
                folder->reference.outcomes[i].verdict == WW_LAB_NOT_RUN) {
                WW_PUSH(arena, plan->steps, ((ww_lab_step){folder, i, false}));
            }
        }
    }
}

static bool inspect(inspection *job, bool *is_clean) {
    ww_lab *lab = job->lab;
    ww_child runner;
    ww_ending ending = {0};
    *is_clean = true;
    if (!ww_lab_plan_write(lab, &job->plan, &runner)) {
        return false;
    }
    ww_child command = {.input = WW_NO_INPUT};
    // A library may try a call and handle its failure.
    ww_strings_add(lab->arena, &command.words, job->sanitizer, "--tool", job->tool,
                   "--error-exitcode", "9", "--report-api-errors", "no", "--show-backtrace",
                   "device", "--print-limit", "5", NULL);
    ww_strings_add_all(lab->arena, &command.words, runner.words);
    if (runner.words.count > 0 && !ww_lab_capture_in_turn(lab, command, &job->output, &ending)) {
        return false;
    }
    *is_clean = ending.status == 0;
    bool has_started = ww_path_is_file(ww_lab_plan_log(lab->arena, &job->plan));
    return *is_clean || (has_started && !ww_slice_find(job->output, "Device not supported")) ||
           ww_fail(lab->error, WW_ERROR_MISSING, "compute-sanitizer does not work here: %.*s",
                   (int)ww_slice_head(job->output, 500).size, job->output.data);
}

static void blame(inspection *job, ww_lab_variant *variant) {
    ww_arena *arena = job->lab->arena;
    ww_buffer log = {.arena = arena}, reason = {.arena = arena};
    int count = 0;
    for (ww_slice rest = job->output, line;
         ww_slice_split(&rest, '\n', &line) && count < MAX_LOG_LINES;) {
        ww_slice words = ww_slice_trim(ww_slice_skip(line, strlen(PREFIX)));
        if (ww_slice_starts_with(line, PREFIX) && words.size > 0 &&
            !ww_slice_equals(words, "COMPUTE-SANITIZER") && !ww_slice_find(words, " SUMMARY: ")) {
            ww_buffer_printf(&log, "%s\n", ww_string_from(arena, words));
            // What happened, and then where.
            if (count++ < 2) {
                ww_buffer_printf(&reason, " %s", ww_string_from(arena, words));
            }
        }
    }
    const char *end = ww_lab_last_outcome(job->lab, &job->plan).reason;
    variant->sanitizer = job->tool;
    variant->log = log.data;
    variant->overall = (ww_lab_outcome){
        count > 0 ? WW_LAB_WRONG : WW_LAB_FAILED,
        .reason = count > 0 ? ww_string_format(arena, "%s finds:%s", job->tool, reason.data)
                            : ww_string_format(arena, "under %s, %s", job->tool,
                                               end ? end : "its process failed")};
}

static bool inspect_each(inspection *job, bool needs_runs) {
    ww_lab *lab = job->lab;
    for (size_t i = 0; i < lab->folders.count; i++) {
        ww_lab_folder *folder = &lab->folders.items[i];
        for (size_t k = 0; k < folder->variants.count; k++) {
            ww_lab_variant *variant = &folder->variants.items[k];
            const ww_lab_case *where;
            bool is_clean = true;
            if (variant->is_baseline ||
                ww_lab_gravest(folder, variant, &where)->verdict != WW_LAB_PASSED) {
                continue;
            }
            job->plan.only = variant;
            if (needs_runs && !inspect(job, &is_clean)) {
                return false;
            }
            variant->sanitizer = "clean";
            if (!is_clean) {
                blame(job, variant);
            }
        }
    }
    return true;
}

bool ww_lab_sanitize(ww_lab *lab, const char *sanitizer) {
    inspection job = {lab, sanitizer, .plan = {.mode = "sanitize"}};
    job.plan.folder = ww_scratch_folder(lab->arena, lab->error);
    for (size_t i = 0; i < lab->folders.count; i++) {
        add_steps(lab->arena, &job.plan, &lab->folders.items[i]);
    }
    lab->options.timeout_s *= SLOWDOWN;
    bool is_done = job.plan.folder != NULL;
    for (size_t i = 0; is_done && i < WW_COUNT(TOOLS); i++) {
        bool is_clean;
        job.tool = TOOLS[i];
        job.plan.only = NULL;
        ww_lab_tell(lab, "Running compute-sanitizer's %s", job.tool);
        is_done = inspect(&job, &is_clean) && inspect_each(&job, !is_clean);
    }
    return is_done;
}
