// Recognizes matrix products that run on the ordinary pipes.
#ifndef WW_ADVISE_PRODUCTS_H
#define WW_ADVISE_PRODUCTS_H

#include "advise/subject.h"

typedef struct {
    double count;                    // of multiply-adds, by threads
    bool (*is_one)(const ww_site *); // true only of sites in a loop
} ww_products;

ww_products ww_products_of_halves(const ww_subject *subject);
ww_products ww_products_of_bytes(const ww_subject *subject);
// Whether a loop of such products is a filter, a correlation or a dot product for each thread.
// Tensor cores can use few of their lanes for those.
bool ww_products_are_of_filter(const ww_subject *subject, const ww_loop *loop);

#endif
