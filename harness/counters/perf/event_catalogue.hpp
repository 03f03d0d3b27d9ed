#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "counters/instrument.hpp"
#include "counters/perf/pmus.hpp"

namespace tickproof {

// Turns the names of perf and libpfm4, in any letter case, into one machine's counters.
class EventCatalogue {
public:
    explicit EventCatalogue(const std::filesystem::path& root) : root_(root), pmus_(read_pmus(root)) {}

    // Never empty. Throws Refusal when this machine lacks the event, and UnknownEvent when all do.
    Encodings encode(const std::string& event) const;

    // What this machine's PMUs list, as "pmu/event/".
    std::vector<std::string> listed_names() const;

    // Names to offer in place of a misspelt one.
    std::vector<std::string> known_names() const;

private:
    Encodings encode_terms(const std::string& pmu, const std::string& terms) const;
    Encodings encode_name(const std::string& name) const;
    Encodings encode_vendor_name(const std::string& name) const;
    Encodings encode_uncore_name(const std::string& name, const std::string& family) const;
    Refusal missing_pmu(const std::string& pmu) const;

    std::filesystem::path root_;
    Pmus pmus_;
};

}  // namespace tickproof
