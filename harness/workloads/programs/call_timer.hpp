#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "device/opencl/backend.hpp"
#include "model/cost.hpp"
#include "workloads/linear_algebra.hpp"
#include "workloads/workload.hpp"

namespace tickproof::programs {

// One run of a program. Every call goes through it and gets a host bracket of its own, so time that a
// program spends elsewhere is booked nowhere, and shows as a gap against the wall time.
class CallTimer {
public:
    CallTimer(TrialContext& context, int variant);

    template <typename Work>
    void book(Cost cost, Work&& work) {
        const std::int64_t begin_ns = host_now_ns();
        work();
        calls_.push_back({cost, begin_ns, host_now_ns()});
    }

    // Kernels and memory belong to the call timer, so that releasing them is booked too.
    template <typename MakeKernel>
    cl::Kernel& kernel(MakeKernel&& make) {
        book(Cost::build, [&] {
            kernels_.push_back(make());
            context_.progress();
        });
        return kernels_.back();
    }
    cl::Kernel& kernel(const char* file, const char* name);
    const cl::Memory& buffer(std::size_t bytes);
    const cl::Memory& square_image(std::size_t side, const cl::ImageFormat& format);
    void release_kernels();
    void release_memory();

    // Transfers block, and first wait for the kernels before them.
    template <typename Value>
    void upload(const cl::Memory& buffer, const std::vector<Value>& values) {
        transfer([&](cl_event* event) {
            return clEnqueueWriteBuffer(queue_(), buffer(), CL_TRUE, 0, std::span(values).size_bytes(),
                                        values.data(), 0, nullptr, event);
        });
    }
    template <typename Value>
    void download(const cl::Memory& buffer, std::vector<Value>& values) {
        transfer([&](cl_event* event) {
            return clEnqueueReadBuffer(queue_(), buffer(), CL_TRUE, 0, std::span(values).size_bytes(),
                                       values.data(), 0, nullptr, event);
        });
    }
    void upload_image(const cl::Memory& image, std::size_t side, const void* pixels);
    void download_image(const cl::Memory& image, std::size_t side, void* pixels);

    // Sets the arguments and enqueues it. It does not wait.
    template <typename... Arguments>
    void launch(const LaunchShape& shape, cl::Kernel& kernel, const Arguments&... arguments) {
        book(Cost::launch, [&] {
            cl_uint index = 0;
            (kernel.setArg(index++, arguments), ...);
            Issued& command = issue(Cost::launch);
            check(clEnqueueNDRangeKernel(queue_(), kernel(), shape.global.dimensions, nullptr,
                                         shape.global.items.data(), shape.local.items.data(), 0, nullptr,
                                         &command.event()),
                  "clEnqueueNDRangeKernel");
            command.sample.host_enqueued_ns = host_now_ns();
        });
    }

    // One dimension, rounded up to whole work-groups.
    template <typename... Arguments>
    void launch(cl::Kernel& kernel, std::size_t items, std::size_t group, const Arguments&... arguments) {
        launch({round_up(items, group), group}, kernel, arguments...);
    }

    void wait();

    // Adds the brackets and the stamps to the trial. It is slow, so it comes after the wall time.
    void store();
    std::int64_t spent_ns(Cost cost) const;

private:
    struct Call {
        Cost cost;
        std::int64_t begin_ns;
        std::int64_t end_ns;
    };
    struct Issued {
        Cost cost;
        Sample sample;
        cl::Event event;
    };

    template <typename Enqueue>
    void transfer(Enqueue&& enqueue) {
        wait();
        book(Cost::transfer, [&] {
            Issued& command = issue(Cost::transfer);
            const cl_int status = enqueue(&command.event());
            command.sample.host_enqueued_ns = host_now_ns();
            check(status, "a transfer");
            complete();  // a blocking write may return as soon as it has staged the data
        });
    }

    Issued& issue(Cost cost);
    void complete();

    TrialContext& context_;
    Session& session_;
    const cl::CommandQueue& queue_;
    int variant_;
    int batch_;
    std::vector<Call> calls_;
    std::vector<Issued> commands_;
    std::size_t completed_ = 0;
    std::deque<cl::Kernel> kernels_;
    std::deque<cl::Memory> memory_;
};

void record_bracket(TrialContext& context, const std::string& name, std::int64_t begin_ns,
                    std::int64_t end_ns);

}  // namespace tickproof::programs
