#pragma once

#include <set>
#include <string>

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// Takes out of what goes to a vendor the lab's kernel source, home folders, and variables that are not known
// to be driver settings. Timings and counts are never touched.
class Redaction {
public:
    Redaction() = default;
    explicit Redaction(bool include_source) : include_source_(include_source) {}

    // Notes the source and the settings of a run that texts may quote, and that contents() is to list.
    void learn(const Manifest& manifest);

    void apply(Run& run) const;
    void apply(Judgement& judgement) const;

    // The finding `evidence/contents`, with a table of what is included and what is left out.
    Finding contents() const;

private:
    void apply(std::string& text) const;
    void apply(Finding& finding) const;
    void apply(Trial& trial, const Manifest& manifest) const;

    bool include_source_ = false;
    bool has_source_ = false;
    std::set<std::string> source_lines_;
    std::set<std::string> settings_;
};

}  // namespace tickproof
