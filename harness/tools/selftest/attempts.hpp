#pragma once

#include <functional>
#include <map>
#include <string>

#include "model/judged_run.hpp"
#include "tools/selftest/injected_faults.hpp"

namespace tickproof::selftest {

enum class Catch {
    caught,
    missed,     // though nothing stood in the way
    undecided,  // noise, a failed trial or an interrupt stood in the way
    masked,     // the device shows it, or a fault, with nothing planted
};
constexpr std::array<std::string_view, 4> spellings(Catch /*tag*/) {
    return {"caught", "missed", "undecided", "masked"};
}

// What came of one plant, by its last try.
struct Attempt {
    InjectedFault injection;
    Catch outcome = Catch::undecided;
    int tries = 0;
    std::string folder;
    std::string witness;  // the id of the finding or change that decided
    std::string account;  // its sentence, or why there is none
};

struct RunRequest {
    std::string folder;  // a name within the self-test's own
    const InjectionSite* site = nullptr;
    int processes = 0;
    std::string spec;  // empty for a control
    std::optional<double> deadline_s;
};

// Runs plants and their controls, and decides what was caught.
class Injector {
public:
    using Runner = std::function<JudgedRun(const RunRequest&)>;

    explicit Injector(Runner runner) : runner_(std::move(runner)) {}

    // What is not caught is tried again with more processes and a new control.
    Attempt attempt(const InjectedFault& injection);

    const std::map<std::string, JudgedRun>& controls() const { return controls_; }  // by folder

private:
    Attempt try_once(const InjectedFault& injection, int number);
    const JudgedRun& control(RunRequest request, const std::string& folder);

    Runner runner_;
    std::map<std::string, JudgedRun> controls_;
};

}  // namespace tickproof::selftest
