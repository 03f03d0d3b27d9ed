#pragma once

// The readings of the workloads known_work and counter_probe, by event.

#include <optional>
#include <string>
#include <vector>

#include "judge/counts/count_totals.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::counters {

// One counted stretch, and what the kernel and the clocks saw around it.
struct Window {
    int process = 0;
    double size = 0;
    double done = 0;  // as the work itself reports it, in the unit of its size
    double host_ns = 0;
    double tsc_ticks = 0;
    double faults = 0;
    double switches = 0;
    std::optional<double> migrations;
    std::optional<double> interrupts;
    std::optional<double> remote_page_share;
    std::optional<double> huge_page_share;
    std::optional<double> other_socket_share;  // this and the next are of the work's own pages
    std::optional<double> cpuless_share;
    CountTotal total;
    bool unscheduled = false;        // the counter was open, but never ran
    std::optional<CountTotal> idle;  // of the idle window after it, scaled to this one's length
};

// Of every job whose name begins so, without the warm-up.
std::vector<Window> windows_of(const Readings& readings, const std::string& job, const std::string& event);

// What trying an event by itself showed.
struct Probe {
    bool opened = false;
    std::string reason;  // why not
    std::string remedy;
    std::optional<Obstacle> obstacle;
    Scope scope = Scope::all;
    Reader reader = Reader::perf;
    std::vector<int> sockets;  // empty for a counter that follows the program
};

Probe probe_of(const Readings& readings, const std::string& event);

// Half of what a start and a stop cost together. Empty if they were not timed.
std::optional<Estimate> read_cost_ns(const Readings& readings, const std::string& event);

// A fact about the machine that the probe recorded.
std::optional<double> probed_fact(const Readings& readings, const std::string& series);

}  // namespace tickproof::suites::counters
