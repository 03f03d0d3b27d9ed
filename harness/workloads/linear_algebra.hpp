#pragma once

// The launch shapes that kernels/product.cl and kernels/sparse.cl require.

#include <fmt/format.h>

#include "model/error.hpp"
#include "workloads/pattern.hpp"

namespace tickproof {

constexpr std::size_t product_tile = 128;
constexpr std::size_t linear_algebra_group = 256;

// Builds one of those kernels. Throws Unsupported if the device is too small for it.
inline std::unique_ptr<Kernel> linear_algebra_kernel(DeviceContext& driver, const char* file,
                                                     const char* name) {
    const DeviceLimits device = driver.limits();
    const auto require = [name](bool met, const char* lack) {
        if (!met) {
            throw Unsupported(fmt::format("the device has {} for the kernel {}", lack, name));
        }
    };
    // Asked first, since a compiler may refuse a required size that is beyond the device.
    require(device.largest_group >= linear_algebra_group, "too small work-groups");
    std::unique_ptr<Kernel> kernel = driver.kernel(file, name, "");
    require(largest_group(driver, *kernel) >= linear_algebra_group, "too small work-groups");
    require(kernel->limits().local_memory_bytes <= device.local_memory_bytes, "too little local memory");
    return kernel;
}

struct LaunchShape {
    WorkSize global;
    WorkSize local;
};

inline LaunchShape product_shape(std::size_t side) {
    return {{side / product_tile * linear_algebra_group, side / product_tile}, {linear_algebra_group, 1}};
}

inline LaunchShape csr_shape(std::size_t rows) {
    return {round_up(rows, linear_algebra_group), linear_algebra_group};
}

}  // namespace tickproof
