#pragma once

// A conformance workload throws no WrongAnswer, which would hide every later check. For each check it stores
// the series "cases/CHECK", the series "wrong/CHECK" or "error_micro_ulp/CHECK", and the label
// "example/CHECK", and leaves the verdict to the suite.

#include <cstdint>
#include <string>

#include "model/trial.hpp"

namespace tickproof::conformance {

// Counts the results of a check that has one right answer, and keeps the first wrong one.
class ExactCheck {
public:
    ExactCheck(Trial& trial, const std::string& name)
        : cases_(total(trial, "cases/" + name)),
          wrong_(total(trial, "wrong/" + name)),
          trial_(trial),
          label_("example/" + name) {}

    // `describe` gives the input, the result and the right answer in words.
    template <typename Describe>
    void expect(bool right, const Describe& describe) {
        ++cases_;
        if (!right && wrong_++ == 0) {
            trial_.labels[label_] = describe();
        }
    }

private:
    static std::int64_t& total(Trial& trial, const std::string& series) {
        return trial.series.try_emplace(series, 1, 0).first->second.front();
    }

    std::int64_t& cases_;
    std::int64_t& wrong_;
    Trial& trial_;
    std::string label_;
};

}  // namespace tickproof::conformance
