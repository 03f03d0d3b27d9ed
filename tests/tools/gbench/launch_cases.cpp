// Right and wrong uses of tickproof::time_launches, which test_benchmark.py runs and judges.

#define CL_TARGET_OPENCL_VERSION 120
#include <sys/mman.h>
#include <tickproof/benchmark.hpp>
#include <unistd.h>

#include <stdexcept>

namespace {

struct MachineUnderTest {
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_program program = nullptr;
    cl_mem buffer = nullptr;

    MachineUnderTest() {
        const char* source = R"(kernel void spin(global uint* out) {
            uint x = out[0];
            for (int step = 0; step < 500000; ++step) { x = (x ^ (x >> 15)) * 0x2C1B3C6Du; }
            out[0] = x;
        })";
        clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
        clBuildProgram(program, 1, &device, "", nullptr, nullptr);
        buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint), nullptr, nullptr);
        spin = clCreateKernel(program, "spin", nullptr);
        clSetKernelArg(spin, 0, sizeof(cl_mem), &buffer);
        queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
        plain_queue = clCreateCommandQueue(context, device, 0, nullptr);
    }

    cl_kernel spin = nullptr;
    cl_command_queue queue = nullptr;
    cl_command_queue plain_queue = nullptr;
};

const MachineUnderTest& machine() {
    static const MachineUnderTest made;
    return made;
}

cl_int spin_on(cl_command_queue queue, cl_event* event) {
    const std::size_t one = 1;
    return clEnqueueNDRangeKernel(queue, machine().spin, 1, nullptr, &one, &one, 0, nullptr, event);
}

cl_int spin(cl_event* event) {
    return spin_on(machine().queue, event);
}

cl_int fill(cl_event* event) {
    const cl_uint word = 1;
    return clEnqueueFillBuffer(machine().queue, machine().buffer, &word, sizeof word, 0, sizeof word, 0,
                               nullptr, event);
}

cl_int touch_100_pages(cl_event* event) {
    const std::size_t page = getpagesize();
    auto* memory = static_cast<volatile char*>(
        mmap(nullptr, 100 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    madvise(const_cast<char*>(memory), 100 * page, MADV_NOHUGEPAGE);
    for (std::size_t index = 0; index < 100; ++index) {
        memory[index * page] = 1;
    }
    munmap(const_cast<char*>(memory), 100 * page);
    return spin(event);
}

benchmark::internal::Benchmark* add(const char* name, const tickproof::Enqueue& enqueue,
                                    const tickproof::LaunchOptions& options = {},
                                    cl_command_queue queue = machine().queue, int iterations = 20) {
    const auto run = [=](benchmark::State& state) {
        tickproof::time_launches(state, queue, enqueue, options);
    };
    return benchmark::RegisterBenchmark(name, run)->UseManualTime()->Iterations(iterations);
}

}  // namespace

int main(int count, char** arguments) {
    benchmark::Initialize(&count, arguments);
    add("kernel", spin);
    add("kernel_again", spin);
    add("two_threads", spin)->Threads(2);
    add("fill", fill);
    add("long_fill", fill, {}, machine().queue, 2000);
    add("counted", touch_100_pages, {.events = "page-faults,task-clock"});
    add("cycles", spin, {.events = "cycles"});
    add("unknown_event", spin, {.events = "page-fualts"});
    add("papi_event", spin, {.events = "papi:perf::PAGE-FAULTS"});
    add("counted_threads", spin, {.events = "page-faults"})->Threads(2);
    add("true_floor", spin, {.floor_ns = 10e3});
    add("under_floor", spin, {.floor_ns = 1e12});
    add("negative_floor", spin, {.floor_ns = -1});
    add("no_profiling", spin, {}, machine().plain_queue);
    add("no_queue", spin, {}, nullptr);
    add("other_queue", [](cl_event* event) { return spin_on(machine().plain_queue, event); });
    add("no_event", [](cl_event*) { return CL_SUCCESS; });
    add("refused", [](cl_event*) { return CL_INVALID_KERNEL_ARGS; });
    add("throws", [](cl_event*) -> cl_int { throw std::runtime_error("no luck"); });
    benchmark::RunSpecifiedBenchmarks();
}
