#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/device.hpp"
#include "model/job.hpp"
#include "model/trial.hpp"

namespace tickproof {

// The version of manifest.json, trials.jsonl and findings.json.
constexpr int format_version = 1;

// Facts about the host, by stable key: "hostname", "kernel", "cpu", "governor".
using Machine = std::map<std::string, std::string>;

struct Plan {
    std::string profile = "quick";
    std::vector<std::string> suites;
    bool suites_named = false;          // the user chose them, so each must measure something
    std::vector<std::string> events;    // named with -e, as typed
    std::vector<std::string> commands;  // what `stat` compares, as shell lines; such a run has no device
    int warmups = 0;                    // uncounted runs of each of those commands, before the first block
    std::string prepare;                // a shell line that ran before each of their runs
    std::uint64_t seed = 0;
    double deadline_s = 0;
    bool interleaved = false;            // its processes alternated with those of another driver's run
    std::vector<std::string> workloads;  // the whole paths of the files and folders given with --workload
    std::string versus;
    double precision = 0;  // the half width, as a share, to which their times are measured; 0 asks for none
    double precision_time_s = 0;
};

constexpr const char* interleaved_notice = "This run's processes alternated with those of another driver.";

struct Manifest {
    std::string version;  // of tickproof
    std::string started;  // UTC, ISO 8601
    double duration_s = 0;
    bool complete = false;
    std::size_t trials = 0;            // how many a complete run stored
    std::vector<std::string> notices;  // what a reader should know about how the run was set up
    Plan plan;
    Machine machine;
    Device device;
    std::string loader;
    std::vector<Library> libraries;
    std::vector<Job> jobs;
    Topology topology;
    std::optional<CardState> card_before;  // where NVML knows the card
    std::optional<CardState> card_after;
};

// All that judging needs.
struct Run {
    Manifest manifest;
    std::vector<Trial> trials;
};

}  // namespace tickproof
