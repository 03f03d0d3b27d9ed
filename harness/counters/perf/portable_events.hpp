#pragma once

// Events that keep one name while their encoding depends on the CPU.

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "counters/perf/pmus.hpp"

namespace tickproof {

struct PortableEvent {
    std::string description;
    std::function<Encodings(const Pmus&, const std::filesystem::path& root)> encode;  // throws Refusal
};

// By name, in lower case.
const std::map<std::string, PortableEvent>& portable_events();

}  // namespace tickproof
