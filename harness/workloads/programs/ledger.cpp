#include "workloads/programs/ledger.hpp"

#include "opencl/events.hpp"

namespace tickproof::programs {

Ledger::Ledger(Bench& bench, int arm)
    : bench_(bench),
      session_(bench.session()),
      queue_(session_.queue(true)),
      arm_(arm),
      batch_(bench.trial().samples.empty() ? 0 : bench.trial().samples.back().batch + 1) {
    // Room for the longest sort, touched now so that no page fault falls between two brackets.
    constexpr std::size_t most_calls = 2048;
    calls_.resize(most_calls);
    calls_.clear();
    commands_.resize(most_calls);
    commands_.clear();
}

cl::Kernel& Ledger::kernel(const char* file, const char* name) {
    return kernel([&] { return session_.kernel(file, name); });
}

const cl::Memory& Ledger::buffer(std::size_t bytes) {
    book(Cost::allocation,
         [&] { memory_.push_back(cl::Buffer(session_.context(), CL_MEM_READ_WRITE, bytes)); });
    return memory_.back();
}

const cl::Memory& Ledger::square_image(std::size_t side, const cl::ImageFormat& format) {
    book(Cost::allocation,
         [&] { memory_.push_back(cl::Image2D(session_.context(), CL_MEM_READ_WRITE, format, side, side)); });
    return memory_.back();
}

void Ledger::release_kernels() {
    wait();
    book(Cost::build, [&] { kernels_.clear(); });
}

void Ledger::release_memory() {
    wait();
    book(Cost::allocation, [&] { memory_.clear(); });
}

void Ledger::upload_image(const cl::Memory& image, std::size_t side, const void* pixels) {
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{side, side, 1};
    transfer([&](cl_event* event) {
        return clEnqueueWriteImage(queue_(), image(), CL_TRUE, origin.data(), region.data(), 0, 0, pixels, 0,
                                   nullptr, event);
    });
}

void Ledger::download_image(const cl::Memory& image, std::size_t side, void* pixels) {
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{side, side, 1};
    transfer([&](cl_event* event) {
        return clEnqueueReadImage(queue_(), image(), CL_TRUE, origin.data(), region.data(), 0, 0, pixels, 0,
                                  nullptr, event);
    });
}

void Ledger::wait() {
    if (completed_ < commands_.size()) {
        book(Cost::waiting, [&] { complete(); });
    }
}

Ledger::Issued& Ledger::issue(Cost cost) {
    Issued& command = commands_.emplace_back(Issued{.cost = cost, .sample = {.arm = arm_, .batch = batch_}});
    command.sample.host_begin_ns = host_now_ns();
    return command;
}

// The queue is in order, so the last command ends last.
void Ledger::complete() {
    wait_for_event(commands_.back().event());
    const std::int64_t end_ns = host_now_ns();
    for (; completed_ < commands_.size(); ++completed_) {
        commands_[completed_].sample.host_end_ns = end_ns;
    }
    ++batch_;
    bench_.progress();
}

void Ledger::store() {
    for (const Call& call : calls_) {
        record_bracket(bench_, std::string(name_of(call.cost)), call.begin_ns, call.end_ns);
    }
    std::vector<Sample>& samples = bench_.trial().samples;
    for (const Issued& command : commands_) {
        if (command.cost == Cost::launch) {
            bench_.record(kernel_samples_series, std::ssize(samples));
        }
        wait_for_event(command.event());  // a driver need not have marked an event that nobody waited for
        samples.emplace_back(command.sample).stamps = read_stamps(command.event());
    }
}

std::int64_t Ledger::spent_ns(Cost cost) const {
    std::int64_t total_ns = 0;
    for (const Call& call : calls_) {
        total_ns += call.cost == cost ? call.end_ns - call.begin_ns : 0;
    }
    return total_ns;
}

void record_bracket(Bench& bench, const std::string& name, std::int64_t begin_ns, std::int64_t end_ns) {
    bench.record(name + "/begin_ns", begin_ns);
    bench.record(name + "/end_ns", end_ns);
}

}  // namespace tickproof::programs
