#include <string>
#include <utility>
#include <vector>

#include "model/units.hpp"
#include "workloads/chain.hpp"
#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// Fills a buffer with one launch, records its host time, and checks the result.
class PatternWriter {
public:
    explicit PatternWriter(TrialContext& context)
        : context_(context),
          driver_(context.driver()),
          kernel_(context.timed("build_ns", [&] { return driver_.kernel("pattern", "write_pattern", ""); })),
          seed_(static_cast<std::uint32_t>(context.seed())) {}

    void time(const std::string& series, const std::unique_ptr<Buffer>& buffer, std::size_t bytes) {
        const std::uint64_t words = bytes / sizeof(std::uint32_t);
        const std::size_t group = group_size(driver_, *kernel_);
        kernel_->set_all(buffer, words, ++seed_);  // so that no earlier launch has left the answer there
        Queue& queue = driver_.untimed_queue();
        const std::unique_ptr<EventSlots> done = driver_.reserve_events(1);
        context_.timed(series, [&] {
            queue.enqueue(op::Launch{kernel_.get(), round_up(words, group), group}, done.get(), 0);
            done->wait(1);
        });
        verify_buffer(driver_, *buffer, {0, bytes},
                      [this](std::size_t index) { return pattern_word(seed_, index); });
    }

private:
    TrialContext& context_;
    DeviceContext& driver_;
    std::unique_ptr<Kernel> kernel_;
    std::uint32_t seed_;
};

void time_allocation(DeviceContext& driver, PatternWriter& writer, std::size_t bytes) {
    constexpr int buffer_pairs = 3;
    // All are kept, or the allocator would hand out memory that has been touched.
    std::vector<std::unique_ptr<Buffer>> buffers;
    // A driver may compile again for a new size.
    writer.time("new_size_launch_ns", buffers.emplace_back(poisoned_buffer(driver, bytes)), bytes);
    for (int pair = 0; pair < buffer_pairs; ++pair) {
        writer.time("written_launch_ns", buffers.emplace_back(poisoned_buffer(driver, bytes)), bytes);
        writer.time("untouched_launch_ns", buffers.emplace_back(driver.allocate(bytes)), bytes);
    }
}

void start_up(TrialContext& context) {
    constexpr int later_launches = 3;
    constexpr std::size_t small_bytes = 4 * kibibyte;
    const auto parameters = context.parameters<workload::Startup>();
    context.timed("platform_ns", [&] { backend_of(context.device().api).load_driver(context.device()); });
    context.timed("context_ns", [&] { context.driver().untimed_queue(); });
    PatternWriter writer(context);
    const std::unique_ptr<Buffer> small = poisoned_buffer(context.driver(), small_bytes);
    writer.time("first_launch_ns", small, small_bytes);
    // As early as can be, while the process and the device are still cold.
    if (parameters.series) {
        context.sample(*make_chain(context, {}));
    }
    for (int launch = 0; launch < later_launches; ++launch) {
        writer.time("later_launch_ns", small, small_bytes);
    }
    time_allocation(context.driver(), writer, static_cast<std::size_t>(parameters.bytes));
}

const Registration<Workload> startup_workload{
    {.name = workload::Startup::name,
     .description = "Times each step from loading the driver to the first launch on a new buffer.",
     .run = start_up}};

}  // namespace
}  // namespace tickproof
