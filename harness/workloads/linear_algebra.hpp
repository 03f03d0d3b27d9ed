#pragma once

// The launch shapes that kernels/product.cl and kernels/sparse.cl require.

#include "workloads/pattern.hpp"

namespace tickproof {

constexpr std::size_t product_tile = 128;
constexpr std::size_t linear_algebra_group = 256;

struct LaunchShape {
    cl::NDRange global;
    cl::NDRange local;
};

inline LaunchShape product_shape(std::size_t side) {
    return {{side / product_tile * linear_algebra_group, side / product_tile}, {linear_algebra_group, 1}};
}

inline LaunchShape csr_shape(std::size_t rows) {
    return {round_up(rows, linear_algebra_group), linear_algebra_group};
}

inline void launch_product(const cl::CommandQueue& queue, const cl::Kernel& kernel, std::size_t side,
                           cl::Event* event) {
    const LaunchShape shape = product_shape(side);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, shape.global, shape.local, nullptr, event);
}

inline void launch_csr_product(const cl::CommandQueue& queue, const cl::Kernel& kernel, std::size_t rows,
                               cl::Event* event) {
    const LaunchShape shape = csr_shape(rows);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, shape.global, shape.local, nullptr, event);
}

}  // namespace tickproof
