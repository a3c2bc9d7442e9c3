// Follows a variant or a reference in its translation unit, and lets the runner call it. Its
// parameters are checked against cases.ini while it compiles.
//
// The lab defines WW_LAB_BUFFERS, with a letter for each buffer's type, in capitals if it is
// written; WW_LAB_SIZE_COUNT; and WW_LAB_WANTED, the declaration in words. For a reference it also
// defines WW_LAB_PREPARED, the letters for `prepare`. The lab's assertions on MISFIT follow this
// file.
#include "call.cuh"

#include <exception>
#include <limits>
#include <stdio.h>
#include <type_traits>
#include <utility>

struct __half;
struct __nv_bfloat16;

namespace ww_lab {

// As in src/lab/types.c.
template <typename T> constexpr char letter_of() {
    if constexpr (std::is_integral_v<T>) {
        return (std::is_signed_v<T> ? " cs i   l" : " bw u   ?")[sizeof(T)];
    }
    return std::is_same_v<T, float>           ? 'f'
           : std::is_same_v<T, double>        ? 'd'
           : std::is_same_v<T, __half>        ? 'h'
           : std::is_same_v<T, __nv_bfloat16> ? 'g'
                                              : '?';
}

constexpr size_t BUFFER_COUNT = sizeof WW_LAB_BUFFERS - 1;
constexpr size_t VALUE_COUNT = BUFFER_COUNT + WW_LAB_SIZE_COUNT;

template <typename Parameter> constexpr bool fits(const char *letters, size_t position) {
    if (position >= BUFFER_COUNT) {
        return position < VALUE_COUNT ? std::is_arithmetic_v<Parameter>
                                      : std::is_same_v<Parameter, cudaStream_t>;
    }
    using Element = std::remove_pointer_t<Parameter>;
    bool is_written = letters[position] < 'a';
    char wanted = is_written ? letters[position] + ('a' - 'A') : letters[position];
    return std::is_pointer_v<Parameter> &&
           !(is_written && std::is_const_v<Element>)&&(
               std::is_void_v<Element> || letter_of<std::remove_cv_t<Element>>() == wanted);
}

constexpr int NO_MISFIT = -1;

// The position of the first parameter that is wrong, missing or too many.
template <typename Result, typename... Parameters>
constexpr int find_misfit(Result (*)(Parameters...), const char *letters) {
    size_t position = 0;
    bool all_fit =
        ((position <= VALUE_COUNT && fits<Parameters>(letters, position) && ++position > 0) && ...);
    return all_fit && position >= VALUE_COUNT ? NO_MISFIT : int(position);
}

template <typename Result, typename... Parameters>
constexpr bool takes_stream(Result (*)(Parameters...)) {
    return sizeof...(Parameters) > VALUE_COUNT;
}

struct Overflow {
    double size;
};

template <typename Parameter> Parameter argument(const Call &call, size_t position) {
    if constexpr (std::is_same_v<Parameter, cudaStream_t>) {
        return call.stream;
    } else if constexpr (std::is_pointer_v<Parameter>) {
        return static_cast<Parameter>(call.buffers[position]);
    } else {
        double size = call.sizes[position - BUFFER_COUNT];
        bool is_held = size >= double(std::numeric_limits<Parameter>::lowest()) &&
                       size <= double(std::numeric_limits<Parameter>::max());
        if (!is_held || (std::is_integral_v<Parameter> && double(Parameter(size)) != size)) {
            throw Overflow{size};
        }
        return Parameter(size);
    }
}

template <typename Result, typename... Parameters, size_t... positions>
void apply(Result (*function)(Parameters...), const Call &call, std::index_sequence<positions...>) {
    if constexpr (std::is_same_v<Result, cudaError_t>) {
        cudaError_t status = function(argument<Parameters>(call, positions)...);
        if (status != cudaSuccess) {
            throw status;
        }
    } else {
        function(argument<Parameters>(call, positions)...);
    }
}

template <typename Result, typename... Parameters>
void apply(Result (*function)(Parameters...), const Call &call) {
    ww_lab::apply(function, call, std::index_sequence_for<Parameters...>{});
}

#ifdef WW_LAB_PREPARED
constexpr int MISFIT = find_misfit(::reference, WW_LAB_BUFFERS);
static_assert(MISFIT == NO_MISFIT, "cases.ini asks for " WW_LAB_WANTED);
#ifdef WW_LAB_HAS_PREPARE
static_assert(find_misfit(::prepare, WW_LAB_PREPARED) == NO_MISFIT,
              "prepare takes the parameters of a variant's run, with no const");
#endif

static void act(Call &call) {
    call.takes_stream = takes_stream(::reference);
    if (call.action == REFERENCE) {
        ww_lab::apply(::reference, call);
    }
#ifdef WW_LAB_HAS_PREPARE
    if (call.action == PREPARE) {
        ww_lab::apply(::prepare, call);
    }
#endif
}
#else
constexpr int MISFIT = find_misfit(::run, WW_LAB_BUFFERS);
static_assert(MISFIT == NO_MISFIT, "cases.ini asks for " WW_LAB_WANTED);

static void act(Call &call) {
    call.takes_stream = takes_stream(::run);
    if (call.action == RUN) {
        ww_lab::apply(::run, call);
    }
}
#endif

template <typename... Values>
static Outcome explain(Call *call, Outcome outcome, const char *format, Values... values) {
    snprintf(call->reason, sizeof call->reason, format, values...);
    (void)cudaGetLastError(); // so that the next call does not take it for its own
    return outcome;
}

} // namespace ww_lab

extern "C" __attribute__((visibility("default"))) ww_lab::Outcome ww_lab_entry(ww_lab::Call *call) {
    using namespace ww_lab;
    try {
#ifdef WARPWISE_LAB_CUH
        lab::workspace_source = call->workspace;
#endif
        ww_lab::act(*call);
        cudaError_t status = cudaGetLastError();
        if (status != cudaSuccess) {
            throw status;
        }
        return ww_lab::DONE;
#ifdef WARPWISE_LAB_CUH
    } catch (const lab::Unsupported &refusal) {
        return explain(call, ww_lab::UNSUPPORTED, "%s", refusal.reason);
    } catch (const lab::Failure &failure) {
        return explain(call, ww_lab::FAILED, "%.200s returned %d%s%s", failure.call, failure.status,
                       failure.description ? ", " : "",
                       failure.description ? failure.description : "");
#endif
    } catch (cudaError_t status) {
        return explain(call, ww_lab::FAILED, "a launch or call failed: %s",
                       cudaGetErrorString(status));
    } catch (const ww_lab::Overflow &overflow) {
        return explain(call, ww_lab::FAILED, "its parameter's type cannot hold the size %.17g",
                       overflow.size);
    } catch (const std::exception &exception) {
        return explain(call, ww_lab::FAILED, "it threw: %s", exception.what());
    }
}
