#pragma once

#include "device/opencl/api.hpp"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "model/device.hpp"

namespace tickproof {

// Loads the drivers and returns the device, which must still be the one that was listed.
cl::Device find_device(const Device& listed);

// The text of kernels/NAME.cl, after the helpers in kernels/common.cl.
std::string kernel_source(const std::string& name);

// Throws Error with the build log.
cl::Program build_program(const cl::Context& context, const std::string& source,
                          const std::string& options = {});

// OpenCL's own objects behind a DeviceContext.
class Session {
public:
    // A null context is made anew.
    explicit Session(cl::Device device, const cl::Context& context = {});

    const cl::Device& device() const { return device_; }
    const cl::Context& context() const { return context_; }

    // In-order queues, made on first use. The default one, without profiling, also serves untimed work.
    const cl::CommandQueue& queue(bool profiling = false, int index = 0);

    // Waits for every queue, whatever has failed.
    void drain() const noexcept;

    // A kernel of kernels/FILE.cl, whose program is built once for each set of options.
    cl::Kernel kernel(const std::string& file, const std::string& name, const std::string& options = {});

    // The counter behind the event stamps, where the driver can read it directly.
    std::optional<std::uint64_t> device_timer() const;

private:
    cl::Device device_;
    cl::Context context_;
    bool has_device_timer_;
    std::map<std::pair<bool, int>, cl::CommandQueue> queues_;
    std::map<std::pair<std::string, std::string>, cl::Program> programs_;
};

}  // namespace tickproof
