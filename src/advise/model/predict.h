// Predicts what the estimator otherwise reads from counters.
#ifndef WW_ADVISE_MODEL_PREDICT_H
#define WW_ADVISE_MODEL_PREDICT_H

#include "advise/subject.h"

// From the sites' costs at peak rates, which add up to `work`: the model's utilizations, occupancy
// and stalls, its instructions' samples, and the subject's time unless a trace has measured that.
void ww_predict_counters(ww_subject *subject, const ww_cost *work);
// Adds to the predicted traffic what the caches lose between passes over the same data.
void ww_predict_repeats(const ww_subject *subject);

#endif
