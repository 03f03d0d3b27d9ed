#pragma once

#include <map>

#include "model/cost.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::workloads {

// What the suite reports. The stars stand for a program, and then for one of its forms.
namespace kinds {
inline const FindingKind wins{"wins", "programs", "the number of programs that the device wins"};
inline const FindingKind bottleneck{"*/*/bottleneck", "ns", "the wall time and bottleneck of * (*)"};
inline const FindingKind crossover{"*/*/crossover", "size", "the size from which the device wins * (*)"};
inline const FindingKind coverage{"*/coverage", "ratio", "the share of the time of * that its parts explain"};
}  // namespace kinds

struct Form {
    std::string name;
    std::string phrase;
};

// One program, which the workload program_NAME runs.
struct Program {
    std::string name;
    std::string title;
    std::string size_label;
    std::string size_phrase;  // with {} for the size
    std::vector<Form> forms;  // the last is the right one
    std::int64_t smallest = 0;
    std::int64_t largest = 0;
    std::int64_t growth = 0;
    std::int64_t (*bytes)(std::int64_t size) = nullptr;  // at most, on either side
    std::int64_t work_growth = 4;                        // from one size to the next

    std::string show_size(std::int64_t size) const {
        return fmt::format(fmt::runtime(size_phrase), fmt::to_string(fmt::group_digits(size)));
    }
};

const std::vector<Program>& all_programs();
Jobs plan(const Planning& planning);

// One run in one process. Without trusted events it has no execution, which is then inside waiting.
struct Breakdown {
    double wall_ns = 0;
    std::map<Cost, double> parts_ns;

    double share(Cost cost) const { return parts_ns.contains(cost) ? parts_ns.at(cost) / wall_ns : 0; }
    double coverage() const;
};

// One form at one size: each process's run of median wall time, and that process's median on the host.
struct Point {
    std::int64_t size = 0;
    std::vector<Breakdown> runs;
    std::vector<double> host_ns;

    Estimate wall() const;
    Estimate speed_up() const;
    double share(Cost cost) const;
    double coverage() const;
    Cost bottleneck() const;
};

// By ascending size. A size that only one of several processes reached is left out.
using Sweep = std::vector<Point>;
Sweep read_sweep(const Readings& readings, const Program& program, const Form& form);

// The wall time of each form at each size that the trial reached.
TimedParts whole_runs(const Reading& reading);

std::string cost_label(Cost cost, bool events_trusted);

// The sweeps are in the order of the program's forms, and the last is not empty.
Figure breakdown_figure(const Program& program, const std::vector<Sweep>& sweeps, bool events_trusted);
Figure sweep_figure(const Program& program, const std::vector<Sweep>& sweeps, std::string title);

}  // namespace tickproof::suites::workloads
