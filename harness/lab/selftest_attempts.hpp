#pragma once

#include <functional>
#include <map>
#include <string>

#include "lab/selftest_plants.hpp"
#include "model/judged_run.hpp"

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
    Plant plant;
    Catch outcome = Catch::undecided;
    int tries = 0;
    std::string folder;
    std::string witness;  // the id of the finding or change that decided
    std::string account;  // its sentence, or why there is none
};

struct RunRequest {
    std::string folder;  // a name within the self-test's own
    const Bed* bed = nullptr;
    int processes = 0;
    std::string spec;  // empty for a control
    std::optional<double> deadline_s;
};

// Runs plants and their controls, and decides what was caught.
class Planter {
public:
    using Runner = std::function<JudgedRun(const RunRequest&)>;

    explicit Planter(Runner runner) : runner_(std::move(runner)) {}

    // What is not caught is tried again with more processes and a new control.
    Attempt attempt(const Plant& plant);

    const std::map<std::string, JudgedRun>& controls() const { return controls_; }  // by folder

private:
    Attempt try_once(const Plant& plant, int number);
    const JudgedRun& control(RunRequest request, const std::string& folder);

    Runner runner_;
    std::map<std::string, JudgedRun> controls_;
};

}  // namespace tickproof::selftest
