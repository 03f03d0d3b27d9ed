// Times y = a * x + y on the first GPU, or on the first device if there is no GPU.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <tickproof/benchmark.hpp>

#include <stdexcept>
#include <vector>

namespace {

const char* const source = R"(
kernel void saxpy(float a, global const float* x, global float* y) {
    const size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
})";

cl::Device choose_device() {
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    for (const cl_device_type type :
         {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
        for (const cl::Platform& platform : platforms) {
            cl_device_id device = nullptr;
            if (clGetDeviceIDs(platform(), type, 1, &device, nullptr) == CL_SUCCESS) {
                return cl::Device(device);
            }
        }
    }
    throw std::runtime_error("there is no OpenCL device");
}

void saxpy(benchmark::State& state) {
    // Google Benchmark calls this function many times.
    static const cl::Context context(choose_device());
    static const cl::Program program(context, source, true);
    const cl::CommandQueue queue(context, CL_QUEUE_PROFILING_ENABLE);

    const auto items = static_cast<std::size_t>(state.range(0));
    std::vector<float> ones(items, 1);
    const cl::Buffer x(context, ones.begin(), ones.end(), true);
    const cl::Buffer y(context, ones.begin(), ones.end(), false);
    cl::Kernel kernel(program, "saxpy");
    kernel.setArg(0, 2.0F);
    kernel.setArg(1, x);
    kernel.setArg(2, y);

    tickproof::time_launches(state, queue(), [&](cl_event* event) {
        return clEnqueueNDRangeKernel(queue(), kernel(), 1, nullptr, &items, nullptr, 0, nullptr, event);
    });
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(3 * items * sizeof(float)));
}

}  // namespace

BENCHMARK(saxpy)->Arg(1 << 16)->Arg(1 << 22)->UseManualTime()->Unit(benchmark::kMicrosecond);
BENCHMARK_MAIN();
