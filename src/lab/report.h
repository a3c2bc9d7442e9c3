// `warpwise lab report`: brings the measured parts of each folder's README.md up to date with its
// cases.ini and its results/.
#ifndef WW_LAB_REPORT_H
#define WW_LAB_REPORT_H

#include "lab/results.h"

// For each folder: its `readme`, whether that has `changed`, the sections that are `missing` or
// `empty`, and the variants that are `stale` or `removed`. It lives as long as the arena. NULL with
// the lab's error.
json_t *ww_lab_report(ww_lab *lab);

#endif
