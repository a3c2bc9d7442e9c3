#include "cli/command.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

// Longer lines of prose are hard to read, and shorter ones cannot hold the kernel table.
static const int MAX_WIDTH = 100;
static const int MIN_WIDTH = 60;

int ww_command_fail(const char *code, const char *message, bool as_json) {
    (void)fprintf(stderr, "warpwise: %s\n", message);
    if (as_json) {
        json_t *failure =
            json_pack("{si s{ss ss}}", "schema", 1, "error", "code", code, "message", message);
        (void)json_dumpf(failure, stdout, JSON_INDENT(2));
        (void)putchar('\n');
        json_decref(failure);
    }
    bool is_missing = strcmp(code, ww_error_code_name(WW_ERROR_MISSING)) == 0;
    return is_missing ? WW_EXIT_MISSING : WW_EXIT_BAD_INPUT;
}

static bool parse(const struct argp *parser, int argc, char **argv, unsigned flags, void *input) {
    bool as_json = false, wants_help = false;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        as_json = as_json || strcmp(argv[i], "--json") == 0 ||
                  strcmp(argv[i], "--format=json") == 0 ||
                  (strcmp(argv[i], "json") == 0 && strcmp(argv[i - 1], "--format") == 0);
        wants_help = wants_help || strcmp(argv[i], "--help") == 0;
    }
    // Left to itself, argp exits after its message, and a script would get no JSON.
    flags |= as_json && !wants_help ? ARGP_NO_EXIT : 0;
    if (argp_parse(parser, argc, argv, flags, NULL, input) == 0) {
        return true;
    }
    ww_command_fail(ww_error_code_name(WW_ERROR_USAGE),
                    "an option is unknown or lacks its value. --help lists the options.", as_json);
    return false;
}

bool ww_command_parse(const struct argp *parser, int argc, char **argv, void *input) {
    return parse(parser, argc, argv, 0, input);
}

bool ww_command_parse_in_order(const struct argp *parser, int argc, char **argv, void *input) {
    return parse(parser, argc, argv, ARGP_IN_ORDER, input);
}

int ww_command_run(bool (*work)(void *job), void *job, ww_arena **arena, ww_error *error,
                   bool as_json) {
    *arena = ww_arena_create();
    bool is_done = *arena ? ww_arena_run(*arena, work, job, error)
                          : ww_fail(error, WW_ERROR_MEMORY, "out of memory.");
    ww_arena_destroy(*arena);
    return is_done ? WW_EXIT_DONE
                   : ww_command_fail(ww_error_code_name(error->code), error->message, as_json);
}

void ww_command_show_progress(const char *line) {
    (void)fprintf(stderr, "%s\n", line);
}

void ww_command_tell(const char *sentence) {
    (void)fprintf(stderr, "warpwise: %s\n", sentence);
}

bool ww_command_wants_colour(void) {
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

int ww_command_width(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 ||
        size.ws_col > MAX_WIDTH) {
        return MAX_WIDTH;
    }
    return size.ws_col < MIN_WIDTH ? MIN_WIDTH : size.ws_col;
}
