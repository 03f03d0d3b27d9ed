#include "verdict/driver_identity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "model/lookups.hpp"

namespace tickproof {
namespace {

constexpr const char* driver_cause = "the driver";
constexpr std::size_t hash_digits_shown = 16;

// "/usr/lib/libcuda.so.580.1" gives "libcuda", which outlives an upgrade.
std::string library_stem(const std::string& path) {
    const std::string name = path.substr(path.rfind('/') + 1);
    return name.substr(0, name.find(".so"));
}

std::set<std::string> layer_stems(const JudgedRun& run) {
    std::set<std::string> stems;
    std::istringstream layers(machine_fact(run.manifest, "layers"));
    for (std::string layer; std::getline(layers, layer, ':');) {
        stems.insert(library_stem(layer));
    }
    return stems;
}

// Every mapped library but the driver's own, by stem.
std::map<std::string, Contrast> loaded_libraries(const Side& baseline, const Side& candidate,
                                                 bool driver_changed) {
    std::map<std::string, Contrast> by_stem;
    const auto note = [&](const JudgedRun& run, std::set<std::string> Contrast::*side) {
        const std::set<std::string> layers = layer_stems(run);
        for (const Library& library : run.manifest.libraries) {
            if (library.path == run.manifest.device.library || library.sha256.empty()) {
                continue;
            }
            const std::string stem = library_stem(library.path);
            Contrast& entry = by_stem[stem];
            entry.what = "SHA-256 of " + stem;
            entry.cause = driver_changed ? "" : loaded_library_cause;
            if (layers.contains(stem)) {
                entry.cause = "the set of OpenCL layers";
            }
            (entry.*side).insert(library.sha256.substr(0, hash_digits_shown));
        }
    };
    std::ranges::for_each(baseline, [&](const JudgedRun& run) { note(run, &Contrast::baseline); });
    std::ranges::for_each(candidate, [&](const JudgedRun& run) { note(run, &Contrast::candidate); });
    return by_stem;
}

// These are no cause: a driver loads its compiler only when its cache lacks the program. So under one driver,
// they are not even a difference unless each side has some, as when one library took another's place.
Contrast one_sided_libraries(const std::map<std::string, Contrast>& libraries, bool driver_changed) {
    std::vector<std::string> old_only;
    std::vector<std::string> new_only;
    for (const auto& [stem, library] : libraries) {
        if (!library.known()) {
            (library.baseline.empty() ? new_only : old_only).push_back(stem);
        }
    }
    if (!driver_changed && (old_only.empty() || new_only.empty())) {
        return {};
    }
    const auto listed = [](const std::vector<std::string>& stems) {
        return stems.empty() ? "none" : fmt::format("{}", fmt::join(stems, ", "));
    };
    return {.what = "Libraries on one side only",
            .baseline = {listed(old_only)},
            .candidate = {listed(new_only)}};
}

std::string change_summary(const Contrast& hash, const Contrast& version) {
    if (version.differs()) {
        return fmt::format("The driver changed from {} to {}.", show_values(version.baseline),
                           show_values(version.candidate));
    }
    return fmt::format(
        "The driver changed{}: its library's SHA-256 went from {} to {}.",
        version.known() ? ", although its version still reads " + show_values(version.baseline) : "",
        show_values(hash.baseline), show_values(hash.candidate));
}

std::string no_change_summary(const Contrast& version, const Contrast& path,
                              const std::vector<std::string>& changed_libraries) {
    if (!changed_libraries.empty()) {
        return fmt::format("The driver's own library did not change, but what is loaded with it did: {}.",
                           fmt::join(changed_libraries, ", "));
    }
    const char* although = path.differs() ? ", although its path differs" : "";
    return fmt::format("The driver did not change: both sides mapped the same library, byte for byte{}.",
                       version.differs() ? ", although its version text differs" : although);
}

}  // namespace

std::string driver_hash(const JudgedRun& run) {
    const auto found = std::ranges::find(run.manifest.libraries, run.manifest.device.library, &Library::path);
    return found == run.manifest.libraries.end() ? "" : found->sha256.substr(0, hash_digits_shown);
}

DriverIdentity compare_drivers(const Side& baseline, const Side& candidate) {
    const Contrast hash = contrast("Driver's SHA-256", driver_cause, baseline, candidate, driver_hash);
    const Contrast version =
        contrast("Driver version", hash.known() ? "" : driver_cause, baseline, candidate,
                 [](const JudgedRun& run) { return run.manifest.device.driver_version; });
    const Contrast path = contrast("Driver library", "", baseline, candidate,
                                   [](const JudgedRun& run) { return run.manifest.device.library; });
    DriverIdentity driver{.contrasts = {version, hash, path}};
    if (!hash.known() && !version.differs()) {
        driver.finding =
            not_measured("sides/driver", "Whether the driver changed is unknown: a side has no hash of it.");
        return driver;
    }
    const bool changed = !hash.known() || hash.differs();
    driver.changed = changed;

    std::vector<std::string> changed_libraries;
    if (hash.known()) {
        const std::map<std::string, Contrast> libraries = loaded_libraries(baseline, candidate, changed);
        for (const auto& [stem, library] : libraries) {
            if (library.differs()) {
                driver.contrasts.push_back(library);
                changed_libraries.push_back(stem);
            }
        }
        driver.contrasts.push_back(one_sided_libraries(libraries, changed));
    }
    driver.finding = {.id = "sides/driver",
                      .summary = changed ? change_summary(hash, version)
                                         : no_change_summary(version, path, changed_libraries),
                      .details = {{"changed", changed}, {"libraries_changed", !changed_libraries.empty()}}};
    if (!changed) {
        driver.finding.remedy =
            "If you meant to test a new driver, the old one is still in use: `tickproof doctor` shows which "
            "library is loaded.";
        driver.notice = driver.finding.summary;
    }
    return driver;
}

}  // namespace tickproof
