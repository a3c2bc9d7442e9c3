// What the commands share: their entry points, exit statuses and way of failing.
#ifndef WW_CLI_COMMAND_H
#define WW_CLI_COMMAND_H

#include "base/text.h"

#include <argp.h>

enum {
    WW_EXIT_DONE = 0,
    WW_EXIT_FAILED = 1,    // a gate
    WW_EXIT_BAD_INPUT = 2, // wrong usage or unreadable input
    WW_EXIT_MISSING = 3,   // a needed tool or GPU
};

// Each takes the arguments after "warpwise", with argv[0] set to "warpwise COMMAND", and returns
// the exit status.
int ww_command_analyze(int argc, char **argv);
int ww_command_profile(int argc, char **argv);
int ww_command_diff(int argc, char **argv);
int ww_command_asm(int argc, char **argv);
int ww_command_explain(int argc, char **argv);
int ww_command_gpu(int argc, char **argv);
int ww_command_doctor(int argc, char **argv);
int ww_command_fix(int argc, char **argv);
int ww_command_try(int argc, char **argv);
int ww_command_plot(int argc, char **argv);
int ww_command_lab(int argc, char **argv);
int ww_command_ask(int argc, char **argv);
int ww_command_llm(int argc, char **argv);
int ww_command_lsp(int argc, char **argv);
int ww_command_mcp(int argc, char **argv);

// Parses a command's arguments into `input`. On wrong usage it says so, also as JSON if the line
// asks for that, and returns false.
bool ww_command_parse(const struct argp *parser, int argc, char **argv, void *input);

// The same, with options and operands given to the parser in the order of the line.
bool ww_command_parse_in_order(const struct argp *parser, int argc, char **argv, void *input);

// Runs `work(job)` with a new arena in `*arena`, and frees that. Returns the exit status, after
// reporting `error` as ww_command_fail does if the work failed.
int ww_command_run(bool (*work)(void *job), void *job, ww_arena **arena, ww_error *error,
                   bool as_json);

// Prints the message on standard error and, with `as_json`, the JSON failure object on standard
// output. Returns the exit status.
int ww_command_fail(const char *code, const char *message, bool as_json);
// A line on standard error: as it is, or after the program's name.
void ww_command_show_progress(const char *line);
void ww_command_tell(const char *sentence);
// Whether standard output is a terminal that wants colour.
bool ww_command_wants_colour(void);
// The terminal's width in columns, or a fixed width if standard output is no terminal.
int ww_command_width(void);

#endif
