// Lets the warpwise processes of a machine take turns on a GPU, so that none times another's work.
#ifndef WW_COLLECT_TURN_H
#define WW_COLLECT_TURN_H

#include "base/process.h"

// Waits for the GPU that `name` stands for, such as its UUID in hex, and returns the turn. It is
// advice only: with no lock file, after ten minutes or on an interruption, the caller goes ahead.
int ww_turn_take(const char *name, const ww_interruption *interruption);
// The same with no interruption, and with no turn for a NULL `name` or in a process that is being
// traced. `tell` may be NULL, and is given a line for the user before a wait.
int ww_turn_take_telling(const char *name, void (*tell)(const char *line));
void ww_turn_end(int turn);

#endif
