#include "runner/driver_variables.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace tickproof {
namespace {

constexpr std::string_view variable_prefix = "env.";

// A list, because the rest of an environment may hold secrets, and run folders are sent to vendors.
bool steers_a_driver(std::string_view name) {
    constexpr std::array beginnings{
        "OPENCL_LAYERS", "TICKPROOF_FAULT",      "LD_LIBRARY_PATH",      "POCL_",           "RUSTICL_",
        "HSA_",          "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"};
    return std::ranges::any_of(beginnings,
                               [&](const char* beginning) { return name.starts_with(beginning); });
}

}  // namespace

void record_driver_variables(Machine& machine, const Environment& overrides) {
    Environment variables = overrides;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string text = *entry;
        const std::size_t equals = text.find('=');
        variables.try_emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    for (const auto& [name, value] : variables) {
        if (steers_a_driver(name)) {
            machine[std::string(variable_prefix) + name] = value;
        }
    }
}

Environment recorded_driver_variables(const Machine& machine) {
    Environment variables;
    for (const auto& [key, value] : machine) {
        if (key.starts_with(variable_prefix) && steers_a_driver(key.substr(variable_prefix.size()))) {
            variables[key.substr(variable_prefix.size())] = value;
        }
    }
    return variables;
}

}  // namespace tickproof
