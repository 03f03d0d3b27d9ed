// A small OpenCL program that prints what it sees, one JSON object a line.
// Each argument is a step. Letters make one batch with one wait: k is a kernel, m a marker, f a fill.
// The other steps are `new` (a new kernel object), `plain` (a queue without profiling), `gate` (hold the
// next batch behind a user event), `timer`, `answer`, `build` and `threads`.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <sys/resource.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <thread>
#include <vector>

#include "system/time.hpp"

namespace {

constexpr const char* source = R"(
// kernel void remark(uint steps) {
kernel void spin(global uint* out, const uint steps) {
    uint value = out[1];
    for (uint step = 0; step < steps; ++step) {
        value = value * value + 1;
    }
    out[1] = value;
    out[0] += 1;
})";
constexpr cl_ulong unwritten = 7;

void require(cl_int status) {
    if (status != CL_SUCCESS) {
        std::cout << R"({"error":)" << status << "}\n";
        std::exit(1);
    }
}

void print_stamps(cl_event event) {
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; ++name) {
        cl_ulong value = unwritten;
        const cl_int status = clGetEventProfilingInfo(event, name, sizeof value, &value, nullptr);
        std::cout << (name == CL_PROFILING_COMMAND_QUEUED ? "[" : ",")
                  << (status == CL_SUCCESS ? std::to_string(value) : "null");
    }
    std::cout << "]";
}

// Its objects last as long as the process.
class Probe {
public:
    Probe() {
        require(clGetPlatformIDs(1, &platform_, nullptr));
        require(clGetDeviceIDs(platform_, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr));
        context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
        queue_ = clCreateCommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE, nullptr);
        std::vector<cl_uint> zeros(4);
        buffer_ = clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, 4 * sizeof(cl_uint), zeros.data(), nullptr);
        const char* text = source;
        program_ = clCreateProgramWithSource(context_, 1, &text, nullptr, nullptr);
        require(clBuildProgram(program_, 1, &device_, "", nullptr, nullptr));
        new_kernel();
    }

    void take(std::string_view step) {
        if (step == "new") {
            clReleaseKernel(kernel_);
            new_kernel();
        } else if (step == "plain") {
            clReleaseCommandQueue(queue_);
            queue_ = clCreateCommandQueue(context_, device_, 0, nullptr);
        } else if (step == "gate") {
            gate_ = clCreateUserEvent(context_, nullptr);
        } else if (step == "timer") {
            print_timer();
        } else if (step == "answer") {
            print_answer();
        } else if (step == "build") {
            print_build();
        } else if (step == "threads") {
            run_threads();
        } else {
            run_batch(step);
        }
    }

private:
    void new_kernel() {
        kernel_ = clCreateKernel(program_, "spin", nullptr);
        require(clSetKernelArg(kernel_, 0, sizeof(cl_mem), &buffer_));
        const cl_uint steps = 100'000;
        require(clSetKernelArg(kernel_, 1, sizeof steps, &steps));
    }

    cl_int enqueue(char letter, cl_event* event) {
        const cl_uint waits = gate_ != nullptr ? 1 : 0;
        const cl_event* gate = gate_ != nullptr ? &gate_ : nullptr;
        const std::size_t one = 1;
        const cl_uint zero = 0;
        if (letter == 'k') {
            return clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &one, &one, waits, gate, event);
        }
        if (letter == 'f') {
            return clEnqueueFillBuffer(queue_, buffer_, &zero, sizeof zero, 0, sizeof zero, waits, gate,
                                       event);
        }
        return clEnqueueMarkerWithWaitList(queue_, waits, gate, event);
    }

    void run_batch(std::string_view letters) {
        std::vector<cl_event> events(letters.size());
        const std::int64_t begin_ns = tickproof::host_now_ns();
        for (std::size_t index = 0; index < letters.size(); ++index) {
            require(enqueue(letters[index], &events[index]));
        }
        if (gate_ != nullptr) {
            require(clSetUserEventStatus(gate_, CL_COMPLETE));
        }
        require(clWaitForEvents(static_cast<cl_uint>(events.size()), events.data()));
        const std::int64_t end_ns = tickproof::host_now_ns();
        gate_ = nullptr;
        for (cl_event event : events) {
            std::cout << R"({"begin":)" << begin_ns << R"(,"finish":)" << end_ns << R"(,"stamps":)";
            print_stamps(event);
            clRetainEvent(event);
            clReleaseEvent(event);
            std::cout << R"(,"again":)";
            print_stamps(event);
            std::cout << "}\n" << std::flush;
            clReleaseEvent(event);
        }
    }

    // Four threads, each with 5,000 markers that have an event and as many that have none.
    void run_threads() {
        std::atomic<int> zeros = 0;
        const auto work = [&] {
            cl_command_queue queue =
                clCreateCommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE, nullptr);
            for (int round = 0; round < 5000; ++round) {
                cl_event event = nullptr;
                cl_ulong end = unwritten;
                require(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
                require(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event));
                require(clWaitForEvents(1, &event));
                require(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
                zeros += end == 0 ? 1 : 0;
                clReleaseEvent(event);
            }
            clReleaseCommandQueue(queue);
        };
        {
            const std::array threads{std::jthread(work), std::jthread(work), std::jthread(work),
                                     std::jthread(work)};
        }
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        std::cout << R"({"zeros":)" << zeros << R"(,"peak_kib":)" << usage.ru_maxrss << "}\n";
    }

    // Builds the program again from the source that the driver holds.
    void print_build() {
        std::vector<char> held(1 << 16);
        require(clGetProgramInfo(program_, CL_PROGRAM_SOURCE, held.size(), held.data(), nullptr));
        const char* text = held.data();
        program_ = clCreateProgramWithSource(context_, 1, &text, nullptr, nullptr);
        const std::int64_t begin_ns = tickproof::host_now_ns();
        require(clBuildProgram(program_, 1, &device_, "", nullptr, nullptr));
        std::cout << R"({"build_ns":)" << tickproof::host_now_ns() - begin_ns << "}\n";
    }

    void print_timer() {
        cl_ulong resolution = 0;
        cl_ulong device_ns = 0;
        cl_ulong host_ns = 0;
        require(clGetPlatformInfo(platform_, CL_PLATFORM_HOST_TIMER_RESOLUTION, sizeof resolution,
                                  &resolution, nullptr));
        require(clGetDeviceAndHostTimer(device_, &device_ns, &host_ns));
        std::cout << R"({"resolution":)" << resolution << R"(,"device":)" << device_ns << "}\n";
    }

    // The number of kernels that ran and a word that none writes, by a read and by a map.
    void print_answer() {
        std::vector<cl_uint> words(4);
        const std::size_t bytes = words.size() * sizeof(cl_uint);
        require(clEnqueueReadBuffer(queue_, buffer_, CL_TRUE, 0, bytes, words.data(), 0, nullptr, nullptr));
        cl_int status = CL_SUCCESS;
        void* mapped =
            clEnqueueMapBuffer(queue_, buffer_, CL_TRUE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, &status);
        require(status);
        std::cout << R"({"launches":)" << words[0] << R"(,"middle":)" << words[2] << R"(,"mapped":)"
                  << *static_cast<cl_uint*>(mapped) << "}\n";
        require(clEnqueueUnmapMemObject(queue_, buffer_, mapped, 0, nullptr, nullptr));
        require(clFinish(queue_));
    }

    cl_platform_id platform_ = nullptr;
    cl_device_id device_ = nullptr;
    cl_context context_ = nullptr;
    cl_command_queue queue_ = nullptr;
    cl_mem buffer_ = nullptr;
    cl_program program_ = nullptr;
    cl_kernel kernel_ = nullptr;
    cl_event gate_ = nullptr;
};

}  // namespace

int main(int count, char** arguments) {
    Probe probe;
    for (int index = 1; index < count; ++index) {
        probe.take(arguments[index]);
    }
}
