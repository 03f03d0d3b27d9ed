#pragma once

// The launch shapes that kernels/product.cl and kernels/sparse.cl require.

#include <fmt/format.h>

#include "model/error.hpp"
#include "workloads/pattern.hpp"

namespace tickproof {

constexpr std::size_t product_tile = 128;
constexpr std::size_t linear_algebra_group = 256;

// Builds one of those kernels. Throws Unsupported if the device is too small for it.
inline cl::Kernel linear_algebra_kernel(Session& session, const char* file, const char* name) {
    const cl::Device& device = session.device();
    const auto require = [name](bool met, const char* lack) {
        if (!met) {
            throw Unsupported(fmt::format("the device has {} for the kernel {}", lack, name));
        }
    };
    // Asked first, since a compiler may refuse a required size that is beyond the device.
    require(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>() >= linear_algebra_group, "too small work-groups");
    cl::Kernel kernel = session.kernel(file, name);
    require(largest_group(session, kernel) >= linear_algebra_group, "too small work-groups");
    require(kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device) <=
                device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
            "too little local memory");
    return kernel;
}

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
