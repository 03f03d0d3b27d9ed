#include "workloads/programs/call_timer.hpp"

#include "device/opencl/events.hpp"

namespace tickproof::programs {

CallTimer::CallTimer(TrialContext& context, int variant)
    : context_(context),
      session_(opencl_session(context.driver())),
      queue_(session_.queue(true)),
      variant_(variant),
      batch_(context.trial().samples.empty() ? 0 : context.trial().samples.back().batch + 1) {
    // Room for the longest sort, touched now so that no page fault falls between two brackets.
    constexpr std::size_t most_calls = 2048;
    calls_.resize(most_calls);
    calls_.clear();
    commands_.resize(most_calls);
    commands_.clear();
}

cl::Kernel& CallTimer::kernel(const char* file, const char* name) {
    return kernel([&] { return session_.kernel(file, name); });
}

const cl::Memory& CallTimer::buffer(std::size_t bytes) {
    book(Cost::allocation,
         [&] { memory_.push_back(cl::Buffer(session_.context(), CL_MEM_READ_WRITE, bytes)); });
    return memory_.back();
}

const cl::Memory& CallTimer::square_image(std::size_t side, const cl::ImageFormat& format) {
    book(Cost::allocation,
         [&] { memory_.push_back(cl::Image2D(session_.context(), CL_MEM_READ_WRITE, format, side, side)); });
    return memory_.back();
}

void CallTimer::release_kernels() {
    wait();
    book(Cost::build, [&] { kernels_.clear(); });
}

void CallTimer::release_memory() {
    wait();
    book(Cost::allocation, [&] { memory_.clear(); });
}

void CallTimer::upload_image(const cl::Memory& image, std::size_t side, const void* pixels) {
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{side, side, 1};
    transfer([&](cl_event* event) {
        return clEnqueueWriteImage(queue_(), image(), CL_TRUE, origin.data(), region.data(), 0, 0, pixels, 0,
                                   nullptr, event);
    });
}

void CallTimer::download_image(const cl::Memory& image, std::size_t side, void* pixels) {
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{side, side, 1};
    transfer([&](cl_event* event) {
        return clEnqueueReadImage(queue_(), image(), CL_TRUE, origin.data(), region.data(), 0, 0, pixels, 0,
                                  nullptr, event);
    });
}

void CallTimer::wait() {
    if (completed_ < commands_.size()) {
        book(Cost::waiting, [&] { complete(); });
    }
}

CallTimer::Issued& CallTimer::issue(Cost cost) {
    Issued& command =
        commands_.emplace_back(Issued{.cost = cost, .sample = {.variant = variant_, .batch = batch_}});
    command.sample.host_begin_ns = host_now_ns();
    return command;
}

// The queue is in order, so the last command ends last.
void CallTimer::complete() {
    wait_for_event(commands_.back().event());
    const std::int64_t end_ns = host_now_ns();
    for (; completed_ < commands_.size(); ++completed_) {
        commands_[completed_].sample.host_end_ns = end_ns;
    }
    ++batch_;
    context_.progress();
}

void CallTimer::store() {
    for (const Call& call : calls_) {
        record_bracket(context_, std::string(name_of(call.cost)), call.begin_ns, call.end_ns);
    }
    std::vector<Sample>& samples = context_.trial().samples;
    for (const Issued& command : commands_) {
        if (command.cost == Cost::launch) {
            context_.record(kernel_samples_series, std::ssize(samples));
        }
        wait_for_event(command.event());  // a driver need not have marked an event that nobody waited for
        samples.emplace_back(command.sample).stamps = read_stamps(command.event());
    }
}

std::int64_t CallTimer::spent_ns(Cost cost) const {
    std::int64_t total_ns = 0;
    for (const Call& call : calls_) {
        total_ns += call.cost == cost ? call.end_ns - call.begin_ns : 0;
    }
    return total_ns;
}

void record_bracket(TrialContext& context, const std::string& name, std::int64_t begin_ns,
                    std::int64_t end_ns) {
    context.record(name + "/begin_ns", begin_ns);
    context.record(name + "/end_ns", end_ns);
}

}  // namespace tickproof::programs
