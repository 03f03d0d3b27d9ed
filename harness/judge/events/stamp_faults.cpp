#include "judge/events/stamp_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "model/parallel.hpp"
#include "model/units.hpp"
#include "stats/summary.hpp"

namespace tickproof {
namespace {

// The rules that look at one event, or at two. Each gives the evidence when it is broken.

using BrokenRule = std::optional<std::string>;

struct StepBack {
    std::string evidence;
    bool wrap = false;
};

// Whether a counter that went from `before` to `after`, while at most `host_ns` passed, ran out of bits.
bool looks_like_wrap(std::uint64_t before, std::uint64_t after, double host_ns, const Ticks& ticks) {
    // No counter is so narrow that it wraps faster.
    constexpr double shortest_period_ns = 10 * millisecond;
    if (static_cast<double>(before) + host_ns < shortest_period_ns) {
        return false;
    }
    const double slack_ns = host_ns * (1 + rate_tolerance) + ticks.duration_slack_ns();
    if (static_cast<double>(after) <= slack_ns) {
        return true;  // it began again from zero
    }
    // A driver may add an origin to the counter; the loss is still a power of two of its ticks.
    const double lost_ns = -static_cast<double>(elapsed(before, after));
    if (lost_ns < std::max(shortest_period_ns, 8 * slack_ns)) {
        return false;
    }
    return std::ranges::any_of(std::array{1.0, ticks.claimed_ns, ticks.of(Stamp::end)}, [&](double tick_ns) {
        const double period_ns = tick_ns * std::exp2(std::round(std::log2(lost_ns / tick_ns)));
        return std::abs(period_ns - lost_ns) <= slack_ns + 2 * rate_tolerance * period_ns;
    });
}

std::string capitals(Stamp stamp) {
    std::string word(name_of(stamp));
    std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::toupper(letter); });
    return word;
}

// A counter may start at the first command, so only that command's early stamps can be a true zero.
BrokenRule absent_stamp(const ObservedEvent& event, bool first_of_stream) {
    const Stamps& stamps = event.stamps;
    if (stamps.status != 0) {
        return fmt::format("the event's status is {} after the wait, not complete", stamps.status);
    }
    for (const Stamp stamp : {Stamp::end, Stamp::start, Stamp::submit, Stamp::queued}) {
        if (!stamps[stamp] && event.promised.contains(stamp)) {
            return fmt::format("the driver gave no {}", capitals(stamp));
        }
        if (stamps[stamp] == 0U && !event.may_be_zero.contains(stamp) &&
            (!first_of_stream || stamp == Stamp::end)) {
            return fmt::format("{} is zero", capitals(stamp));
        }
    }
    return std::nullopt;
}

std::optional<StepBack> stamps_out_of_order(const ObservedEvent& event, const Ticks& ticks) {
    std::optional<Stamp> previous;
    for (const Stamp later : all_stamps) {
        if (!event.stamps[later] || (later == Stamp::complete && event.stamps[later] == 0U)) {
            continue;
        }
        const Stamp earlier = std::exchange(previous, later).value_or(later);
        const std::uint64_t before = *event.stamps[earlier];
        const std::uint64_t after = *event.stamps[later];
        const double back_ns = -static_cast<double>(elapsed(before, after));
        if (back_ns > std::max(ticks.of(earlier), ticks.of(later))) {
            const double host_ns = event.host_ns ? event.bracketed().host_ns() : 0;
            return StepBack{
                fmt::format("{} is {} before {}", capitals(later), show_time(back_ns), capitals(earlier)),
                looks_like_wrap(before, after, host_ns, ticks)};
        }
    }
    return std::nullopt;
}

BrokenRule outside_device_timer(const ObservedEvent& event, const Ticks& ticks) {
    if (!event.device_timer || event.stampless) {
        return std::nullopt;
    }
    const auto early_ns =
        static_cast<double>(elapsed(*event.stamps[Stamp::start], event.device_timer->before));
    const auto late_ns = static_cast<double>(elapsed(event.device_timer->after, *event.stamps[Stamp::end]));
    const double outside_ns = std::max(early_ns, late_ns);
    if (outside_ns <= ticks.duration_slack_ns()) {
        return std::nullopt;
    }
    return fmt::format("the stamps lie {} outside what clGetDeviceAndHostTimer read around them",
                       show_time(outside_ns));
}

// Longer than the host waited, or shorter than the kernel's own clock or the floor.
BrokenRule impossible_duration(const ObservedEvent& event, const Ticks& ticks) {
    const double duration_ns = event.duration_ns();
    const double slack_ns = ticks.duration_slack_ns();
    if (event.host_ns && duration_ns > event.host_wait_ns() * (1 + rate_tolerance) + slack_ns) {
        return fmt::format("it reads {}, but the host waited only {}", show_time(duration_ns),
                           show_time(event.host_wait_ns()));
    }
    if (duration_ns < event.own_clock_ns * (1 - rate_tolerance) - slack_ns) {
        return fmt::format("it reads {}, but the kernel's own clock shows {}", show_time(duration_ns),
                           show_time(event.own_clock_ns));
    }
    if (duration_ns < event.floor_ns - slack_ns) {
        return fmt::format("it reads {}, but the work cannot be done in under {}", show_time(duration_ns),
                           show_time(event.floor_ns));
    }
    return std::nullopt;
}

constexpr std::size_t repeats_of_a_constant = 8;

// One stream under examination. An event that broke a rule is no witness against the others.
class StreamCheck {
public:
    StreamCheck(const EventStream& events, const Ticks& ticks) : events_(events), ticks_(ticks) {}

    void check_stamps() {
        found_.resize(events_.size());
        if (stampless()) {
            return each_sound([this](std::size_t index) { check_bare_duration(index); });
        }
        each_sound([this](std::size_t index) { check_presence(index); });
        check_repeats();
        each_sound([this](std::size_t index) { check_order(index); });
        check_queue_order();
        check_clock();
    }

    void check_durations() {
        each_sound([this](std::size_t index) {
            if (const BrokenRule outside = outside_device_timer(events_[index], ticks_)) {
                accuse(index, Fault::timebase, *outside);
            } else if (const BrokenRule duration = impossible_duration(events_[index], ticks_)) {
                accuse(index, Fault::impossible, *duration);
            }
        });
        if (stampless()) {
            check_batch_totals();
            name_placeholders();
        }
    }

    template <typename Visit>
    void each_sound(Visit visit) const {
        for (std::size_t index = 0; index < events_.size(); ++index) {
            if (!found_[index]) {
                visit(index);
            }
        }
    }

    const EventStream& events() const { return events_; }
    const std::vector<std::optional<Violation>>& found() const { return found_; }
    const std::optional<RateBounds>& rate() const { return rate_; }

private:
    void accuse(std::size_t index, Fault fault, std::string evidence) {
        found_[index] = Violation{.event = index, .fault = fault, .evidence = std::move(evidence)};
    }

    bool stampless() const { return !events_.empty() && events_.front().stampless; }

    void check_bare_duration(std::size_t index) {
        const ObservedEvent& event = events_[index];
        if (!event.bare_duration_ns) {
            accuse(index, Fault::missing, "the driver gave no time between its events");
        } else if (const double back_ns = -event.duration_ns(); back_ns > ticks_.duration_slack_ns()) {
            // Only the loss shows, and it is that of a counter which began at some origin.
            const auto origin = std::uint64_t{1} << 62U;
            const bool wrap = looks_like_wrap(origin - static_cast<std::uint64_t>(*event.bare_duration_ns),
                                              origin, event.host_wait_ns(), ticks_);
            accuse(index, wrap ? Fault::wrap : Fault::order,
                   fmt::format("it reads minus {}", show_time(back_ns)));
        }
    }

    // The pairs of one stream follow each other, so together they fit within the host's wait for them all.
    void check_batch_totals() {
        struct Total {
            std::array<std::int64_t, 2> host_ns{};
            double least_ns = 0;
        };
        std::map<int, Total> totals;
        each_sound([&](std::size_t index) {
            const ObservedEvent& event = events_[index];
            Total& total = totals[event.in_order_queue.value_or(0)];
            if (total.host_ns[1] != (*event.host_ns)[1]) {
                total = {*event.host_ns};
            }
            total.least_ns += event.duration_ns() - ticks_.duration_slack_ns();
            const auto waited_ns = static_cast<double>(total.host_ns[1] - total.host_ns[0]);
            if (total.least_ns > waited_ns * (1 + rate_tolerance)) {
                accuse(index, Fault::impossible,
                       fmt::format("with the earlier commands of its batch it reads over {}, but the host "
                                   "waited only {}",
                                   show_time(total.least_ns), show_time(waited_ns)));
            }
        });
    }

    // An impossible time that is zero, or the same as every other, is no reading at all.
    void name_placeholders() {
        const bool constant = events_.size() > repeats_of_a_constant &&
                              std::ranges::adjacent_find(events_, std::not_equal_to(),
                                                         &ObservedEvent::bare_duration_ns) == events_.end();
        for (std::size_t index = 0; index < events_.size(); ++index) {
            if (found_[index] && found_[index]->fault == Fault::impossible &&
                (constant || events_[index].bare_duration_ns == 0)) {
                found_[index]->fault = Fault::missing;
                found_[index]->evidence += constant ? ", and every other event reads the same" : "";
            }
        }
    }

    void check_presence(std::size_t index) {
        if (const BrokenRule absent = absent_stamp(events_[index], index == 0)) {
            accuse(index, Fault::missing, *absent);
        }
    }

    bool clock_moved(const ObservedEvent& earlier, const ObservedEvent& later) const {
        return static_cast<double>(later.bracketed().host_begin_ns - earlier.bracketed().host_end_ns) >
               ticks_.duration_slack_ns();
    }

    // Stamps that come back after the clock must have moved: once from a reused event, or as a constant.
    // Without the host's clock, nothing says that it must have, unless no event of the stream differs.
    void check_repeats() {
        std::map<std::array<std::uint64_t, 2>, std::vector<std::size_t>> holders;
        each_sound([&](std::size_t index) {
            const ObservedEvent& event = events_[index];
            auto& same = holders[{*event.stamps[Stamp::start], *event.stamps[Stamp::end]}];
            if (same.empty() || !event.host_ns || clock_moved(events_[same.front()], event)) {
                same.push_back(index);
            }
        });
        for (const auto& [stamps, same] : holders) {
            const bool constant = same.size() > repeats_of_a_constant;
            if (!events_[same.front()].host_ns && !(constant && same.size() == events_.size())) {
                continue;
            }
            for (const std::size_t index : std::span(same).subspan(constant ? 0 : 1)) {
                accuse(index, constant ? Fault::missing : Fault::impossible,
                       constant ? fmt::format("START and END are always {} and {}", stamps[0], stamps[1])
                                : "it repeats the stamps of an earlier event");
            }
        }
    }

    void check_order(std::size_t index) {
        if (const std::optional<StepBack> step = stamps_out_of_order(events_[index], ticks_)) {
            accuse(index, step->wrap ? Fault::wrap : Fault::order, step->evidence);
        }
    }

    // Drivers may overlap neighbours in a queue, but none may end before an earlier one began.
    void check_queue_order() {
        std::map<int, std::size_t> previous;
        each_sound([&](std::size_t index) {
            const ObservedEvent& event = events_[index];
            if (!event.in_order_queue || !event.host_ns) {
                return;
            }
            const auto before = previous.find(*event.in_order_queue);
            if (before != previous.end()) {
                const Bracketed earlier = events_[before->second].bracketed();
                const Bracketed later = event.bracketed();
                const auto back_ns = static_cast<double>(elapsed(later.end, earlier.begin));
                // Further back than the host waited is a jump of the clock, which check_clock names.
                const auto host_ns = static_cast<double>(later.host_end_ns - earlier.host_begin_ns);
                if (later.host_begin_ns < earlier.host_end_ns && back_ns > ticks_.duration_slack_ns() &&
                    back_ns <= host_ns) {
                    accuse(index,
                           looks_like_wrap(earlier.begin, later.end, host_ns, ticks_) ? Fault::wrap
                                                                                      : Fault::order,
                           fmt::format("it ends {} before an earlier command of its queue starts",
                                       show_time(back_ns)));
                }
            }
            previous[*event.in_order_queue] = index;
        });
    }

    void check_clock() {
        std::vector<std::size_t> indices;
        std::vector<Bracketed> readings;
        each_sound([&](std::size_t index) {
            if (events_[index].host_ns) {
                indices.push_back(index);
                readings.push_back(events_[index].bracketed());
            }
        });
        const double slack_ns = ticks_.duration_slack_ns();
        rate_ = typical_rate(readings, slack_ns);
        if (!rate_ || !rate_->excludes_unity()) {
            const bool jumped = check_jumps(indices, readings);
            rate_ = jumped ? std::nullopt : overall_rate(readings, slack_ns);
        }
        if (rate_ && rate_->excludes_unity()) {
            const std::string evidence =
                fmt::format("the clock runs at {:.4g} times the host's rate", rate_->middle());
            each_sound([&](std::size_t index) { accuse(index, Fault::scale, evidence); });
        }
    }

    bool check_jumps(const std::vector<std::size_t>& indices, const std::vector<Bracketed>& readings) {
        bool jumped = false;
        std::optional<Bracketed> earlier;
        for (std::size_t at = 0; at < readings.size(); ++at) {
            const Bracketed& later = readings[at];
            // A duration that is itself too long is no witness of a jump.
            if (jump_between(later, later, {}, ticks_.duration_slack_ns()) > 0) {
                continue;
            }
            const double jump_ns =
                earlier ? jump_between(*earlier, later, {}, ticks_.duration_slack_ns()) : 0;
            if (jump_ns != 0) {
                const auto host_ns = static_cast<double>(later.host_end_ns - earlier->host_begin_ns);
                const bool wrap = jump_ns < 0 && looks_like_wrap(earlier->end, later.begin, host_ns, ticks_);
                accuse(indices[at], wrap ? Fault::wrap : Fault::timebase,
                       fmt::format("the clock jumped {} by at least {}", jump_ns < 0 ? "back" : "ahead",
                                   show_time(std::abs(jump_ns))));
                jumped = true;
            }
            earlier = later;
        }
        return jumped;
    }

    const EventStream& events_;
    const Ticks& ticks_;
    std::vector<std::optional<Violation>> found_;
    std::optional<RateBounds> rate_;
};

// Whether long events of different lengths all read one wrong multiple of the truth, as when a driver
// converts durations with the wrong tick but leaves the clock itself right.
bool durations_are_scaled(const std::vector<StreamCheck>& checks) {
    constexpr double long_ns = 2 * millisecond;  // launch costs no longer matter much
    constexpr double agreement = 1.05;
    std::vector<double> lengths;
    std::vector<double> ratios;
    for (const StreamCheck& check : checks) {
        check.each_sound([&](std::size_t index) {
            const ObservedEvent& event = check.events()[index];
            if (event.own_clock_ns >= long_ns) {
                lengths.push_back(event.own_clock_ns);
                ratios.push_back(event.duration_ns() / event.own_clock_ns);
            }
        });
    }
    return maximum(lengths) >= 2 * minimum(lengths) && std::abs(median(ratios) - 1) > 5 * rate_tolerance &&
           quantile(ratios, 0.75) < agreement * quantile(ratios, 0.25);
}

// A clock that wraps or runs at the wrong rate also breaks other inequalities. Those take its name.
std::optional<Fault> common_cause(const std::vector<Violation>& violations, bool scaled_durations) {
    for (const Fault cause : {Fault::wrap, Fault::scale}) {
        if (std::ranges::count(violations, cause, &Violation::fault) > 0) {
            return cause;
        }
    }
    return scaled_durations ? std::optional(Fault::scale) : std::nullopt;
}

}  // namespace

StampVerdict find_stamp_faults(std::span<const EventStream> streams, const Ticks& ticks) {
    std::vector<StreamCheck> checks;
    for (const EventStream& events : streams) {
        checks.emplace_back(events, ticks);
    }
    in_parallel(checks.size(), [&](std::size_t stream) { checks[stream].check_stamps(); });
    const bool scaled_durations = durations_are_scaled(checks);

    StampVerdict verdict;
    for (std::size_t stream = 0; stream < checks.size(); ++stream) {
        checks[stream].check_durations();
        for (const std::optional<Violation>& violation : checks[stream].found()) {
            if (violation) {
                verdict.violations.emplace_back(*violation).stream = stream;
            }
        }
        if (checks[stream].rate()) {
            verdict.rates.push_back(*checks[stream].rate());
        }
    }
    if (const std::optional<Fault> cause = common_cause(verdict.violations, scaled_durations)) {
        for (Violation& violation : verdict.violations) {
            if (violation.fault != Fault::order && violation.fault != Fault::missing) {
                violation.fault = *cause;
            }
        }
    }
    return verdict;
}

std::string_view describe_fault(Fault fault) {
    switch (fault) {
        case Fault::order:
            return "stamps out of order";
        case Fault::missing:
            return "missing or constant stamps";
        case Fault::wrap:
            return "a clock that wraps";
        case Fault::scale:
            return "a clock at the wrong rate";
        case Fault::timebase:
            return "stamps on a wrong time base";
        case Fault::impossible:
            return "impossible durations";
        case Fault::miscount:
            return "wrong counts";
        case Fault::wrong_answer:
            return "wrong answers";
        case Fault::crash:
            return "a crash";
        case Fault::hang:
            return "a hang";
        case Fault::memory:
            return "uncorrected memory errors";
        case Fault::failed_call:
            return "failed calls";
    }
    return {};
}

void FaultTally::add(const Violation& violation, std::string where) {
    if (events++ == 0) {
        place = std::move(where);
        evidence = violation.evidence;
    }
}

Finding stamp_fault_finding(Fault fault, const FaultTally& tally, std::int64_t checked, std::string remedy,
                            std::string_view noun) {
    return {
        .id = fmt::format("stamps/{}", name_of(fault)),
        .verdict = Grade::untrusted,
        .fault = fault,
        .value = static_cast<double>(tally.events),
        .unit = "events",
        .summary = fmt::format("The event timer is untrusted: {} in {} of {}; {}.", describe_fault(fault),
                               fmt::group_digits(tally.events), show_count(checked, noun), tally.example()),
        .remedy = std::move(remedy)};
}

Finding sound_stamps_finding(std::int64_t checked, std::string_view noun) {
    return {.id = "stamps",
            .value = static_cast<double>(checked),
            .unit = "events",
            .summary = fmt::format("No timer fault in {}.", show_count(checked, noun))};
}

}  // namespace tickproof
