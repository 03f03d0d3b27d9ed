#include "workloads/api_calls.hpp"

#include <ctime>

#include "model/units.hpp"

namespace tickproof {
namespace {

std::int64_t cpu_time_ns(clockid_t clock) {
    timespec used{};
    clock_gettime(clock, &used);
    return used.tv_sec * second + used.tv_nsec;
}

template <auto workload>
void under_its_api(TrialContext& context) {
    ((is_cuda(context.device()) ? cuda_calls : opencl_calls).*workload)(context);
}

const Registration<Workload> contexts_workload{{.name = workload::Contexts::name,
                                                .description = "Creates and releases contexts.",
                                                .run = under_its_api<&ApiCalls::contexts>}};

const Registration<Workload> objects_workload{
    {.name = workload::Objects::name,
     .description = "Creates and releases queues, programs, memory and the API's other objects.",
     .run = under_its_api<&ApiCalls::objects>}};

const Registration<Workload> calls_workload{
    {.name = workload::CheapCalls::name,
     .description = "Queries objects, and makes the other calls that should cost next to nothing.",
     .run = under_its_api<&ApiCalls::cheap_calls>}};

const Registration<Workload> builds_workload{
    {.name = workload::Builds::name,
     .description = "Builds a small program, from source that is new or that the driver has seen.",
     .run = under_its_api<&ApiCalls::builds>}};

const Registration<Workload> waiting_workload{
    {.name = workload::Waiting::name,
     .description = "Reads the CPU time that each way of waiting for a kernel takes.",
     .run = under_its_api<&ApiCalls::waiting>}};

}  // namespace

void time_bursts(TrialContext& context, const std::map<std::string, std::function<void()>>& calls) {
    const auto parameters = context.parameters<workload::CheapCalls>();
    for (const auto& [name, call] : calls) {
        call();  // the first may set something up
    }
    for (std::int64_t burst = 0; burst < parameters.bursts; ++burst) {
        for (const auto& entry : calls) {
            context.timed(entry.first + "_burst_ns", [&] {
                for (std::int64_t made = 0; made < parameters.calls; ++made) {
                    entry.second();
                }
            });
        }
    }
}

void time_wait(TrialContext& context, const std::string& way, const std::function<void()>& launch_and_wait) {
    // On a CPU device the process's other threads are the device.
    const clockid_t clock =
        context.device().kind == DeviceKind::cpu ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID;
    const std::int64_t begin_ns = host_now_ns();
    const std::int64_t cpu_before_ns = cpu_time_ns(clock);
    launch_and_wait();
    const std::int64_t cpu_ns = cpu_time_ns(clock) - cpu_before_ns;
    context.record(way + "_wall_ns", host_now_ns() - begin_ns);
    context.record(way + "_cpu_ns", cpu_ns);
    context.progress();
}

}  // namespace tickproof
