#include "counters/perf/event_catalogue.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <perfmon/perf_event.h>

#include <algorithm>
#include <set>

#include "counters/perf/core_types.hpp"
#include "counters/perf/generic_events.hpp"
#include "counters/perf/intel_uncore.hpp"
#include "counters/perf/libpfm.hpp"
#include "counters/perf/portable_events.hpp"
#include "counters/perf/refusals.hpp"

namespace tickproof {
namespace {

// Events that the kernel lists only where the hardware has them, so their absence is no misspelling.
constexpr std::array<std::string_view, 15> optional_listed_events{"msr/tsc/",
                                                                  "msr/aperf/",
                                                                  "msr/mperf/",
                                                                  "msr/pperf/",
                                                                  "msr/smi/",
                                                                  "msr/irperf/",
                                                                  "msr/ptsc/",
                                                                  "power/energy-pkg/",
                                                                  "power/energy-ram/",
                                                                  "power/energy-cores/",
                                                                  "power/energy-gpu/",
                                                                  "power/energy-psys/",
                                                                  "uncore_imc/cas_count_read/",
                                                                  "uncore_imc/cas_count_write/",
                                                                  "uncore_imc/clockticks/"};

bool is_pmu_of_some_machine(const std::string& name) {
    constexpr std::array<std::string_view, 7> names{"cpu", "cpu_core", "cpu_atom", "cpu_lowpower",
                                                    "imc", "m2m",      "cha"};
    constexpr std::array<std::string_view, 11> prefixes{"uncore_", "amd_",    "cstate_", "power_",
                                                        "arm",     "i915",    "nvidia_", "hisi_",
                                                        "ali_drw", "ampere_", "smmuv3_"};
    return std::ranges::count(names, name) > 0 ||
           std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_scope(std::string_view text) {
    return text == "u" || text == "k" || text == "uk" || text == "ku";
}

// Takes ":u" off "cycles:u", and "u" off "cpu/cycles/u".
std::string take_scope(std::string& name) {
    const std::size_t mark = name.find_last_of(":/");
    if (mark == std::string::npos || !is_scope(std::string_view(name).substr(mark + 1))) {
        return "";
    }
    const std::string scope = name.substr(mark + 1);
    name.erase(name[mark] == ':' ? mark : mark + 1);
    return scope + take_scope(name);
}

void restrict_scope(Encoding& encoding, const std::string& scope) {
    if (!scope.empty()) {
        encoding.exclude_user = !boost::contains(scope, "u");
        encoding.exclude_kernel = !boost::contains(scope, "k");
    }
    const bool restricted = encoding.exclude_user || encoding.exclude_kernel;
    if (restricted && (!encoding.has_scopes || is_software_clock(encoding))) {
        throw Refusal(Obstacle::hardware, "This counter cannot tell user space from the kernel.",
                      "Name it without `u` or `k`.");
    }
    if (encoding.exclude_kernel && happens_only_in_kernel(encoding)) {
        throw Refusal(Obstacle::hardware,
                      "It happens only in the kernel, so in user scope it would read zero.",
                      "Name it without `u`.");
    }
}

Encodings with_config_of(const Encoding& source, const Pmus& pmus) {
    Encodings encodings;
    for (const Pmu& pmu : pmus) {
        for (Encoding place : pmu.places) {
            place.config = source.config;
            place.exclude_user = place.has_scopes && source.exclude_user;
            place.exclude_kernel = place.has_scopes && source.exclude_kernel;
            encodings.push_back(std::move(place));
        }
    }
    return encodings;
}

}  // namespace

Encodings EventCatalogue::encode(const std::string& event) const {
    std::string name = boost::to_lower_copy(event);
    const std::string scope = take_scope(name);
    const std::size_t slash = name.find('/');
    const bool has_terms = slash != std::string::npos;
    if (has_terms && name.find('/', slash + 1) != name.size() - 1) {
        throw UnknownEvent("the form is pmu/event/ or pmu/field=N,field=N/, then perhaps u or k");
    }
    Encodings encodings =
        has_terms ? encode_terms(name.substr(0, slash), name.substr(slash + 1, name.size() - slash - 2))
                  : encode_name(name);
    const bool names_its_pmu = has_terms ? !name.starts_with("cpu/") : boost::contains(name, "::");
    drop_unimplemented(encodings, pmus_);
    add_other_cores(encodings, pmus_, !names_its_pmu);
    for (Encoding& encoding : encodings) {
        restrict_scope(encoding, scope);
    }
    return encodings;
}

Encodings EventCatalogue::encode_terms(const std::string& pmu, const std::string& terms) const {
    const Pmus boxes = pmus_called(pmus_, pmu);
    const bool listed = !boxes.empty() && boxes.front().has_event(terms);
    const std::string name = fmt::format("{}/{}/", pmu, terms);
    if (!listed && std::ranges::count(optional_listed_events, name) > 0) {
        throw missing_system_pmu(name, root_);
    }
    if (boxes.empty()) {
        if (!is_pmu_of_some_machine(pmu)) {
            throw UnknownEvent(fmt::format("no PMU is called {}", pmu));
        }
        throw missing_pmu(pmu);
    }
    if (!listed && boxes.front().is_core() && generic_events().contains(terms)) {
        Encodings encodings = encode_name(terms);
        std::erase_if(encodings, [&](const Encoding& encoding) {
            return encoding.one_core_type && std::ranges::count(boxes, encoding.pmu, &Pmu::name) == 0;
        });
        return encodings;
    }
    return encode_on_each(boxes, terms);
}

Refusal EventCatalogue::missing_pmu(const std::string& pmu) const {
    if (!pmu.starts_with("cpu") && !pmu.starts_with("armv")) {
        return missing_system_pmu(pmu + " PMU", root_);
    }
    if (pmus_called(pmus_, "cpu").empty()) {
        return missing_core_pmu(root_);
    }
    return {Obstacle::hardware, fmt::format("No core that is online has the PMU {}.", pmu),
            "Name the PMU `cpu`, which stands for every kind of core."};
}

Encodings EventCatalogue::encode_name(const std::string& name) const {
    if (generic_events().contains(name)) {
        return on_each_core_type(generic_events().at(name), pmus_);
    }
    if (portable_events().contains(name)) {
        return portable_events().at(name).encode(pmus_, root_);
    }
    if (const auto config = raw_config(name)) {
        return on_each_core_type({.type = PERF_TYPE_RAW, .config = {*config}, .pmu = "cpu"}, pmus_);
    }
    for (const Pmu& pmu : pmus_) {
        if (pmu.has_event(name)) {
            Pmus boxes = pmus_called(pmus_, pmu.is_core() ? "cpu" : pmu.family());
            std::erase_if(boxes, [&](const Pmu& box) { return !box.has_event(name); });
            return encode_on_each(boxes, name);
        }
    }
    return encode_vendor_name(name);
}

Encodings EventCatalogue::encode_vendor_name(const std::string& name) const {
    if (std::optional<Encoding> encoding = libpfm_encoding(name)) {
        if (encoding->type == PERF_TYPE_SOFTWARE || encoding->type == PERF_TYPE_TRACEPOINT) {
            encoding->pmu = "software";
            return {*encoding};
        }
        const auto pmu = std::ranges::find(pmus_, encoding->type, &Pmu::type);
        if (pmu == pmus_.end()) {
            encoding->pmu = "cpu";
            return on_each_core_type(*encoding, pmus_);
        }
        // libpfm4 gives the first box; without a prefix that names one, the event is that of them all.
        return with_config_of(*encoding,
                              boost::contains(name, "::") ? Pmus{*pmu} : pmus_called(pmus_, pmu->family()));
    }
    if (const std::optional<std::string> family = intel_uncore_family(name)) {
        return encode_uncore_name(name, *family);
    }
    if (!libpfm_knows_on_any_cpu(name)) {
        throw UnknownEvent();
    }
    if (pmus_called(pmus_, "cpu").empty()) {
        throw missing_core_pmu(root_);
    }
    if (!libpfm_recognises_this_cpu()) {
        throw Refusal(
            Obstacle::library, "The installed libpfm4 does not know this CPU.",
            fmt::format("Install a newer libpfm4, or name the event as `{}`.", raw_core_form(root_)));
    }
    throw event_of_another_cpu();
}

Encodings EventCatalogue::encode_uncore_name(const std::string& name, const std::string& family) const {
    const std::string by_number = fmt::format(
        "name it as `{}/event=N,umask=N/`, with the numbers that `perf list --details` shows", family);
    const std::optional<std::uint64_t> config = intel_uncore_config(name, cpu_model(root_));
    if (!libpfm_knows_on_any_cpu(name) &&
        std::ranges::count(intel_uncore_names(), boost::replace_all_copy(name, ":", ".")) == 0) {
        throw UnknownEvent("neither tickproof nor libpfm4 knows that name; if this CPU has it, " + by_number);
    }
    const Pmus boxes = pmus_called(pmus_, family);
    if (boxes.empty()) {
        throw missing_system_pmu(family + " PMU", root_);
    }
    if (config) {
        return encode_on_each(boxes, fmt::format("config={}", *config));
    }
    if (!libpfm_recognises_this_uncore()) {
        throw Refusal(Obstacle::library, "The installed libpfm4 does not know this CPU's uncore.",
                      fmt::format("Install a newer libpfm4, or {}.", by_number));
    }
    throw event_of_another_cpu();
}

std::vector<std::string> EventCatalogue::listed_names() const {
    std::set<std::string> names;
    for (const Pmu& pmu : pmus_) {
        for (const std::string& event : pmu.events()) {
            names.insert(fmt::format("{}/{}/", pmu.family(), event));
        }
    }
    return {names.begin(), names.end()};
}

std::vector<std::string> EventCatalogue::known_names() const {
    std::vector<std::string> names = libpfm_names();
    std::ranges::copy(listed_names(), std::back_inserter(names));
    std::ranges::copy(intel_uncore_names(), std::back_inserter(names));
    names.insert(names.end(), optional_listed_events.begin(), optional_listed_events.end());
    for (const auto& [name, encoding] : generic_events()) {
        names.push_back(name);
    }
    for (const auto& [name, event] : portable_events()) {
        names.push_back(name);
    }
    return names;
}

}  // namespace tickproof
