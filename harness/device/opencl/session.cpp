#include "device/opencl/session.hpp"

#include "model/error.hpp"

namespace tickproof {
namespace {

// The dispatch table of a driver older than OpenCL 2.1 has no such call, and this query fails there.
bool offers_device_timer(const cl::Device& device) {
    cl_ulong resolution = 0;
    clGetPlatformInfo(device.getInfo<CL_DEVICE_PLATFORM>(), CL_PLATFORM_HOST_TIMER_RESOLUTION,
                      sizeof resolution, &resolution, nullptr);
    return resolution != 0;
}

}  // namespace

std::string kernel_source(const std::string& name) {
    static const std::map<std::string, std::string_view> sources{
#include "kernel_table.inc"
    };
    return std::string(sources.at("common")).append(sources.at(name));
}

cl::Program build_program(const cl::Context& context, const std::string& source, const std::string& options) {
    cl::Program program(context, source);
    try {
        program.build(options.c_str());
    } catch (const cl::BuildError& failure) {
        std::string cause = status_name(failure.err());
        for (const auto& [device, log] : failure.getBuildLog()) {
            cause += "\n" + log;
        }
        throw Error("build a kernel", cause);
    }
    return program;
}

Session::Session(cl::Device device, const cl::Context& context)
    : device_(std::move(device)),
      context_(context() == nullptr ? cl::Context(device_) : context),
      has_device_timer_(offers_device_timer(device_)) {}

const cl::CommandQueue& Session::queue(bool profiling, int index) {
    const cl_command_queue_properties properties = profiling ? CL_QUEUE_PROFILING_ENABLE : 0;
    return queues_.try_emplace({profiling, index}, context_, device_, properties).first->second;
}

void Session::drain() const noexcept {
    for (const auto& [key, queue] : queues_) {
        clFinish(queue());
    }
}

cl::Kernel Session::kernel(const std::string& file, const std::string& name, const std::string& options) {
    auto found = programs_.find({file, options});
    if (found == programs_.end()) {
        found =
            programs_.emplace(std::pair(file, options), build_program(context_, kernel_source(file), options))
                .first;
    }
    return {found->second, name.c_str()};
}

std::optional<std::uint64_t> Session::device_timer() const {
    cl_ulong device_ns = 0;
    cl_ulong host_ns = 0;
    if (has_device_timer_ && clGetDeviceAndHostTimer(device_(), &device_ns, &host_ns) == CL_SUCCESS) {
        return device_ns;
    }
    return std::nullopt;
}

}  // namespace tickproof
