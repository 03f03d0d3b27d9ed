// The workloads that time an API's own calls. Each API has its own version of them, which share these loops.
#pragma once

#include <map>

#include "workloads/workload.hpp"

namespace tickproof {

struct ApiCalls {
    void (*contexts)(TrialContext&);
    void (*objects)(TrialContext&);
    void (*cheap_calls)(TrialContext&);
    void (*builds)(TrialContext&);
    void (*waiting)(TrialContext&);
};

extern const ApiCalls opencl_calls;
extern const ApiCalls cuda_calls;

// Records OBJECT_create_ns and OBJECT_release_ns. An empty handle must own nothing.
template <typename Make, typename Use>
void time_lifetimes(TrialContext& context, const std::string& object, Make make, Use use) {
    const auto parameters = context.parameters<workload::Contexts>();  // Objects has these too
    const std::int64_t limit_ns = host_now_ns() + parameters.budget_ns;
    for (std::int64_t made = 0; made < parameters.repeats; ++made) {
        auto handle = context.timed(object + "_create_ns", make);
        use(handle);
        context.timed(object + "_release_ns", [&] { handle = decltype(handle)(); });
        if (host_now_ns() > limit_ns) {
            break;
        }
    }
}

template <typename Make>
void time_lifetimes(TrialContext& context, const std::string& object, Make make) {
    time_lifetimes(context, object, make, [](const auto& /*handle*/) {});
}

// Programs make these calls in their inner loops. Each is too short for the host clock, so it is timed in
// bursts, as NAME_burst_ns.
void time_bursts(TrialContext& context, const std::map<std::string, std::function<void()>>& calls);

// Records WAY_wall_ns and WAY_cpu_ns. The launch is inside the bracket too, because some drivers do the work
// in it.
void time_wait(TrialContext& context, const std::string& way, const std::function<void()>& launch_and_wait);

}  // namespace tickproof
