#pragma once

// The PMUs that the kernel lists in sysfs, and the encoding of events by their format files.

#include <filesystem>
#include <string>
#include <vector>

#include "counters/perf/encoding.hpp"

namespace tickproof {

struct Pmu {
    std::string name;
    std::filesystem::path folder;
    Encodings places;     // without a config: one for tasks, or one for each CPU of its cpumask
    bool hybrid = false;  // the kernel lists other kinds of core too, online or not

    std::uint32_t type() const { return places.front().type; }
    bool is_core() const;

    // The name without the number of the box: "uncore_imc" for "uncore_imc_2".
    std::string family() const;

    std::vector<std::string> events() const;
    bool has_event(const std::string& event) const;

    // `terms` is "cas_count_read" or "event=0x4,umask=3", in lower case. Throws UnknownEvent.
    Encodings encode(const std::string& terms) const;
};

using Pmus = std::vector<Pmu>;

// Without those of kinds of core that are wholly offline.
Pmus read_pmus(const std::filesystem::path& root);

// The PMU of this name, or every box of this family. As in perf, "uncore_" may be left out.
Pmus pmus_called(const Pmus& pmus, const std::string& name);

Encodings encode_on_each(const Pmus& pmus, const std::string& terms);

// On each box of the family that lists the event.
Encodings listed_on(const Pmus& pmus, const std::string& family, const std::string& event);

// `factor` turns their present unit into this one.
Encodings in_unit(Encodings encodings, double factor, const std::string& unit);

// The config of a raw event, such as "r01c2".
std::optional<std::uint64_t> raw_config(std::string_view name);

}  // namespace tickproof
