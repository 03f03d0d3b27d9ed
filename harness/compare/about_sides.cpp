#include "compare/about_sides.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "model/units.hpp"

namespace tickproof {
namespace {

template <typename Fact>
std::vector<std::string> distinct_facts(std::initializer_list<const Side*> sides, Fact fact) {
    std::set<std::string> values;
    for (const Side* side : sides) {
        for (const JudgedRun& run : *side) {
            values.insert(fact(run.manifest));
        }
    }
    values.erase("");
    return {values.begin(), values.end()};
}

std::string own_name(const JudgedRun& run) {
    const std::filesystem::path path = run.source;
    return (path.has_filename() ? path : path.parent_path()).filename();
}

// "driver 580.178.04, 3 runs, 2026-03-01 to 2026-03-04"
std::string side_in_brief(const Side& side, Design design) {
    const auto drivers =
        distinct_facts({&side}, [](const Manifest& manifest) { return manifest.device.driver_version; });
    const auto days = distinct_facts({&side}, [](const Manifest& manifest) {
        return manifest.started.substr(0, std::string_view("YYYY-MM-DD").size());
    });
    std::vector<std::string> parts;
    if (!drivers.empty()) {
        parts.push_back("driver " + name_a_few(drivers));
    }
    // A device's runs are told by their driver, and anything else by the name that the user gave it.
    if (design == Design::files || side.front().manifest.jobs.empty() || drivers.empty()) {
        parts.push_back(own_name(side.front()) +
                        (side.size() > 1 ? fmt::format(" and {} more", side.size() - 1) : ""));
    } else {
        parts.push_back(show_count(std::ssize(side), "run"));
    }
    if (!days.empty()) {
        parts.push_back(days.size() == 1 ? days.front() : fmt::format("{} to {}", days.front(), days.back()));
    }
    std::erase(parts, "");
    return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

Facts about_sides(const Side& baseline, const Side& candidate, Design design) {
    const auto of_both = [&](auto fact) { return name_a_few(distinct_facts({&baseline, &candidate}, fact)); };
    const Device& device = candidate.front().manifest.device;
    Facts facts{
        {"Baseline", side_in_brief(baseline, design)},
        {"Candidate", side_in_brief(candidate, design)},
        {"API", design == Design::files || device.name.empty() ? "" : api_title(device.api)},
        {"Host", of_both([](const Manifest& manifest) { return machine_fact(manifest, "hostname"); })},
        {"Profile", of_both([](const Manifest& manifest) { return manifest.plan.profile; })}};
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    return facts;
}

Answer differences_answer(const Circumstances& circumstances) {
    return {"sides", circumstances.causes.empty()
                         ? find_finding(circumstances.findings, "sides/differences")->summary
                         : as_sentence(name_a_few(circumstances.causes))};
}

}  // namespace tickproof
