#include "verdict/circumstances.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/device_notice.hpp"
#include "model/units.hpp"
#include "verdict/change_words.hpp"
#include "verdict/driver_identity.hpp"
#include "verdict/hardware_identity.hpp"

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
            .verdict = withheld ? Verdict::limited : Verdict::trusted,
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

    for (const Side* side : {&baseline, &candidate}) {
        for (const JudgedRun& run : *side) {
            add_distinct(result.notices, device_notice(run.manifest.device));
        }
    }
    add_distinct(result.notices, result.same_hardware ? "" : hardware.finding.summary);
    add_distinct(result.notices, driver.notice);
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

}  // namespace tickproof
