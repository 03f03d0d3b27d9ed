#include "tools/selftest/layer/real_costs.hpp"

#include <atomic>
#include <cmath>
#include <deque>
#include <string>

#include "device/faults/injection.hpp"
#include "tools/selftest/layer/extra_work.hpp"

namespace tickproof::layers {
namespace {

struct Delay {
    FaultSpec fault;
    std::atomic<std::int64_t> seen = 0;
    std::atomic<bool> owed = false;  // by the next wait
};

struct RealCosts {
    cl_icd_dispatch inner;
    std::deque<Delay> delays;
    double build_factor = 1;
    FaultSpec work;
};

// Never destroyed: programs call OpenCL from their own static destructors.
RealCosts* costs = nullptr;

template <auto Entry, typename... Arguments>
cl_int wake_late(Arguments... arguments) {
    const cl_int status = (costs->inner.*Entry)(arguments...);
    delay_wake_up();
    return status;
}

template <typename... Arguments>
cl_int build_slowly(Arguments... arguments) {
    const std::int64_t begin_ns = now_ns();
    const cl_int status = costs->inner.clBuildProgram(arguments...);
    hold_until(begin_ns + std::llround(static_cast<double>(now_ns() - begin_ns) * costs->build_factor));
    return status;
}

cl_program create_with_extra_work(cl_context context, cl_uint count, const char** parts,
                                  const std::size_t* lengths, cl_int* status) {
    std::string source;
    for (cl_uint index = 0; index < count; ++index) {
        if (parts == nullptr || parts[index] == nullptr) {
            return costs->inner.clCreateProgramWithSource(context, count, parts, lengths, status);
        }
        const bool terminated = lengths == nullptr || lengths[index] == 0;
        source +=
            terminated ? std::string_view(parts[index]) : std::string_view(parts[index], lengths[index]);
    }
    source = with_extra_work(source, costs->work.count, costs->work.factor);
    const char* text = source.c_str();
    return costs->inner.clCreateProgramWithSource(context, count == 0 ? 0 : 1, &text, nullptr, status);
}

}  // namespace

void install_real_costs(const std::vector<FaultSpec>& faults, cl_icd_dispatch& table) {
    costs = new RealCosts{.inner = table};
    for (const FaultSpec& fault : faults) {
        if (fault.kind == Kind::delay) {
            costs->delays.emplace_back().fault = fault;
            table.clWaitForEvents = wake_late<&cl_icd_dispatch::clWaitForEvents>;
            table.clFinish = wake_late<&cl_icd_dispatch::clFinish>;
        } else if (fault.kind == Kind::build) {
            costs->build_factor *= fault.factor;
            table.clBuildProgram = build_slowly;
        } else if (fault.kind == Kind::work) {
            costs->work = fault;
            table.clCreateProgramWithSource = create_with_extra_work;
        }
    }
}

void delay_enqueue(const Enqueue& command) {
    for (auto& [fault, seen, owed] : costs->delays) {
        const bool spared = fault.command != command.type ||
                            (fault.queue == Queues::profiling && !is_profiled(command.queue));
        if (spared || !fault.chooses(++seen)) {
            continue;
        }
        if (fault.where == Where::enqueue) {
            hold_until(now_ns() + fault.by_ns);
        } else {
            owed = true;
        }
    }
}

void delay_wake_up() {
    for (Delay& delay : costs->delays) {
        if (delay.owed.exchange(false)) {
            hold_until(now_ns() + delay.fault.by_ns);
        }
    }
}

}  // namespace tickproof::layers
