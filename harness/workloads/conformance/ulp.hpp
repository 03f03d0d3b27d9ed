#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace tickproof::conformance {

// How far a result lies from the finite truth, in units in the last place of Real. At a power of two the unit
// is the wider gap, since the truth may have been rounded down to it.
template <typename Real>
long double ulp_error(Real result, long double truth) {
    using Limits = std::numeric_limits<Real>;
    if (!std::isfinite(result)) {
        return std::numeric_limits<long double>::infinity();
    }
    const int exponent = std::ilogb(std::max<long double>(std::abs(truth), Limits::min()));
    return std::scalbn(std::abs(result - truth), Limits::digits - 1 - exponent);
}

}  // namespace tickproof::conformance
