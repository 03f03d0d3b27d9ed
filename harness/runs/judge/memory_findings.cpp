#include "runs/judge/memory_findings.hpp"

#include <fmt/format.h>

#include "model/units.hpp"

namespace tickproof {
namespace {

using CardCount = std::optional<std::int64_t> CardState::*;

// Limited when the count rose. Empty unless it was read at both ends.
std::optional<Finding> rise_finding(const Manifest& manifest, CardCount count, const char* id,
                                    const char* noun, const char* remedy) {
    const std::optional<std::int64_t> before = (*manifest.card_before).*count;
    const std::optional<std::int64_t> after = manifest.card_after.value_or(CardState{}).*count;
    if (!before || !after) {
        return std::nullopt;
    }
    // An administrator can clear a counter.
    const std::int64_t added = *after >= *before ? *after - *before : *after;
    return Finding{.id = id,
                   .verdict = added > 0 ? Grade::limited : Grade::trusted,
                   .value = static_cast<double>(added),
                   .unit = "count",
                   .summary = fmt::format("The card had {} during the run, and has had {} in its life.",
                                          show_count(added, noun), fmt::group_digits(*after)),
                   .remedy = added > 0 ? remedy : "",
                   .key = added > 0,
                   .details = {{"lifetime", static_cast<double>(*after)}}};
}

Finding uncorrected_finding(const Manifest& manifest, Doubts& doubts) {
    constexpr const char* id = "uncorrected";
    std::optional<Finding> finding = rise_finding(
        manifest, &CardState::uncorrected_errors, id, "uncorrected ECC error",
        "Results from this card may be wrong. Take it out of service, and see `nvidia-smi -q -d ECC`.");
    if (finding && finding->value > 0) {
        finding->verdict = Grade::untrusted;
        finding->fault = Fault::memory;
    }
    if (finding) {
        return *finding;
    }
    if (!manifest.card_before->uncorrected_errors) {
        return not_measured(id, "The card has no ECC, or it is turned off, so memory errors go uncounted.");
    }
    if (manifest.complete) {
        doubts.push_back({DoubtKind::not_measured, "the card's ECC errors"});
    }
    return not_measured(id, "NVML gave the card's ECC errors at the start of the run, but not at its end.",
                        "Look for Xid lines in `dmesg`; the card may have dropped out.");
}

}  // namespace

Findings judge_memory(const Manifest& manifest, Doubts& doubts) {
    if (!manifest.card_before) {
        return {};
    }
    constexpr const char* watch = "If it keeps rising, have the card replaced.";
    Findings findings{uncorrected_finding(manifest, doubts)};
    for (const std::optional<Finding>& finding :
         {rise_finding(manifest, &CardState::corrected_errors, "corrected", "corrected ECC error", watch),
          rise_finding(manifest, &CardState::retired_pages, "retired_pages", "retired page", watch),
          rise_finding(manifest, &CardState::remapped_rows, "remapped_rows", "remapped row", watch)}) {
        if (finding) {
            findings.push_back(*finding);
        }
    }
    if (const CardState last = manifest.card_after.value_or(*manifest.card_before);
        last.repair_failed || last.repair_pending) {
        findings.push_back(
            {.id = "repair",
             .verdict = Grade::limited,
             .summary = last.repair_failed
                            ? "The card has bad memory that it failed to remap."
                            : "The card has bad memory that it will set aside at its next reset.",
             .remedy = last.repair_failed ? "Have the card replaced."
                                          : "Reboot, or have an administrator reset the card.",
             .key = true});
    }
    return findings;
}

}  // namespace tickproof
