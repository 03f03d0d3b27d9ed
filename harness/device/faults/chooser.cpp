#include "device/faults/chooser.hpp"

#include <algorithm>

namespace tickproof::faults {
namespace {

// A slowdown levels off after this many times its `launches`, so that a long series still ends.
constexpr double longest_slowdown = 10;

bool can_touch(const FaultSpec& fault, CommandType type, bool blocking, bool stamped) {
    if (fault.command && fault.command != type) {
        return false;
    }
    switch (fault.kind) {
        case Kind::warmup:
        case Kind::slowdown:
        case Kind::work:
            return type == CommandType::kernel;
        case Kind::wrong_answer:
            return fault.how == How::skip ? type == CommandType::kernel
                                          : blocking && type != CommandType::write;
        case Kind::delay:
            return stamped || fault.queue == Queues::all;
        case Kind::stall:
        case Kind::modes:
        case Kind::crash:
        case Kind::hang:
        case Kind::print:
        case Kind::error:
            return true;
        default:
            return stamped;
    }
}

}  // namespace

Decision Chooser::decide(CommandType type, bool blocking, bool stamped, std::int64_t launch) {
    const std::lock_guard lock(mutex_);
    Decision decision;
    for (std::size_t index = 0; index < faults_.size(); ++index) {
        const FaultSpec& fault = faults_[index];
        if (!can_touch(fault, type, blocking, stamped)) {
            continue;
        }
        if (fault.chooses(++seen_[index])) {
            decision.faults.push_back(&fault);
            decision.extra_share += extra_share(fault, launch);
            decision.extra_ns += fault.kind == Kind::stall ? fault.by_ns : 0;
        }
    }
    return decision;
}

double Chooser::extra_share(const FaultSpec& fault, std::int64_t launch) {
    const double progress = static_cast<double>(launch) / static_cast<double>(fault.launches);
    switch (fault.kind) {
        case Kind::warmup:
            return (fault.factor - 1) * std::max(0.0, 1 - progress);
        case Kind::slowdown:
            return (fault.factor - 1) * std::min(progress, longest_slowdown);
        case Kind::work:
            return fault.factor - 1;
        case Kind::modes:
            return std::bernoulli_distribution(fault.share)(random_) ? fault.factor - 1 : 0;
        default:
            return 0;
    }
}

}  // namespace tickproof::faults
