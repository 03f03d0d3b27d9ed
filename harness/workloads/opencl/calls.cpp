// What it costs to make OpenCL's objects, to ask about them, to wait for them and to let them go.
#include <fmt/format.h>

#include <random>
#include <string>

#include "device/opencl/events.hpp"
#include "workloads/api_calls.hpp"
#include "workloads/stepper.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// The session's context stays alive, so the driver's own start and shutdown are no part of these.
void time_contexts(TrialContext& context) {
    const cl::Device& device = opencl_session(context.driver()).device();
    time_lifetimes(context, "context", [&] { return cl::Context(device); });
}

// Drivers allocate at first use, and a buffer that was never used has nothing to release.
void time_buffers(TrialContext& context) {
    Session& session = opencl_session(context.driver());
    const auto bytes = static_cast<std::size_t>(context.parameters<workload::Objects>().bytes);
    std::size_t made = 0;
    const auto use = [&](const cl::Buffer& buffer) {
        const cl_uint word = pattern_word(static_cast<cl_uint>(context.seed()), made++);
        context.timed("buffer_first_use_ns", [&] {
            session.queue().enqueueFillBuffer(buffer, word, 0, bytes);
            session.queue().finish();
        });
        verify_buffer(context.driver(), *wrap(buffer), {0, bytes},
                      [word](std::size_t /*index*/) { return word; });
    };
    time_lifetimes(
        context, "buffer", [&] { return cl::Buffer(session.context(), CL_MEM_READ_WRITE, bytes); }, use);
}

void time_objects(TrialContext& context) {
    Session& session = opencl_session(context.driver());
    const std::string source = kernel_source("advance");
    const cl::Program built = session.kernel("advance", "advance").getInfo<CL_KERNEL_PROGRAM>();
    time_lifetimes(context, "queue", [&] { return cl::CommandQueue(session.context(), session.device()); });
    time_lifetimes(context, "program", [&] { return cl::Program(session.context(), source); });
    time_lifetimes(context, "kernel", [&] { return cl::Kernel(built, "advance"); });
    time_buffers(context);
}

void time_cheap_calls(TrialContext& context) {
    Session& session = opencl_session(context.driver());
    if (context.parameters<workload::CheapCalls>().user_events) {
        time_bursts(context, {{"clCreateUserEvent",
                               [&] { cl::UserEvent(session.context()).setStatus(CL_COMPLETE); }}});
        return;
    }
    const cl::Device& device = session.device();
    const cl::CommandQueue& queue = session.queue(true);
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    cl::Kernel kernel(session.kernel("advance", "advance").getInfo<CL_KERNEL_PROGRAM>(), "advance");
    const cl::Buffer buffer(session.context(), CL_MEM_READ_WRITE, sizeof(cl_uint));
    cl::Event event;
    queue.enqueueFillBuffer(buffer, cl_uint{1}, 0, sizeof(cl_uint), nullptr, &event);
    wait_for_event(event());
    // A driver answers some from a table and asks the card for others, so the queries take turns.
    constexpr std::array<cl_device_info, 4> queries{CL_DEVICE_NAME, CL_DEVICE_MAX_COMPUTE_UNITS,
                                                    CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE};
    std::size_t asked = 0;
    const auto next_query = [&] { return queries.at(asked++ % queries.size()); };
    std::array<char, 1024> answer{};
    const std::map<std::string, std::function<void()>> calls{
        {"clGetPlatformInfo",
         [&] {
             check(clGetPlatformInfo(platform(), CL_PLATFORM_VERSION, answer.size(), answer.data(), nullptr),
                   "clGetPlatformInfo");
         }},
        {"clGetDeviceInfo",
         [&] {
             check(clGetDeviceInfo(device(), next_query(), answer.size(), answer.data(), nullptr),
                   "clGetDeviceInfo");
         }},
        {"clGetContextInfo", [&] { session.context().getInfo<CL_CONTEXT_NUM_DEVICES>(); }},
        {"clGetCommandQueueInfo", [&] { queue.getInfo<CL_QUEUE_PROPERTIES>(); }},
        {"clGetMemObjectInfo", [&] { buffer.getInfo<CL_MEM_SIZE>(); }},
        {"clGetKernelWorkGroupInfo", [&] { kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device); }},
        {"clGetEventInfo", [&] { event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(); }},
        {"clGetEventProfilingInfo",
         [&] {
             // Whether it gives a stamp is for the timers' checks to say.
             clGetEventProfilingInfo(event(), CL_PROFILING_COMMAND_END, sizeof(cl_ulong), answer.data(),
                                     nullptr);
         }},
        {"clSetKernelArg", [&] { kernel.setArg(0, buffer); }},
        {"clRetainMemObject", [&] { const cl::Buffer retained(buffer(), true); }},
        {"clFlush", [&] { queue.flush(); }},
        {"clFinish", [&] { queue.finish(); }}};
    time_bursts(context, calls);
}

void time_builds(TrialContext& context) {
    Session& session = opencl_session(context.driver());
    const auto parameters = context.parameters<workload::Builds>();
    for (std::int64_t build = parameters.warm_up ? -1 : 0; build < parameters.builds; ++build) {
        // Not from the seed, or a run that is repeated would find its programs cached.
        const cl_uint salt = parameters.unseen ? std::random_device()() : 1;
        const std::string source = fmt::format("#define SALT {}u\n{}", salt, kernel_source("advance"));
        const cl::Program program = context.timed(build < 0 ? "warm_up_build_ns" : "build_ns",
                                                  [&] { return build_program(session.context(), source); });
        Stepper stepper(context.driver(), context.driver().untimed_queue(),
                        wrap({program, "advance"}, session), context.seed(), 1, salt);
        stepper.launch();
        stepper.verify();
    }
}

void time_waits(TrialContext& context) {
    const auto parameters = context.parameters<workload::Waiting>();
    DeviceContext& driver = context.driver();
    Stepper stepper = warm_stepper(driver, context.seed(), parameters.steps);
    const std::unique_ptr<EventSlots> done = driver.reserve_events(1);
    const auto time_way = [&](const char* way, const auto& wait) {
        time_wait(context, way, [&] {
            stepper.launch(done.get());
            wait();
        });
        done->release(0);
    };
    for (std::int64_t round = 0; round < parameters.rounds; ++round) {
        time_way("events", [&] { done->wait(1); });
        time_way("finish", [&] { driver.untimed_queue().finish(); });
        time_way("read", [&] { stepper.read(); });
    }
    stepper.verify();
}

}  // namespace

const ApiCalls opencl_calls{time_contexts, time_objects, time_cheap_calls, time_builds, time_waits};

}  // namespace tickproof
