// warpwise try CANDIDATE... [OPTION...] -- PROGRAM [ARGUMENT...]
#include "base/file.h"
#include "cli/command.h"
#include "cli/compiler.h"
#include "cli/extras.h"
#include "cli/interruption.h"
#include "cli/number.h"
#include "fix/attempt.h"
#include "job/report.h"
#include "render/candidates.h"

#include <stdio.h>
#include <string.h>

// Those up to OPTION_FORMAT keep their text, in `arguments.texts`.
enum {
    OPTION_KERNEL = 256,
    OPTION_GRID,
    OPTION_BLOCK,
    OPTION_SHARED,
    OPTION_TOLERANCE,
    OPTION_LAUNCH_LIMIT,
    OPTION_TIMEOUT,
    OPTION_FORMAT,
    OPTION_AS,
    OPTION_EXACT,
    OPTION_REAL_DATA,
    OPTION_STOP_EARLY,
    OPTION_JSON,
    OPTION_VERBOSE,
};

static const double MAX_SECONDS = 1e7;

static const struct argp_option OPTIONS[] = {
    {0, 0, 0, 0, "What to try:", 1},
    {"kernel", OPTION_KERNEL, "REGEX", 0,
     "The kernel to replace; else the one that CANDIDATE defines", 0},
    {"as", OPTION_AS, "NAME", 0, "Its name in CANDIDATE; repeat it for several variants", 0},
    {"grid", OPTION_GRID, "X[,Y[,Z]]", 0, "The candidate's grid, as expressions", 0},
    {"block", OPTION_BLOCK, "X[,Y[,Z]]", 0, "Its block", 0},
    {"shared", OPTION_SHARED, "BYTES", 0, "Its dynamic shared memory", 0},
    {0, 0, 0, 0, "How to check it:", 2},
    {"tolerance", OPTION_TOLERANCE, "SHARE", 0, "Let floats differ by this much, such as 1e-3", 0},
    {"exact", OPTION_EXACT, 0, 0, "Floats must match bit for bit", 0},
    {"real-data", OPTION_REAL_DATA, 0, 0, "Use only the program's own inputs, and no random ones",
     0},
    {"launch-limit", OPTION_LAUNCH_LIMIT, "SECONDS", 0,
     "Fail a launch that takes longer; else 20 times the original's time, and at least 1", 0},
    {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "Stop each run of the program after so long", 0},
    {"stop-early", OPTION_STOP_EARLY, 0, 0, "Kill the program after its last trial", 0},
    {0, 0, 0, 0, "The result:", 4},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text, json or html; else by the ending of -o", 0},
    {"json", OPTION_JSON, 0, 0, "The same as --format json", 0},
    {"output", 'o', "FILE", 0, "Write it to this file", 0},
    {"verbose", OPTION_VERBOSE, 0, 0, "Tell each buffer and each step on standard error", 0},
    {0},
};

static const char USAGE[] =
    "CANDIDATE.cu... -- PROGRAM [ARGUMENT...]\nDIR -- PROGRAM [ARGUMENT...]";

static const char HELP[] =
    "Check and time a changed kernel on a program's real launches.\n\nThe program is not rebuilt. "
    "It runs twice, and is killed and started again if a candidate faults or does not end. "
    "CANDIDATE is source, PTX or a cubin, with the original's parameters. DIR holds such files, or "
    "is from `warpwise fix --propose-only`.\v"
    "An expression is C arithmetic over the kernel's arguments, by name or as arg0, arg1...; the "
    "original's grid.x to block.z and shared; sms; and min, max and cdiv.\n\n"
    "Examples:\n"
    "  warpwise try blur_new.cu --kernel blur_rows -- ./blur\n"
    "  warpwise try wide.cu --kernel scale --as scale4 --grid 'cdiv(n,1024)' --block 256 -- ./app\n"
    "  warpwise try proposals -- python train.py\n\n"
    "Exit status: 0 a candidate is faster or the same; 1 none is; 2 wrong usage or unreadable "
    "input; 3 no GPU, CUPTI or nvcc.";

typedef struct {
    ww_arena *arena;
    int argc;
    char **argv;
    ww_attempt attempt;
    ww_compiler_flags compiler;
    const char *texts[OPTION_FORMAT - OPTION_KERNEL + 1], *output;
    bool is_json, is_html;
    ww_error error;
    int status;
} arguments;

static const char *text_of(const arguments *given, int key) {
    return given->texts[key - OPTION_KERNEL];
}

static error_t parse_option(int key, char *value, struct argp_state *state) {
    arguments *given = state->input;
    ww_attempt *attempt = &given->attempt;
    bool is_of_program = state->quoted && state->next > state->quoted;
    if (key >= OPTION_KERNEL && key <= OPTION_FORMAT) {
        given->texts[key - OPTION_KERNEL] = value;
        return 0;
    }
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &given->compiler;
        return 0;
    case OPTION_AS:
        WW_PUSH(given->arena, attempt->names, ww_string_from(given->arena, ww_slice_of(value)));
        return 0;
    case OPTION_EXACT:
        attempt->options.is_exact = true;
        return 0;
    case OPTION_REAL_DATA:
        attempt->options.uses_real_data = true;
        return 0;
    case OPTION_STOP_EARLY:
        attempt->options.stops_early = true;
        return 0;
    case OPTION_JSON:
        given->texts[OPTION_FORMAT - OPTION_KERNEL] = "json";
        return 0;
    case OPTION_VERBOSE:
        attempt->program.note = ww_command_tell;
        return 0;
    case 'o':
        given->output = value;
        return 0;
    case ARGP_KEY_ARG:
        ww_strings_add(given->arena, is_of_program ? &attempt->program.command : &attempt->paths,
                       value, NULL);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool is_format(const arguments *given, const char *name) {
    const char *format = text_of(given, OPTION_FORMAT);
    const char *ending = given->output ? strrchr(given->output, '.') : NULL;
    return format ? strcmp(format, name) == 0 : ending && strcmp(ending + 1, name) == 0;
}

static const char *usage_fault(const arguments *given) {
    const ww_attempt *attempt = &given->attempt;
    const ww_trial_options *options = &attempt->options;
    const char *format = text_of(given, OPTION_FORMAT);
    return attempt->paths.count == 0 || attempt->program.command.count == 0
               ? "try needs a candidate and the program, as in `warpwise try new.cu --kernel blur "
                 "-- ./app`"
           : isnan(options->tolerance)
               ? "--tolerance takes a number above 0 and up to 1, such as 1e-3"
           : options->tolerance > 0 && options->is_exact
               ? "--exact leaves no room for a --tolerance"
           : isnan(options->time_limit_s)      ? "--launch-limit takes a number of seconds above 0"
           : isnan(attempt->program.timeout_s) ? "--timeout takes a number of seconds above 0"
           : format && !given->is_json && !given->is_html && strcmp(format, "text") != 0
               ? "try writes text, json or html"
           : given->output && !ww_path_is_folder(ww_path_folder(given->arena, given->output))
               ? "there is no such folder for -o"
               : NULL;
}

// Whatever can be found wrong is found before the program runs.
static bool check_arguments(arguments *given) {
    ww_attempt *attempt = &given->attempt;
    given->is_json = is_format(given, "json");
    given->is_html = is_format(given, "html");
    attempt->kernel = text_of(given, OPTION_KERNEL);
    attempt->launch = (ww_trial_launch){text_of(given, OPTION_GRID), text_of(given, OPTION_BLOCK),
                                        text_of(given, OPTION_SHARED)};
    const char *tolerance = text_of(given, OPTION_TOLERANCE);
    bool is_zero = tolerance && strcmp(tolerance, "0") == 0;
    attempt->options.is_exact |= is_zero;
    attempt->options.tolerance = ww_option_number(is_zero ? NULL : tolerance, 1);
    attempt->options.time_limit_s =
        ww_option_number(text_of(given, OPTION_LAUNCH_LIMIT), MAX_SECONDS);
    attempt->program.timeout_s = ww_option_number(text_of(given, OPTION_TIMEOUT), MAX_SECONDS);
    bool is_valid =
        !usage_fault(given) || ww_fail(&given->error, WW_ERROR_USAGE, "%s.", usage_fault(given));
    for (int i = 0; is_valid && i < given->compiler.count; i++) {
        is_valid =
            ww_compile_option_set(given->arena, &attempt->compiler, given->compiler.items[i].name,
                                  given->compiler.items[i].value, &given->error);
    }
    for (size_t i = 0; is_valid && i < attempt->paths.count; i++) {
        is_valid = ww_output_spares(given->output, "-o", attempt->paths.items[i], &given->error);
    }
    return is_valid;
}

static bool deliver(arguments *given, const ww_attempt_report *report) {
    ww_buffer out = {.arena = given->arena};
    ww_text_style style = {ww_command_width(), !given->output && ww_command_wants_colour()};
    for (size_t i = 0; i < report->warnings.count; i++) {
        ww_command_tell(ww_string_format(given->arena, "warning: %s", report->warnings.items[i]));
    }
    if (given->is_json) {
        ww_render_attempt_json(report, &out);
    } else if (given->is_html) {
        ww_report_html(NULL, report->candidates, false, &out);
    } else {
        ww_render_attempt_text(report, style, &out);
    }
    if (given->output) {
        return ww_file_write(given->arena, given->output, (ww_slice){out.data, out.size},
                             &given->error);
    }
    return (fputs(out.data, stdout) >= 0 && fflush(stdout) == 0) ||
           ww_fail(&given->error, WW_ERROR_IO, "the result cannot be written to standard output.");
}

static bool try(void *context) {
    static const struct argp_child children[] = {{&ww_compiler_parser, 0, NULL, 0}, {0}};
    static const struct argp parser = {OPTIONS, parse_option, USAGE, HELP, children, NULL, NULL};
    arguments *given = context;
    if (!ww_command_parse_in_order(&parser, given->argc, given->argv, given)) {
        return true;
    }
    if (!check_arguments(given)) {
        return false;
    }
    ww_attempt_report report = {0};
    given->attempt.program.tell = ww_command_tell;
    given->attempt.program.interruption = ww_interruption_begin();
    bool is_done = ww_attempt_run(given->arena, &given->attempt, &report, &given->error);
    ww_interruption_end();
    bool has_winner = is_done && report.candidates.count > 0 &&
                      ww_candidate_is_accepted(report.candidates.items[0]);
    given->status = has_winner ? WW_EXIT_DONE : WW_EXIT_FAILED;
    return is_done && deliver(given, &report);
}

int ww_command_try(int argc, char **argv) {
    arguments given = {ww_arena_create(), argc, argv, .error = {WW_ERROR_MEMORY, "out of memory."},
                       .status = WW_EXIT_BAD_INPUT};
    if (!given.arena || !ww_arena_run(given.arena, try, &given, &given.error)) {
        given.status = ww_command_fail(ww_error_code_name(given.error.code), given.error.message,
                                       given.is_json && !given.output);
    }
    ww_arena_destroy(given.arena);
    const ww_interruption *stopped = given.attempt.program.interruption;
    return stopped && stopped->count > 0 ? 128 + stopped->signal : given.status;
}
