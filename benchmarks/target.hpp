#pragma once

#include <cstdio>
#include <string>

// Prints figures beside their targets, and gives the exit code that benchmarks/common.py defines.
class Targets {
public:
    void at_most(const std::string& label, double value, double limit, const char* unit = "") {
        report(label, value, "at most", limit, unit, value <= limit);
    }
    void at_least(const std::string& label, double value, double limit, const char* unit = "") {
        report(label, value, "at least", limit, unit, value >= limit);
    }

    int exit_code() const { return all_met_ ? 0 : 1; }

private:
    void report(const std::string& label, double value, const char* side, double limit, const char* unit,
                bool met) {
        std::printf("%s: %.4g%s; target %s %g%s: %s\n", label.c_str(), value, unit, side, limit, unit,
                    met ? "met" : "missed");
        all_met_ = all_met_ && met;
    }

    bool all_met_ = true;
};
