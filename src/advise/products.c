#include "advise/products.h"

#include "advise/address.h"
#include "advise/rule.h"
#include "base/map.h"

static const double BYTES_PER_DOT_PRODUCT = 4;
static const int PACKING_STEPS = 3;
// Half of a filter's loads are of its signal, and a loop that is unrolled twice shows half of
// those.
static const double MIN_SLIDING_SHARE = 0.25;

static bool is_product_work(const ww_site *site) {
    return (site->operation == WW_OP_FP32_FMA || site->operation == WW_OP_FP16) && site->loop &&
           site->carries_data;
}

// Whether halves become floats on their way into shared memory.
static bool stages_halves(const ww_subject *subject) {
    WW_EACH_SITE(site, subject) {
        const ww_site *value = site->producers[1];
        if (site->operation == WW_OP_STORE && site->space == WW_SPACE_SHARED && value &&
            value->operation == WW_OP_FP16) {
            return true;
        }
    }
    return false;
}

// A multiply-add of two loaded halves, directly or after converting them.
static double count_half_products(const ww_subject *subject) {
    bool tiles_were_halves = stages_halves(subject);
    double products = 0;
    WW_EACH_SITE(site, subject) {
        const ww_site *a = site->producers[0], *b = site->producers[1];
        if (!is_product_work(site) || !a || !b || a == b || !a->carries_data || !b->carries_data) {
            continue;
        }
        bool takes_halves = a->operation == WW_OP_FP16 && b->operation == WW_OP_FP16;
        bool loads_halves = a->operation == WW_OP_LOAD && b->operation == WW_OP_LOAD &&
                            (site->operation == WW_OP_FP16 || tiles_were_halves);
        products += takes_halves || loads_halves ? site->executed * site->lanes : 0;
    }
    return products;
}

static bool is_narrow_load(const ww_site *site) {
    return ww_site_is_global_load(site) && site->instruction->width_bytes == 2;
}

ww_products ww_products_of_halves(const ww_subject *subject) {
    double products = count_half_products(subject);
    if (products == 0 && 2 * ww_sites_count(subject, is_narrow_load, WW_AT_EXECUTED) >
                             ww_sites_count(subject, ww_site_is_global, WW_AT_EXECUTED)) {
        // bfloat16 becomes float by a shift, and leaves no half instruction.
        products = ww_sites_executed(subject, WW_OP_FP32_FMA) * subject->block_lanes;
    }
    return (ww_products){products, is_product_work};
}

// Whether a value is a byte from memory, or several packed together, at most `steps` moves,
// extensions and merges after it was loaded.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `steps`
static bool is_loaded_byte(const ww_site *site, int steps) {
    if (!site || site->operation == WW_OP_LOAD) {
        return site && site->instruction->width_bytes == 1;
    }
    int inputs = 0;
    for (int i = 0; i < WW_SOURCE_COUNT && steps > 0; i++) {
        if (site->producers[i] && !is_loaded_byte(site->producers[i], steps - 1)) {
            return false;
        }
        inputs += site->producers[i] != NULL;
    }
    return (site->operation == WW_OP_MOVE || site->operation == WW_OP_INTEGER) &&
           site->instruction->arithmetic.kind != WW_ARITHMETIC_SUM &&
           (inputs == 1 || (inputs > 1 && site->instruction->is_permutation));
}

// It multiplies two values, and adds that to a running sum or, as dp4a, is a sum itself.
static bool is_step_of_sum(const ww_site *site) {
    const ww_site *a = site->producers[0], *b = site->producers[1];
    return site->operation == WW_OP_INTEGER_MULTIPLY && site->loop && a && b && a != b &&
           (site->instruction->is_dot_product || site->loop->writes[site->instruction->sources[2]]);
}

// A dp4a takes whole vectors as they are loaded.
static bool has_byte_factor(const ww_site *product, int factor) {
    const ww_site *value = product->producers[factor];
    return (product->instruction->is_dot_product && value->operation == WW_OP_LOAD) ||
           is_loaded_byte(value, PACKING_STEPS);
}

// With a constant for one factor, it only adds up bytes.
static bool is_byte_product(const ww_site *site) {
    return is_step_of_sum(site) && has_byte_factor(site, 0) && has_byte_factor(site, 1);
}

static bool is_product_from_shared(const ww_site *site) {
    return is_step_of_sum(site) && ww_site_is_staged_product(site);
}

// Whether all that goes into shared memory is bytes, however wide they become there.
static bool stages_only_bytes(const ww_subject *subject) {
    double bytes = 0, stores = 0;
    WW_EACH_SITE(site, subject) {
        if (site->operation == WW_OP_STORE && site->space == WW_SPACE_SHARED) {
            stores += site->executed;
            bytes += is_loaded_byte(site->producers[1], PACKING_STEPS) ? site->executed : 0;
        }
    }
    return stores > 0 && bytes == stores && ww_sites_executed(subject, WW_OP_ASYNC_COPY) == 0;
}

ww_products ww_products_of_bytes(const ww_subject *subject) {
    ww_products found = {0, stages_only_bytes(subject) ? is_product_from_shared : is_byte_product};
    WW_EACH_SITE(site, subject) {
        double each = site->instruction->is_dot_product ? BYTES_PER_DOT_PRODUCT : 1;
        found.count += found.is_one(site) ? each * site->executed * site->lanes : 0;
    }
    return found;
}

static bool is_load_in(const ww_site *site, const ww_loop *loop) {
    return site->operation == WW_OP_LOAD && site->loop == loop && !site->feeds_shared &&
           site->instruction->arithmetic.kind == WW_ARITHMETIC_ACCESS;
}

// In a sliding window, a thread's neighbour starts with what the thread itself loads next. Where
// all loads step along with the threads and these never meet, no factor serves two results.
bool ww_products_are_of_filter(const ww_subject *subject, const ww_loop *loop) {
    const ww_address *own = ww_address_trace(subject, 0), *next = ww_address_trace(subject, 1);
    const ww_site *sites = subject->sites.items;
    ww_map loaded = {.arena = subject->arena};
    double loads = 0, sliding = 0, stepping = 0;
    for (size_t i = loop->first; i <= loop->last; i++) {
        *WW_MAP_ENTRY(&loaded, own[i].fingerprint, bool) |= is_load_in(&sites[i], loop);
    }
    for (size_t i = loop->first; i <= loop->last; i++) {
        uint32_t step = next[i].fingerprint - own[i].fingerprint;
        if (is_load_in(&sites[i], loop)) {
            loads++;
            sliding += step != 0 && *WW_MAP_ENTRY(&loaded, next[i].fingerprint, bool);
            stepping += step == (uint32_t)sites[i].instruction->width_bytes;
        }
    }
    double meetings =
        ww_sites_executed(subject, WW_OP_SHUFFLE) + ww_sites_executed(subject, WW_OP_BARRIER);
    return loads > 0 &&
           (sliding >= MIN_SLIDING_SHARE * loads || (stepping == loads && meetings == 0));
}
