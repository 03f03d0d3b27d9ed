// The true time of each point of a workload file in benchmarks/spans, as JSON: kernel_span API FILE. It is
// the interquartile mean of the span from the first work-group's start to the last one's end, by the GPU's
// own clock, and uses none of tickproof's timers.
#include <fmt/format.h>

#include <cmath>

#include "model/units.hpp"
#include "runner/survey.hpp"
#include "stats/summary.hpp"
#include "system/time.hpp"
#include "workloads/user/contents.hpp"
#include "workloads/user/program.hpp"
#include "workloads/user/workload_files.hpp"

namespace tickproof::user {
namespace {

constexpr double launch_cost_ns = 20 * microsecond;

double typical_span_ns(DeviceContext& driver, const workload::UserKernel& holder,
                       const Description& description) {
    Queue& queue = driver.untimed_queue();
    std::vector<std::unique_ptr<Buffer>> memory;
    for (const Argument& argument : description.arguments) {
        memory.push_back(argument.holds_data() ? allocate_argument(driver, argument) : nullptr);
        if (memory.back()) {
            queue.run(
                op::Write{memory.back().get(), {0, argument.bytes()}, initial_bytes(argument, 1).data()});
        }
    }
    const DescribedLaunch& launch = description.launches.front();
    const auto kernel = bound_kernel(program_of(driver, holder, description), description, launch, memory);
    std::vector<std::array<std::uint64_t, 2>> groups(description.arguments.back().length / 2);
    std::vector<double> spans_ns(100);
    double last_span_ns = 0;
    for (double& span_ns : spans_ns) {
        // The last of them finds the caches as a warm launch does, with a reference's turn since the one
        // before.
        for (int repeat = 0; repeat < 3; ++repeat) {
            const std::int64_t due_ns = host_now_ns() + std::llround(last_span_ns + launch_cost_ns);
            while (host_now_ns() < due_ns) {
            }
            queue.run(op::Launch{kernel.get(), WorkSize(launch.global.items), WorkSize(launch.local.items)});
        }
        queue.run(op::Read{memory.back().get(), {0, description.arguments.back().bytes()}, groups.data()});
        const auto end_of = [](const auto& group) { return group[1]; };
        last_span_ns = span_ns =
            static_cast<double>(end_of(std::ranges::max(groups, {}, end_of)) - std::ranges::min(groups)[0]);
    }
    return middle_half(spans_ns);
}

}  // namespace
}  // namespace tickproof::user

int main(int argc, char** argv) try {
    using namespace tickproof;
    const std::vector<std::string> words(argv + 1, argv + argc);
    const std::string& api = words.at(0);
    const Device device = choose_device(backend_of(api).list_devices(""), Drivers("", {}, api), "gpu");
    DeviceContext& driver = *open_context(device).release();  // the programs outlive main()
    const user::Points points = user::read_workload_file({words.at(1)}, is_cuda(device));
    const TomlFile file = user::parse_workload(points.front().description, words.at(1));
    std::vector<std::string> entries;
    for (const workload::UserKernel& point : points) {
        const user::Description description =
            user::describe(file.top(), {point.axes, point.values}, is_cuda(device));
        entries.push_back(fmt::format("\"{}\": {}", point.point,
                                      user::typical_span_ns(driver, points.front(), description)));
    }
    fmt::print("{{{}}}\n", fmt::join(entries, ", "));
    std::fflush(stdout);
    std::_Exit(0);
} catch (const std::exception& failure) {
    fmt::print(stderr, "{}\n", failure.what());
    return 3;
}
