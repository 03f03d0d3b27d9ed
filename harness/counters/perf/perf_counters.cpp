#include "counters/perf/perf_counters.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <ranges>
#include <thread>

#include "counters/perf/event_catalogue.hpp"
#include "counters/perf/generic_events.hpp"
#include "counters/perf/refusals.hpp"
#include "model/trial.hpp"
#include "system/affinity.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

PerfAttributes attributes_of(const Encoding& encoding, bool from_exec) {
    PerfAttributes attributes{};
    attributes.type = encoding.type;
    attributes.config = encoding.config[0];
    attributes.config1 = encoding.config[1];
    attributes.config2 = encoding.config[2];
    attributes.config3 = encoding.config[3];
    attributes.exclude_user = encoding.exclude_user ? 1 : 0;
    attributes.exclude_kernel = encoding.exclude_kernel ? 1 : 0;
    attributes.exclude_hv = encoding.exclude_user || encoding.exclude_kernel ? 1 : 0;
    attributes.inherit = encoding.cpu ? 0 : 1;
    attributes.enable_on_exec = from_exec && !encoding.cpu ? 1 : 0;
    return attributes;
}

bool means_something_in_user_scope(const Encoding& encoding) {
    return encoding.has_scopes && !encoding.exclude_user && !happens_only_in_kernel(encoding);
}

Count blank_count(const std::string& event, const Encoding& encoding) {
    return {.event = event,
            .instance = encoding.cpu || encoding.one_core_type ? encoding.pmu : "",
            .socket = encoding.socket,
            .one_core_type = encoding.one_core_type,
            .scale = encoding.scale,
            .unit = encoding.unit,
            .snapshot = encoding.snapshot};
}

}  // namespace

PerfCounters::PerfCounters(const std::vector<std::string>& events, std::optional<pid_t> command,
                           CounterHost host)
    : host_(std::move(host)),
      command_(command),
      threads_(command ? std::vector{*command} : own_threads(host_.root)) {
    const EventCatalogue catalogue(host_.root);
    for (const std::string& event : events) {
        std::vector<Part>& parts = events_.emplace_back();
        try {
            for (const Encoding& encoding : catalogue.encode(event)) {
                parts.push_back({blank_count(event, encoding), encoding});
            }
        } catch (const Refusal& refusal) {
            parts = {{refusal.applied_to({.event = event})}};
        } catch (const UnknownEvent& unknown) {
            const Refusal refusal(Obstacle::library, fmt::format("It has no encoding: {}.", unknown.what()),
                                  "Check the name against `tickproof list`.");
            parts = {{refusal.applied_to({.event = event})}};
        }
    }
    // Other kinds of core come last, so that they can take their times from a group that is there anyway.
    for (const bool other_cores : {false, true}) {
        for (std::vector<Part>& parts : events_) {
            open_parts(parts, other_cores);
        }
    }
    for (auto& [place, groups] : groups_) {
        for (CounterGroup& group : groups) {
            if (!command_ || place.cpu >= 0) {
                group.enable();
            }
            read_order_.push_back(&group);
        }
    }
    // A rehearsal, so that the first window takes no page fault for this code.
    start();
    freeze();
}

void PerfCounters::open_parts(std::vector<Part>& parts, bool other_cores) {
    try {
        for (Part& part : parts) {
            if (!part.blank.obstacle && part.encoding.other_cores.has_value() == other_cores) {
                open_part(part);
            }
            if (part.encoding.other_cores) {
                part.blank = parts.front().blank;
                part.blank.instance = part.encoding.pmu;
            }
        }
    } catch (const Refusal& refusal) {
        parts = {{refusal.applied_to({.event = parts.front().blank.event})}};
    }
}

void PerfCounters::open_part(Part& part) {
    Encoding& encoding = part.encoding;
    int error = open_in_widest_scope(part);
    // Before Linux 6.6, Arm's driver takes no generic event that names its PMU.
    if (error == ENOENT && part.members.empty() && encoding.listed_config) {
        encoding.type = static_cast<std::uint32_t>(encoding.config[0] >> pmu_type_shift);
        encoding.config[0] = *encoding.listed_config;
        error = open_in_widest_scope(part);
    }
    if (error != 0) {
        throw explain_open_error(error, encoding, part.blank.event, host_.root);
    }
    if (encoding.exclude_kernel && !is_software_clock(encoding)) {
        part.blank.scope = Scope::user;
    }
}

// These three give an errno, or 0.
int PerfCounters::open_in_widest_scope(Part& part) {
    const int error = open_members(part);
    if (!is_forbidden(error) || !part.members.empty() || !means_something_in_user_scope(part.encoding)) {
        return error;
    }
    part.encoding.exclude_kernel = true;
    return open_members(part);
}

int PerfCounters::open_members(Part& part) {
    const Encoding& encoding = part.encoding;
    const PerfAttributes attributes = attributes_of(encoding, command_.has_value());
    if (encoding.cpu) {
        return join_group({.pmu = encoding.pmu, .cpu = *encoding.cpu}, attributes, part);
    }
    for (const pid_t thread : threads_) {
        const Place place{.nearness = thread == gettid() ? 2 : 1,
                          .thread = thread,
                          .on_core = encoding.one_core_type || encoding.pmu == "cpu",
                          .pmu = encoding.pmu};
        // A thread may have exited since it was listed.
        if (const int error = join_group(place, attributes, part); error != 0 && error != ESRCH) {
            return error;
        }
    }
    return part.members.empty() ? ESRCH : 0;
}

int PerfCounters::join_group(const Place& place, const PerfAttributes& attributes, Part& part) {
    std::list<CounterGroup>& groups = groups_[place];
    if (part.encoding.other_cores && !groups.empty()) {
        part.members.push_back({&groups.front(), 0});
        return 0;
    }
    int index = groups.empty() ? -1 : groups.back().add(attributes);
    if (index < 0) {
        // The kernel refuses a member that its group has no room for.
        index = groups.emplace_back(host_.calls, place.thread, place.cpu).add(attributes);
        if (index < 0) {
            groups.pop_back();
            return -index;
        }
        overflowed_ = overflowed_ || groups.size() > 1;
    }
    part.members.push_back({&groups.back(), index});
    return 0;
}

void PerfCounters::start() {
    frozen_ = false;
    for (CounterGroup* group : read_order_) {
        group->read_before();
    }
}

void PerfCounters::freeze() {
    for (auto* group : std::views::reverse(read_order_)) {
        group->read_after();
    }
    frozen_ = true;
}

void PerfCounters::stop(Trial& trial) {
    if (!frozen_) {
        freeze();
    }
    for (const std::vector<Part>& parts : events_) {
        std::ranges::transform(parts, std::back_inserter(trial.counts), reading_of);
        mark_uncounted(parts, std::span(trial.counts).last(parts.size()));
    }
}

// On a hybrid CPU, a counter rightly stands still while the task is on another kind of core.
void PerfCounters::mark_uncounted(const std::vector<Part>& parts, std::span<Count> counts) {
    bool any_ran = false;
    bool any_counted = false;
    for (std::size_t at = 0; at < parts.size(); ++at) {
        any_ran = any_ran || counts[at].running_ns > 0;
        any_counted = any_counted || (counts[at].running_ns > 0 && !parts[at].encoding.other_cores);
    }
    for (std::size_t at = 0; at < parts.size(); ++at) {
        Count& count = counts[at];
        const std::optional<OtherCores>& cores = parts[at].encoding.other_cores;
        const bool excused = count.one_core_type && any_ran;
        if (count.raw && count.running_ns == 0 && !excused) {
            count = never_scheduled().applied_to(count);
        } else if (cores && count.running_ns > 0 && (cores->asked || !any_counted)) {
            count = ran_on_other_cores(count.instance, *cores).applied_to(count);
        }
    }
}

Count PerfCounters::reading_of(const Part& part) {
    Count count = part.blank;
    for (const Member& member : part.members) {
        const std::optional<CounterGroup::Change> change = member.group->change(member.index);
        if (!change) {
            return Refusal(Obstacle::hardware, "The counter opened, but could not be read.",
                           "Stop other profilers.")
                .applied_to(part.blank);
        }
        const std::int64_t value = count.snapshot ? change->last_value : change->value;
        count.raw = count.raw.value_or(0) + (part.encoding.other_cores ? 0 : value);
        count.enabled_ns += change->enabled_ns;
        count.running_ns += change->running_ns;
    }
    return count;
}

namespace {

constexpr std::size_t enabled_word = 1;
constexpr std::size_t running_word = 2;
constexpr std::size_t first_value_word = 3;

}  // namespace

CounterGroup::~CounterGroup() {
    for (; !descriptors_.empty(); descriptors_.pop_back()) {
        calls_.close(descriptors_.back());
    }
}

int CounterGroup::add(PerfAttributes attributes) {
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = empty() ? 1 : 0;
    const int descriptor = calls_.open(attributes, thread_, cpu_, empty() ? -1 : descriptors_.front());
    if (descriptor < 0) {
        return descriptor;
    }
    descriptors_.push_back(descriptor);
    before_.words.resize(first_value_word + descriptors_.size());
    after_.words.resize(before_.words.size());
    return static_cast<int>(descriptors_.size()) - 1;
}

// While a thread starts or exits, its copy of the group is incomplete and the kernel answers ECHILD.
void CounterGroup::read_again(Snapshot& snapshot) {
    constexpr int most_tries = 1000;
    constexpr std::chrono::microseconds pause(50);
    for (int tries = 0; snapshot.bytes_read == -ECHILD && tries < most_tries; ++tries) {
        std::this_thread::sleep_for(pause);
        snapshot.bytes_read = calls_.read(descriptors_.front(), snapshot.words);
    }
}

std::optional<CounterGroup::Change> CounterGroup::change(int member) const {
    const auto bytes = static_cast<std::int64_t>(std::span(before_.words).size_bytes());
    if (before_.bytes_read != bytes || after_.bytes_read != bytes) {
        return std::nullopt;
    }
    const auto difference = [this](std::size_t word) {
        return elapsed(before_.words[word], after_.words[word]);
    };
    return Change{difference(first_value_word + member),
                  static_cast<std::int64_t>(after_.words[first_value_word + member]),
                  difference(enabled_word), difference(running_word)};
}

}  // namespace tickproof
