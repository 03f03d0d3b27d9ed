#pragma once

#include <string>

#include "model/registry.hpp"
#include "workloads/bench.hpp"

namespace tickproof {

// What a job runs. It throws Unsupported or WrongAnswer to say so. A file adds one with
// `const Registration<Workload> name{{...}};`.
struct Workload {
    std::string name;
    std::string description;
    void (*run)(Bench&) = nullptr;
    bool host_only = false;  // it never touches the device, so it still runs when the driver is given up
};

// The usual workload: one command, built from the bench, under the timing loop.
template <typename CommandType>
void sample_command(Bench& bench) {
    CommandType command(bench);
    bench.sample(command);
}

}  // namespace tickproof
