// Why does a counter vary? Its work is repeated freely, and then again with one suspect taken away.
#include <algorithm>
#include <cctype>

#include "counters.hpp"
#include "judge/counts/variation_cause.hpp"

namespace tickproof::suites::counters {
namespace {

// With three processes, enough for a strong cause to pass a test at one in a thousand.
constexpr int repeats_per_process = 7;

// For a machine that does not say, and to bound the time on one with a vast cache.
constexpr std::int64_t largest_assumed_cache = 64 * mebibyte;
// The usual working set is half the cache; the large one is this many times that, and passed once.
constexpr std::int64_t traffic_passes = 6;

struct Suspect {
    std::string event;
    Work work;
    const KnownAnswer* answer = nullptr;  // none for an event that only the user named

    std::string job(std::string_view condition) const {
        return fmt::format("repeat/{} ({})", event, condition);
    }
};

std::vector<Suspect> suspects(const Readings& readings) {
    std::vector<Suspect> found;
    const auto cache_bytes = std::min(
        largest_assumed_cache,
        static_cast<std::int64_t>(probed_fact(readings, "cache_bytes").value_or(largest_assumed_cache)));
    for (const std::string& event : readings.named_events()) {
        if (std::ranges::count(known_answers(), event, &KnownAnswer::event) == 0 &&
            probe_of(readings, event).reader != Reader::cupti) {
            found.push_back({event, {.kind = "traffic", .sizes = {cache_bytes / 2}}});
        }
    }
    for (const KnownAnswer& answer : known_answers()) {
        if (grade_count(known_windows(readings, answer)).grade == CountGrade::noisy) {
            found.push_back(
                {answer.event, {.kind = answer.work.kind, .sizes = {answer.work.sizes.back()}}, &answer});
        }
    }
    return found;
}

Job repeat_job(const Planning& planning, const Suspect& suspect, std::string_view condition,
               const workload::KnownWork& conditions) {
    Job job = known_work_job(suspect.job(condition), suspect.work,
                             repeats_per_process * planning.profile.effort, conditions);
    job.events = {suspect.event};
    return job;
}

std::vector<Repetition> repetitions_of(const Readings& readings, const Suspect& suspect,
                                       std::string_view condition) {
    const std::optional<double> cache_bytes = probed_fact(readings, "cache_bytes");
    std::vector<Repetition> repetitions;
    for (const Window& window : windows_of(readings, suspect.job(condition), suspect.event)) {
        const CountTotal& total = window.total;
        if (!total.value) {
            continue;
        }
        Repetition& repetition = repetitions.emplace_back(Repetition{
            .value = *total.value,
            .background = window.idle ? window.idle->value : std::nullopt,
            .running_share = total.running_share,
            .migrations = window.migrations,
            .remote_page_share = window.remote_page_share,
            .huge_page_share = window.huge_page_share,
            .interrupts = window.interrupts,
            .context_switches = window.switches,
        });
        repetition = with_evidence_for(suspect.event, repetition);
        if (total.by_socket.size() > 1 && *total.value > 0) {
            repetition.socket_share = total.by_socket.begin()->second / *total.value;
        }
        if (suspect.answer == nullptr && total.unit == "B" && cache_bytes) {
            repetition.cache_fill = window.size / *cache_bytes;
            repetition.expected = window.done;
        }
    }
    return repetitions;
}

std::vector<double> values_of(const std::vector<Repetition>& repetitions) {
    std::vector<double> values;
    values.reserve(repetitions.size());
    for (const Repetition& repetition : repetitions) {
        values.push_back(repetition.value);
    }
    return values;
}

Jobs experiments(const Planning& planning, const Suspect& suspect) {
    Jobs jobs{repeat_job(planning, suspect, "pinned", {.passes = traffic_passes, .pinned = true})};
    if (suspect.answer == nullptr) {
        Job& large = jobs.emplace_back(repeat_job(planning, suspect, "large", {.passes = 1}));
        large.timing.variants.front().size *= traffic_passes;
    }
    return jobs;
}

// An experiment counts only if it changed what it was meant to, for the machine's load changes by itself.
std::vector<Control> controls_of(const Readings& readings, const Suspect& suspect,
                                 const std::vector<Repetition>& usual) {
    std::vector<Control> controls;
    const std::vector<double> pinned = values_of(repetitions_of(readings, suspect, "pinned"));
    if (std::ranges::any_of(usual, [](const Repetition& run) { return run.migrations > 0; })) {
        controls.push_back({Cause::migration, pinned});
    }
    // A cache that absorbed traffic lets at least this many times more through once it is outgrown.
    constexpr double released_traffic = 2;
    const std::vector<double> large = values_of(repetitions_of(readings, suspect, "large"));
    if (median(large) > released_traffic * median(values_of(usual))) {
        controls.push_back({Cause::cache, large});
    }
    return controls;
}

Figure draw_repetitions(const Readings& readings, const Suspect& suspect, const Variation& variation) {
    Distribution plot{.x = {.label = suspect.event}};
    for (const auto& [condition, label] : {std::pair{"free", "free to move"},
                                           {"pinned", "pinned to one CPU"},
                                           {"large", "working set beyond the cache"}}) {
        if (auto values = values_of(repetitions_of(readings, suspect, condition)); !values.empty()) {
            plot.groups.push_back({label, std::move(values)});
        }
    }
    std::string name = "counters-variation-" + suspect.event;
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
    return {.name = name,
            .title = fmt::format("{} varies by {} over identical work", suspect.event,
                                 show_percent(variation.spread)),
            .caption =
                "Each group repeats the same work. One that is much narrower than the first lacks the cause.",
            .body = std::move(plot)};
}

Finding judge_suspect(const Readings& readings, const Suspect& suspect) {
    const FindingKind kind =
        kinds::variation.named(suspect.answer != nullptr ? suspect.answer->id : suspect.event);
    if (const Probe probe = probe_of(readings, suspect.event); !probe.opened) {
        Finding absent = kind.not_measured(fmt::format("{} was not counted. {}", suspect.event, probe.reason),
                                           probe.remedy);
        absent.key = true;
        return absent;
    }
    const std::vector<Repetition> usual = repetitions_of(readings, suspect, "free");
    const Variation variation = explain_variation(usual, controls_of(readings, suspect, usual));
    Finding finding = kind.finding(variation_finding(kind.id, suspect.event, variation));
    if (finding.value && maximum(values_of(usual)) == 0) {
        finding.verdict = Grade::limited;
        finding.summary =
            fmt::format("{} counted 0 in all {} runs over ordinary memory, which says nothing of its spread.",
                        suspect.event, usual.size());
        finding.remedy = "Count a program that causes this event, with tickproof stat.";
    }
    finding.key = std::ranges::count(readings.named_events(), suspect.event) > 0;
    finding.incidental = !finding.key;  // the others are examined only in a run where they were noisy
    if (finding.key && variation.varies) {
        finding.headline = fmt::format("{} varies by {}, and {}", suspect.event,
                                       show_percent(variation.spread), cause_clause(variation));
    }
    if (variation.varies) {
        finding.figures.push_back(draw_repetitions(readings, suspect, variation));
    }
    return finding;
}

}  // namespace

Jobs plan_causes(const Planning& planning) {
    Jobs jobs;
    for (const Suspect& suspect : suspects(planning.readings)) {
        const Probe probe = probe_of(planning.readings, suspect.event);
        // A counter with a known answer is under suspicion only once it has been graded.
        const int first_round = suspect.answer != nullptr ? 2 : 1;
        if (probe.opened && planning.round == first_round) {
            jobs.push_back(
                repeat_job(planning, suspect, "free",
                           {.passes = traffic_passes, .idle = !probe.sockets.empty(), .evidence = true}));
        } else if (planning.round == first_round + 1 &&
                   explain_variation(repetitions_of(planning.readings, suspect, "free")).varies) {
            std::ranges::move(experiments(planning, suspect), std::back_inserter(jobs));
        }
    }
    return jobs;
}

Findings judge_causes(const Readings& readings) {
    Findings findings;
    for (const Suspect& suspect : suspects(readings)) {
        findings.push_back(judge_suspect(readings, suspect));
    }
    return findings;
}

}  // namespace tickproof::suites::counters
