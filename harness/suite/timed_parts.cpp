#include "suite/timed_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "model/units.hpp"

namespace tickproof {
namespace {

std::string size_words(const WorkloadCall& call, std::int64_t size) {
    if (call.is<workload::Transfer>() || call.is<workload::ReadRate>()) {
        return show_bytes(static_cast<double>(size));
    }
    if (call.is<workload::Chain>()) {
        return size == 0 ? "an empty kernel" : "a kernel of " + show_count(size, "step");
    }
    return call.is<workload::Gain>() ? show_count(size, "pixel")
                                     : fmt::format("size {}", fmt::group_digits(size));
}

std::string variant_words(const Job& job, const Variant& variant) {
    if (variant.kind == VariantKind::reference) {
        return "the reference chain";
    }
    return fmt::format(
        "{}{}{}", variant.kind == VariantKind::marker ? "a marker" : size_words(job.workload, variant.size),
        variant.profiling ? "" : ", no profiling",
        variant.idle_ns > 0 ? ", after " + show_time(static_cast<double>(variant.idle_ns)) + " idle" : "");
}

// Variants that are alike share the first one's part.
TimedParts parts_by_variant(const Reading& reading) {
    const std::vector<Variant>& variants = reading.job->timing.variants;
    TimedParts parts(variants.size());
    for (const Sample& sample : reading.samples()) {
        const Variant& own = reading.variant(sample);
        const auto first = std::ranges::find(variants, own);
        parts[first - variants.begin()].times_ns.push_back(*read(sample, Channel::host));
    }
    for (std::size_t index = 0; index < variants.size(); ++index) {
        parts[index].name = std::to_string(index);
        parts[index].words = variant_words(*reading.job, variants[index]);
        parts[index].size = static_cast<double>(variants[index].size);
        if (const WorkloadCall& call = reading.job->workload; call.is<workload::Transfer>()) {
            parts[index].chance_cost_ns = chance_cost_ns(call.as<workload::Transfer>(), variants[index].size);
        }
    }
    return parts;
}

TimedParts parts_of_batches(const Reading& reading) {
    TimedPart part{.words = "each command of a batch",
                   .spell_ns = longest_spell_ns / reading.job->timing.depth};
    for (const Batch& batch : reading.batches()) {
        part.times_ns.push_back(batch.host_ns_each());
    }
    const std::vector<Variant>& variants = reading.job->timing.variants;
    for (const Variant& variant : variants) {
        part.size += static_cast<double>(variant.size) / static_cast<double>(variants.size());
    }
    constexpr double event_tolerance = 0.4;  // the host's drift hardly moves event times
    TimedParts parts{part};
    // The host sees only a batch's total, in which a few slow commands are lost.
    if (variants.size() == 1) {
        parts.push_back({.name = "event",
                         .words = "each command's event time",
                         .size = part.size,
                         .spell_ns = 0,
                         .by_events = true,
                         .tolerance = event_tolerance,
                         .times_ns = reading.values(Channel::event, 0)});
    }
    return parts;
}

}  // namespace

ChanceCost chance_cost_ns(const workload::Transfer& transfer, std::int64_t bytes) {
    constexpr double interrupted_read_ns = 40 * microsecond;
    const bool pageable =
        transfer.memory.value_or(workload::HostMemory::pageable) == workload::HostMemory::pageable;
    if (transfer.command != workload::TransferCommand::read || !pageable || transfer.blocking ||
        bytes >= mebibyte) {
        return {};
    }
    return {.cause = ChanceCause::interrupts,
            .most = interrupted_read_ns,
            .slow_from = bytes <= 4 * kibibyte ? interrupted_read_ns : 0};
}

TimedParts timed_parts(const Reading& reading) {
    constexpr std::string_view unit = "_ns";
    // A single call changes by this much with the state of the heap: releasing a queue takes 2.5 or 6 µs.
    constexpr double least_call_change_ns = 4 * microsecond;
    TimedParts parts =
        reading.job->timing.mode == Mode::serial ? parts_by_variant(reading) : parts_of_batches(reading);
    for (const auto& [series, values] : reading.trial->series) {
        if (series.ends_with(unit)) {
            const std::string name = series.substr(0, series.size() - unit.size());
            parts.push_back({.name = name,
                             .words = name,
                             .least_change_ns = least_call_change_ns,
                             .times_ns = reading.series(series)});
        }
    }
    std::erase_if(parts, [](const TimedPart& part) { return part.times_ns.empty(); });
    return parts;
}

}  // namespace tickproof
