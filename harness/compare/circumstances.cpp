#include "compare/circumstances.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/differences.hpp"
#include "compare/edits.hpp"
#include "compare/headline.hpp"
#include "compare/method_findings.hpp"
#include "model/device.hpp"
#include "model/error.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

void add_distinct(std::vector<std::string>& texts, const std::string& text) {
    if (!text.empty() && std::ranges::count(texts, text) == 0) {
        texts.push_back(text);
    }
}

std::string blame_clause(const std::vector<std::string>& causes, const DriverIdentity& driver,
                         bool anything_differs) {
    if (causes.empty()) {
        if (!driver.changed) {
            return "the runs do not record enough to say why";
        }
        return anything_differs ? "nothing recorded that can move a timing differs between the sides"
                                : "nothing recorded differs between the sides";
    }
    if (causes.size() == 1) {
        return fmt::format(fmt::runtime(driver.changed ? "{} is the only recorded cause"
                                                       : "{} changed, and the driver may have too"),
                           causes.front());
    }
    const bool clock_may_follow =
        driver.changed.value_or(false) && std::ranges::count(causes, gpu_clock_cause) > 0;
    return fmt::format("{} and {} changed, so no single cause can be blamed{}",
                       fmt::join(causes.begin(), causes.end() - 1, ", "), causes.back(),
                       clock_may_follow ? " (the clock may be the driver's own doing)" : "");
}

Finding blame_finding(const Circumstances& circumstances, bool driver_known) {
    const std::vector<std::string>& causes = circumstances.causes;
    const bool blamed = causes.size() == 1 && driver_known;
    const bool withheld = !blamed && !causes.empty();
    return {.id = "sides/blame",
            .verdict = withheld ? Grade::limited : Grade::trusted,
            .value = static_cast<double>(causes.size()),
            .summary = as_sentence(circumstances.blame),
            .remedy = withheld ? "To find the cause of a change, alter one of these at a time." : "",
            .details = {{"blamed", blamed},
                        {"withheld", withheld},
                        {"causes", fmt::format("{}", fmt::join(causes, "; "))}}};
}

Finding differences_finding(Contrasts differences) {
    Finding finding{.id = "sides/differences",
                    .value = static_cast<double>(differences.size()),
                    .summary = "No recorded fact differs between the sides."};
    if (differences.empty()) {
        return finding;
    }
    // A hash says less to a reader than the version beside it, so the driver's rows stay together in front.
    const auto rest = std::ranges::find_if(
        differences, [](const Contrast& difference) { return !difference.what.starts_with("Driver"); });
    std::stable_partition(rest, differences.end(),
                          [](const Contrast& difference) { return !difference.cause.empty(); });
    Table table{.columns = {"What", "Baseline", "Candidate"}};
    for (const Contrast& difference : differences) {
        table.rows.push_back(
            {difference.what, show_values(difference.baseline), show_values(difference.candidate)});
    }
    const std::string title = "The sides differ in " + show_count(std::ssize(differences), "recorded fact");
    finding.summary = title + ".";
    finding.figures = {{.name = "sides-differences",
                        .title = title,
                        .caption =
                            "The driver comes first, then what else can move a timing. A fact that only "
                            "one side records is left out. Hashes show their first 16 digits.",
                        .body = std::move(table),
                        .lead = true}};
    return finding;
}

void add_side_notices(std::vector<std::string>& notices, const char* name, const Contrasts& contrasts,
                      std::set<std::string> Contrast::*side) {
    std::vector<std::string> mixed;
    for (const Contrast& entry : contrasts) {
        if ((entry.*side).size() > 1) {
            add_distinct(mixed, entry.cause);
        }
    }
    if (!mixed.empty()) {
        notices.push_back(
            fmt::format("The {}'s runs differ among themselves in {}.", name, fmt::join(mixed, ", ")));
    }
}

}  // namespace

Circumstances compare_circumstances(const Side& baseline, const Side& candidate) {
    const DriverIdentity driver = compare_drivers(baseline, candidate);
    const HardwareIdentity hardware = compare_hardware(baseline, candidate);
    Circumstances result{.same_hardware = hardware.same_machine && hardware.same_device,
                         .driver_changed = driver.changed.value_or(false)};
    Contrasts contrasts = driver.contrasts;
    std::ranges::move(setting_contrasts(baseline, candidate, result.driver_changed),
                      std::back_inserter(contrasts));
    std::ranges::copy(hardware.contrasts, std::back_inserter(contrasts));
    const Contrasts edits = edits_between(baseline, candidate);
    std::ranges::copy(edits, std::back_inserter(contrasts));
    result.edited = !edits.empty();

    for (const Side* side : {&baseline, &candidate}) {
        for (const JudgedRun& run : *side) {
            add_distinct(result.notices, device_notice(run.manifest.device));
        }
    }
    add_distinct(result.notices, result.same_hardware ? "" : hardware.finding.summary);
    // After an edit, an unchanged driver is what the user expects.
    add_distinct(result.notices, result.edited
                                     ? fmt::format("The comparison is across {}.", edits.front().cause)
                                     : driver.notice);
    add_side_notices(result.notices, "baseline", contrasts, &Contrast::baseline);
    add_side_notices(result.notices, "candidate", contrasts, &Contrast::candidate);

    std::erase_if(contrasts, [](const Contrast& entry) { return !entry.differs(); });
    add_distinct(result.causes, hardware.same_machine ? "" : "the machine");
    add_distinct(result.causes, hardware.same_device ? "" : "the device");
    for (const Contrast& difference : contrasts) {
        add_distinct(result.causes, difference.cause);
    }
    if (driver.changed) {
        result.upgraded = *driver.changed || std::ranges::any_of(result.causes, [](const std::string& cause) {
            return cause == loaded_library_cause || cause == kernel_module_cause;
        });
    }
    result.blame = blame_clause(result.causes, driver, !contrasts.empty());
    result.findings = {driver.finding, hardware.finding, blame_finding(result, driver.changed.has_value()),
                       differences_finding(std::move(contrasts))};
    return result;
}

namespace {

// What the baseline failed to measure matters only where a change needs it.
void inherit_doubts(Doubts& doubts, const Side& baseline, const Side& candidate, std::size_t reruns) {
    for (const JudgedRun& run : baseline) {
        if (!run.judgement.complete) {
            doubts.push_back({DoubtKind::incomplete, "the run " + run.source});
        }
    }
    const std::size_t first_runs = candidate.size() - reruns;
    for (std::size_t index = 0; index < candidate.size(); ++index) {
        for (Doubt doubt : candidate[index].judgement.doubts) {
            doubt.where = index >= first_runs ? "the rerun"
                          : first_runs == 1   ? "the candidate"
                                              : candidate[index].source;
            doubts.push_back(std::move(doubt));
        }
    }
}

// A baseline with a run of the new driver in it would make that driver's faults look known.
void doubt_mixed_drivers(Doubts& doubts, const Side& side, const char* name) {
    std::set<std::string> hashes;
    std::ranges::transform(side, std::inserter(hashes, hashes.end()), driver_hash);
    hashes.erase("");
    if (hashes.size() > 1) {
        doubts.push_back({DoubtKind::mixed_drivers, name});
    }
}

void doubt_suites(Doubts& doubts, const Side& baseline, const Side& candidate,
                  std::span<const std::string> only) {
    const std::set<std::string> before = suites_of(baseline);
    const std::set<std::string> after = suites_of(candidate);
    const std::set<std::string> wanted =
        only.empty() ? before : std::set<std::string>(only.begin(), only.end());
    std::vector<std::string> lacking;
    std::ranges::set_difference(wanted, after, std::back_inserter(lacking));
    if (!lacking.empty()) {
        doubts.push_back({DoubtKind::lacks_suite, fmt::format("{}", fmt::join(lacking, ", "))});
    }
    lacking.clear();
    std::ranges::set_difference(wanted, before, std::back_inserter(lacking));
    if (!lacking.empty()) {
        doubts.push_back({DoubtKind::baseline_lacks_suite, fmt::format("{}", fmt::join(lacking, ", "))});
    }
}

void doubt_files(Doubts& doubts, const Side& baseline, const Side& candidate) {
    const std::size_t before = processes_in(baseline);
    const std::size_t after = processes_in(candidate);
    if (before == 0 || after == 0) {
        doubts.push_back({DoubtKind::measured_nothing, after == 0 ? "the candidate" : "the baseline"});
    } else if (before == 1 && after == 1) {
        doubts.push_back({DoubtKind::one_file_a_side, files_lacking(1, 1)});
    }
}

}  // namespace

Doubts doubts_of_runs(const Side& baseline, const Side& candidate, const Circumstances& circumstances,
                      const ComparisonOptions& options) {
    Doubts doubts = options.doubts;
    if (!circumstances.same_hardware) {
        doubts.push_back({DoubtKind::other_hardware});
    }
    if (options.upgrade && !circumstances.upgraded.value_or(false)) {
        doubts.push_back({circumstances.upgraded ? DoubtKind::driver_unchanged : DoubtKind::driver_unknown});
    }
    if (circumstances.edited && circumstances.upgraded.value_or(false)) {
        doubts.push_back({DoubtKind::edited_with_the_driver});
    }
    doubt_mixed_drivers(doubts, baseline, "baseline");
    doubt_mixed_drivers(doubts, candidate, "candidate");
    inherit_doubts(doubts, baseline, candidate, options.reruns.value_or(0));
    doubt_suites(doubts, baseline, candidate, options.suites);
    if (options.design == Design::files) {
        doubt_files(doubts, baseline, candidate);
    }
    return doubts;
}

std::set<std::string> suites_of(const Side& side) {
    std::set<std::string> suites;
    for (const JudgedRun& run : side) {
        suites.insert(run.manifest.plan.suites.begin(), run.manifest.plan.suites.end());
    }
    return suites;
}

void require_one_api(const Side& side, const std::string& api) {
    for (const JudgedRun& run : side) {
        if (const std::string& own = run.manifest.device.api; own != api) {
            throw Error(
                fmt::format("compare {} with a run under {}", run.source, api_title(api)),
                fmt::format("it ran under {}, and two APIs are not two versions of a driver", api_title(own)),
                "Compare runs of one API; --api chooses it.");
        }
    }
}

bool all_complete(const Side& side) {
    return std::ranges::all_of(side, [](const JudgedRun& run) { return run.judgement.complete; });
}

}  // namespace tickproof
