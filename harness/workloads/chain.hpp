#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "model/units.hpp"
#include "workloads/workload.hpp"

namespace tickproof {

// The build options with which the chain reads the clock that the parameters ask for.
std::string chain_options(const Device& device, const workload::Chain& parameters);

// The dependent chain, whose size is its number of steps. It may take only some of a trial's samples.
std::unique_ptr<Command> make_chain(TrialContext& context, const workload::Chain& parameters);

// The chain takes this many steps in a turn of its loop. With whole turns, every launch runs the same code.
constexpr std::int64_t steps_in_a_turn = 64;
inline std::int64_t whole_turns(double steps) {
    return std::max<std::int64_t>(1, std::llround(steps / steps_in_a_turn)) * steps_in_a_turn;
}

// The steps with which a reference chain, which took `took_ns` for `steps`, comes closer to lasting
// `wanted_ns`.
inline double matched_steps(double steps, double took_ns, double wanted_ns, double fewest_steps) {
    // Beyond this a bias is too small a share to be worth the time.
    constexpr double longest_ns = millisecond;
    constexpr double most_steps = 1 << 20;
    return std::clamp(steps * std::min(wanted_ns, longest_ns) / took_ns, fewest_steps, most_steps);
}

}  // namespace tickproof
