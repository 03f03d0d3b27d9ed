#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/change.hpp"
#include "model/fault.hpp"
#include "model/figure.hpp"
#include "model/metric.hpp"
#include "model/names.hpp"

namespace tickproof {

enum class Verdict { trusted, limited, untrusted, not_measured };
constexpr std::array<std::string_view, 4> spellings(Verdict /*tag*/) {
    return {"trusted", "limited", "untrusted", "not_measured"};
}

using Detail = std::variant<double, std::string, bool, std::vector<std::int64_t>>;

struct Finding {
    std::string id;  // stable: scripts, history and waivers use it
    Verdict verdict = Verdict::trusted;
    std::optional<Fault> fault;
    std::optional<double> value;
    std::string unit;
    std::optional<std::array<double, 2>> interval;  // 95%, from per-process summaries
    std::string summary;                            // one sentence; for not_measured, the reason
    std::string remedy;
    std::string subject;                    // which device, file or series, when there are several
    bool key = false;                       // one of the few that the terminal and the page open with
    std::string headline;                   // a clause for the run's one-sentence answer
    std::map<std::string, Detail> details;  // further JSON fields
    std::vector<Figure> figures;
    std::vector<double> per_process;  // the summaries behind the value, for comparisons
    std::string work;                 // what was run, where that can differ between runs
};

using Findings = std::vector<Finding>;

Finding not_measured(std::string id, std::string reason, std::string remedy = {});

void append(Findings& findings, Findings more);

enum class Result { pass, fail, inconclusive };
constexpr std::array<std::string_view, 3> spellings(Result /*tag*/) {
    return {"pass", "fail", "inconclusive"};
}

// A titled list of facts, or a suite and its question, as label and text.
using Facts = std::vector<std::pair<std::string, std::string>>;

// What findings.json holds.
struct Judgement {
    Result result = Result::inconclusive;
    std::string title;                 // what was judged: the device
    std::string headline;              // the answer in one sentence
    std::vector<std::string> notices;  // what a reader must know first: a CPU device, an incomplete run
    bool complete = true;
    std::vector<std::string> doubts;  // clauses on why it could not pass even without a fault
    Facts sections;                   // the first part of an id, and the question that it answers
    std::vector<std::pair<std::string, Facts>> facts;
    Findings findings;
    Metrics metrics;  // of a run: what comparisons read
    Changes changes;  // of a comparison, worst first
    Table digest;     // for the terminal, which prints it whole
};

}  // namespace tickproof
