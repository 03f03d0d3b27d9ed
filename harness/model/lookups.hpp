#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// The first part of a finding's or a metric's id, which for a suite's is the suite's name.
inline std::string section_of(const std::string& id) {
    return id.substr(0, id.find('/'));
}

// Null when there is none.
inline const Finding* find_finding(const Findings& findings, std::string_view id) {
    const auto found = std::ranges::find(findings, id, &Finding::id);
    return found == findings.end() ? nullptr : &*found;
}

// Empty when the run did not record it.
inline std::string machine_fact(const Manifest& manifest, const std::string& key) {
    const auto found = manifest.machine.find(key);
    return found == manifest.machine.end() ? "" : found->second;
}

}  // namespace tickproof
