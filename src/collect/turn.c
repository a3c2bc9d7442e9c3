#include "collect/turn.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    POLL_US = 5000,
    MOST_POLLS = 600 * (1000000 / POLL_US),
};

// The file is in /tmp whatever TMPDIR says, since all users must find it. Reading is enough to lock
// it, and O_CREAT is refused there on another user's file.
static int take(const char *name, const ww_interruption *interruption,
                void (*tell)(const char *line)) {
    static const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "/tmp/warpwise-gpu-%s.lock", name);
    int turn = open(path, flags);
    turn = turn >= 0 ? turn : open(path, flags | O_CREAT, 0444);
    for (int polls = 0; turn >= 0 && polls < MOST_POLLS; polls++) {
        if (flock(turn, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
            (interruption && interruption->count > 0)) {
            break;
        }
        if (polls == 0 && tell) {
            tell("Waiting for another warpwise to finish with the GPU");
        }
        usleep(POLL_US);
    }
    return turn;
}

int ww_turn_take(const char *name, const ww_interruption *interruption) {
    return take(name, interruption, NULL);
}

int ww_turn_take_telling(const char *name, void (*tell)(const char *line)) {
    // Under `try` or `fix`, the trial takes the turn when our child launches, and would wait for
    // us.
    return name && !getenv("CUDA_INJECTION64_PATH") ? take(name, NULL, tell) : -1;
}

void ww_turn_end(int turn) {
    if (turn >= 0) {
        close(turn);
    }
}
