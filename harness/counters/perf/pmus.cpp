#include "counters/perf/pmus.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "counters/instrument.hpp"
#include "system/files.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

constexpr std::array<std::string_view, 4> config_words{"config", "config1", "config2", "config3"};

std::vector<std::string> comma_separated(const std::string& text) {
    std::vector<std::string> items;
    boost::split(items, text, [](char letter) { return letter == ','; });
    std::erase(items, "");
    return items;
}

std::optional<std::uint64_t> whole_number(std::string_view digits, int base = 10) {
    if (digits.starts_with("0x")) {
        digits.remove_prefix(2);
        base = 16;
    }
    std::uint64_t value = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), value, base);
    return parsed.ec == std::errc{} && parsed.ptr == digits.end() ? std::optional(value) : std::nullopt;
}

// "0-2,8" is 0, 1, 2 and 8, whether they are CPUs or bits.
std::vector<int> listed_numbers(const std::string& list) {
    std::vector<int> numbers;
    for (const std::string& range : comma_separated(list)) {
        const int last = std::stoi(range.substr(range.find('-') + 1));
        for (int number = std::stoi(range); number <= last; ++number) {
            numbers.push_back(number);
        }
    }
    return numbers;
}

std::optional<std::string> format_of(const Pmu& pmu, const std::string& field) {
    if (std::ranges::count(config_words, field) > 0) {
        return field + ":0-63";
    }
    return sysfs::text(pmu.folder / "format" / field);
}

// A field may be split, as in "config:8-15,32-39". The kernel would drop surplus bits without a word.
void set_field(const Pmu& pmu, const std::string& field, std::uint64_t value, Encoding& encoding) {
    const std::string format = format_of(pmu, field).value_or("");
    const std::size_t colon = format.find(':');
    const auto* const word = std::ranges::find(config_words, format.substr(0, colon));
    if (word == config_words.end()) {
        throw UnknownEvent(fmt::format("{} has no event or field called {}", pmu.name, field));
    }
    std::uint64_t& config = encoding.config.at(word - config_words.begin());
    const std::vector<int> bits = listed_numbers(format.substr(colon + 1));
    for (const int bit : bits) {
        config = (config & ~(std::uint64_t{1} << bit)) | (value & 1U) << bit;
        value >>= 1U;
    }
    if (value != 0) {
        throw UnknownEvent(fmt::format("the field {} of {} has only {} bits", field, pmu.name, bits.size()));
    }
}

void apply_term(const Pmu& pmu, const std::string& term, Encoding& encoding) {
    if (const auto config = raw_config(term)) {
        encoding.config[0] = *config;
        return;
    }
    const std::size_t equals = term.find('=');
    const auto value = equals == std::string::npos ? 1 : whole_number(term.substr(equals + 1));
    if (!value) {
        throw UnknownEvent(fmt::format("{} does not end in a number", term));
    }
    set_field(pmu, term.substr(0, equals), *value, encoding);
}

// A listed event may leave a field to the user, as in "event=0x2,node=?".
void apply_listed_event(const Pmu& pmu, const std::string& event, const std::string& typed,
                        Encoding& encoding) {
    const std::filesystem::path folder = pmu.folder / "events";
    for (const std::string& term : comma_separated(sysfs::text(folder / event).value_or(""))) {
        const std::string field = term.substr(0, term.size() - 1);
        if (!term.ends_with("=?")) {
            apply_term(pmu, term, encoding);
        } else if (!boost::contains("," + typed, "," + field)) {
            throw UnknownEvent(fmt::format("it needs a value, as in {}/{},{}N/", pmu.name, event, field));
        }
    }
    const std::string scale = sysfs::text(folder / (event + ".scale")).value_or("1");
    std::from_chars(scale.data(), scale.data() + scale.size(), encoding.scale);
    encoding.unit = sysfs::text(folder / (event + ".unit")).value_or("");
    encoding.snapshot = present(folder / (event + ".snapshot"));
}

Encodings places_of(const std::filesystem::path& folder, std::uint32_t type,
                    const std::filesystem::path& root) {
    const std::string name = folder.filename();
    const Encoding task{.type = type, .has_scopes = name != "msr", .pmu = name};
    Encodings places;
    // The kernel redirects any other CPU to one of these, so opening on all would multiply the count.
    for (const int cpu : listed_numbers(sysfs::text(folder / "cpumask").value_or(""))) {
        const auto package = sysfs::number(
            root / fmt::format("sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu));
        places.push_back({.type = type,
                          .has_scopes = false,
                          .pmu = name,
                          .cpu = cpu,
                          .socket = static_cast<int>(package.value_or(0))});
    }
    return places.empty() ? Encodings{task} : places;
}

}  // namespace

// Those of Arm and of hybrid CPUs go by many names, and list the CPUs that they serve.
bool Pmu::is_core() const {
    return name == "cpu" || present(folder / "cpus");
}

std::string Pmu::family() const {
    const std::size_t last = name.find_last_not_of("0123456789");
    return last != std::string::npos && name[last] == '_' ? name.substr(0, last) : name;
}

std::vector<std::string> Pmu::events() const {
    std::vector<std::string> names;
    for (const std::filesystem::path& file : sysfs::entries(folder / "events")) {
        if (!file.has_extension()) {
            names.push_back(file.filename());
        }
    }
    return names;
}

bool Pmu::has_event(const std::string& event) const {
    return std::ranges::count(events(), event) > 0;
}

Encodings Pmu::encode(const std::string& terms) const {
    const std::vector<std::string> list = comma_separated(terms);
    if (list.empty()) {
        throw UnknownEvent("there is nothing between the slashes");
    }
    Encodings encodings = places;
    for (Encoding& encoding : encodings) {
        for (const std::string& term : list) {
            if (has_event(term)) {
                apply_listed_event(*this, term, terms, encoding);
            } else {
                apply_term(*this, term, encoding);
            }
        }
    }
    return encodings;
}

Pmus read_pmus(const std::filesystem::path& root) {
    Pmus pmus;
    for (const std::filesystem::path& folder : sysfs::entries(root / "sys/bus/event_source/devices")) {
        if (const auto type = sysfs::number(folder / "type")) {
            pmus.push_back(
                {folder.filename(), folder, places_of(folder, static_cast<std::uint32_t>(*type), root)});
        }
    }
    const bool hybrid = std::ranges::count_if(pmus, &Pmu::is_core) > 1;
    // The kernel refuses every event of a PMU that has no CPU.
    std::erase_if(pmus, [](const Pmu& pmu) {
        return present(pmu.folder / "cpus") && !sysfs::text(pmu.folder / "cpus");
    });
    const bool several_online = std::ranges::count_if(pmus, &Pmu::is_core) > 1;
    for (Pmu& pmu : pmus) {
        if (pmu.is_core()) {
            pmu.hybrid = hybrid;
            pmu.places.front().one_core_type = several_online;
            // A sole core PMU's own events share a group with the generic ones.
            pmu.places.front().pmu = several_online ? pmu.name : "cpu";
        }
    }
    return pmus;
}

Pmus pmus_called(const Pmus& pmus, const std::string& name) {
    Pmus found;
    std::ranges::copy_if(pmus, std::back_inserter(found), [&](const Pmu& pmu) {
        const auto matches = [&](const std::string& wanted) {
            return pmu.name == wanted || pmu.family() == wanted;
        };
        return matches(name) || matches("uncore_" + name) || (name == "cpu" && pmu.is_core());
    });
    return found;
}

Encodings encode_on_each(const Pmus& pmus, const std::string& terms) {
    Encodings encodings;
    for (const Pmu& pmu : pmus) {
        std::ranges::move(pmu.encode(terms), std::back_inserter(encodings));
    }
    return encodings;
}

Encodings in_unit(Encodings encodings, double factor, const std::string& unit) {
    for (Encoding& encoding : encodings) {
        encoding.scale *= factor;
        encoding.unit = unit;
    }
    return encodings;
}

Encodings listed_on(const Pmus& pmus, const std::string& family, const std::string& event) {
    Pmus boxes = pmus_called(pmus, family);
    std::erase_if(boxes, [&](const Pmu& box) { return !box.has_event(event); });
    return encode_on_each(boxes, event);
}

std::optional<std::uint64_t> raw_config(std::string_view name) {
    constexpr int hexadecimal = 16;
    return name.starts_with('r') ? whole_number(name.substr(1), hexadecimal) : std::nullopt;
}

}  // namespace tickproof
